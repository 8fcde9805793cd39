from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from annotations.rules import rules_of
from annotations.visibility import get_trace
from redaction import services
from redaction.selectors import removals_in, reports_in
from tenants.forms import explained_in
from tenants.pages import PageRequest, page, posted, to
from tenants.paging import paginate
from tenants.roles import ANYONE, MANAGE

_CHANGED = {
    "traces": _("Traces"),
    "answers": _("Answers"),
    "drafts": _("Drafts and skip reasons"),
    "comments": _("Comments"),
    "replies": _("Judges' replies"),
    "spans": _("Live spans"),
    "other": _("Other records"),
}
_VALUE = forms.Textarea({"class": "mono", "rows": 3, "spellcheck": "false", "autocomplete": "off"})


class ReportForm(forms.Form):
    value = forms.CharField(
        label=_("The secret"),
        required=False,
        max_length=services.MAX_LENGTH,
        widget=_VALUE,
        help_text=_("Copy it from the trace, without the words around it."),
    )
    note = forms.CharField(
        label=_("Note (optional)"),
        required=False,
        max_length=services.MAX_NOTE,
        help_text=_("Where it is, if you cannot copy it, as in a picture."),
    )


class RemovalForm(forms.Form):
    value = forms.CharField(
        label=_("Value"),
        max_length=services.MAX_LENGTH,
        widget=_VALUE,
        help_text=_("Exactly as it is written. Upper and lower case matter."),
    )


@never_cache
@page(ANYONE, ["GET", "POST"], when_archived=True)
def report(request: PageRequest, pk: int) -> HttpResponse:
    trace, form = get_trace(request.member, request.project, pk), ReportForm(posted(request))
    if form.is_valid():
        with explained_in(form):
            services.report_secret(request.member, trace, **form.cleaned_data)
            messages.success(request, _("Reported. The leads of this project will see it."))
            return to(request, "report-secret", pk=pk)
    return render(request, "redaction/report.html", {"form": form})


@never_cache
@page(MANAGE, ["GET", "POST"], when_archived=True)
def secrets(request: PageRequest) -> HttpResponse:
    project, form = request.project, RemovalForm(posted(request))
    if form.is_valid():
        with explained_in(form):
            services.remove_value(request.member, project, form.cleaned_data["value"])
            return to(request, "secrets")
    removals = [
        (
            job,
            [(_CHANGED[name], n) for name, n in (job.result or {}).get("changed", {}).items() if n],
        )
        for job in removals_in(rules_of(project)).order_by("-pk")
    ]
    context = {
        "form": form,
        "reports": paginate(request, reports_in(project)),
        "removals": removals,
    }
    return render(request, "redaction/secrets.html", context)


@page(MANAGE, ["POST"], when_archived=True)
def dismiss(request: PageRequest, pk: int) -> HttpResponse:
    services.dismiss_report(request.member, get_object_or_404(reports_in(request.project), pk=pk))
    return to(request, "secrets")


@page(MANAGE, ["POST"], when_archived=True)
def again(request: PageRequest, pk: int) -> HttpResponse:
    services.remove_again(request.member, request.project, pk)
    return to(request, "secrets")
