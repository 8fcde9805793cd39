from datetime import datetime, time
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from analytics.services import start_report
from annotations.models import Source
from annotations.models.voidings import Voter
from annotations.rules import rules_of
from annotations.work.eligibility import labeler_in, why_barred
from annotations.work.voiding import relabeled, votes_of
from delivery.models import Recall
from delivery.selectors import rejected_since
from exports.selectors import exports_of
from jobs import large
from jobs.models import Job
from prmplatform.recall import previews, selectors
from prmplatform.recall.services import start_undo, start_voiding
from tenants.forms import explained_in
from tenants.pages import PageRequest, page, posted, to
from tenants.paging import paginate
from tenants.roles import MANAGE


class SinceForm(forms.Form):
    since = forms.DateField(
        label=_("Votes from"),
        required=False,
        widget=forms.DateInput({"type": "date"}),
        help_text=_("Leave it empty for all of their votes in this project."),
    )


class VoidForm(forms.Form):
    since = forms.DateField(required=False, widget=forms.HiddenInput)
    reason = forms.CharField(label=_("Reason, shown to leads only"), max_length=200, required=False)
    pause = forms.BooleanField(label=_("Also pause them"), required=False, initial=True)
    tell = forms.BooleanField(label=_("Tell them in their inbox"), required=False)


def _start_of_day(request: PageRequest, form: forms.Form) -> datetime | None:
    day = form.cleaned_data["since"]
    return datetime.combine(day, time.min, request.org.zone) if day else None


@page(MANAGE, ["GET", "POST"])
def bad_work(request: PageRequest) -> HttpResponse:
    if request.method == "POST":
        start_report(request.member, request.project, "labelers", {})
        return to(request, "bad-work")
    report = selectors.latest_check(request.member, request.project)
    context = {
        "report": report,
        "flagged": selectors.flagged_in(report) if report else [],
        "has_sources": selectors.outside_sources(request.project).exists(),
        "listing": paginate(request, selectors.voidings_of(request.project), newest_first=True),
    }
    return render(request, "recall/bad_work.html", context)


@page(MANAGE, ["GET", "POST"])
def void(request: PageRequest, pk: int) -> HttpResponse:
    return _void(request, selectors.get_voter(request.project, pk))


@page(MANAGE)
def sources(request: PageRequest) -> HttpResponse:
    listing = paginate(request, selectors.outside_sources(request.project))
    return render(request, "recall/sources.html", {"listing": listing})


@page(MANAGE, ["GET", "POST"])
def void_source(request: PageRequest, pk: int) -> HttpResponse:
    return _void(request, selectors.get_outside_source(request.project, pk))


def _void(request: PageRequest, voter: Voter) -> HttpResponse:
    """The date is chosen first, so that the button voids what the page has counted."""
    project = request.project
    when = SinceForm(request.POST or request.GET)
    form = VoidForm(posted(request), initial={"since": when.data.get("since")})
    if isinstance(voter, Source):
        del form.fields["pause"], form.fields["tell"]
    elif why_barred(voter, labeler_in(project.pk, voter.pk)):
        del form.fields["pause"]
    context: dict[str, Any] = {"voter": voter, "when": when, "form": form}
    if not when.is_valid():
        return render(request, "recall/void.html", context)
    since = _start_of_day(request, when)
    if form.is_valid() and votes_of(project, voter, since).exists():
        with explained_in(form):
            given: dict[str, Any] = form.cleaned_data | {"since": since}
            made = start_voiding(request.member, rules_of(project), voter, **given)
            return to(request, "voiding", pk=made.pk)
    job = large.awaited(request, previews.KIND)
    if job and job.params != previews.params_of(voter, since):
        job = None
    # A mistake in the form is shown beside the count that the form came with.
    if job and (form.errors if form.is_bound else large.show_once(job)):
        context |= {"job": job, "reach": job.result}
    elif isinstance(found := previews.preview(request.member, project, voter, since), Job):
        return large.wait_for(request, found)
    else:
        context["reach"] = found
    return render(request, "recall/void.html", context)


@page(MANAGE, ["GET", "POST"])
def voiding(request: PageRequest, pk: int) -> HttpResponse:
    found = selectors.get_voiding(request.project, pk)
    if request.method == "POST":
        start_undo(request.member, found)
        return to(request, "voiding", pk=pk)
    is_running = found.job and not found.job.finished
    exports = exports_of(request.member, request.project).filter(pk__in=found.exports)
    rejected = rejected_since(found.created_at).values("trace")
    context = {
        "voiding": found,
        "is_running": is_running,
        "has_stopped": found.job and found.job.state in ("failed", "cancelled"),
        "may_undo": not is_running and found.annotations.exists(),
        "relabeled": 0 if is_running else relabeled(found),
        "rejected": found.annotations.filter(was_vote=True, trace__in=rejected).count(),
        "told_client": Recall.objects.filter(voiding=found).exists(),
        "exports": exports.select_related("created_by__user").order_by("pk"),
    }
    return render(request, "recall/voiding.html", context)
