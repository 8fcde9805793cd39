from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from annotations.display import render_markdown
from annotations.display.opinions import word_diff
from annotations.guidelines.forms import GuidelinesForm
from annotations.guidelines.services import (
    MAX_LENGTH,
    current_guidelines,
    publish,
    versions_for,
)
from tenants.errors import Conflict
from tenants.pages import PageRequest, page, to
from tenants.roles import ANYONE, MANAGE


@page(ANYONE)
def guidelines(request: PageRequest, number: int | None = None) -> HttpResponse:
    versions = versions_for(request.member, request.project)
    shown = versions.first() if number is None else get_object_or_404(versions, number=number)
    before = shown and versions.filter(number=shown.number - 1).first()
    context = {
        "shown": shown,
        "html": shown and render_markdown(shown.text),
        "changes": shown and before and word_diff(before.text, shown.text),
        "versions": versions.defer("text").select_related("created_by__user"),
        "manages": request.member.role in MANAGE,
    }
    return render(request, "guidelines/guidelines.html", context)


@page(MANAGE, ["GET", "POST"])
def edit(request: PageRequest) -> HttpResponse:
    current = current_guidelines(request.project)
    initial = {"text": current.text, "based_on": current.number} if current else {"based_on": 0}
    form = GuidelinesForm(request.POST or None, initial=initial)
    if form.is_valid():
        try:
            version = publish(request.member, request.project, **form.cleaned_data)
        except Conflict as conflict:
            form = GuidelinesForm(request.POST.dict() | {"based_on": initial["based_on"]})
            form.add_error(None, f"{conflict.detail} {_('Publish again to replace it.')}")
        else:
            messages.success(request, _("Version %(n)s is in force.") % {"n": version.number})
            return to(request, "guidelines")
    context = {"form": form, "html": render_markdown((form["text"].value() or "")[:MAX_LENGTH])}
    return render(request, "guidelines/edit_guidelines.html", context)


@page(MANAGE, ["POST"], reads=True)
def preview(request: PageRequest) -> HttpResponse:
    return HttpResponse(render_markdown(request.POST.get("text", "")[:MAX_LENGTH]))
