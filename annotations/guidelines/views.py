from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from annotations.display import render_markdown
from annotations.guidelines.changes import changes_for, passages
from annotations.guidelines.forms import GuidelinesForm
from annotations.guidelines.services import (
    MAX_LENGTH,
    acknowledge,
    current_guidelines,
    publish,
    versions_for,
    yet_to_acknowledge,
)
from tenants.errors import Conflict
from tenants.pages import PageRequest, page, to
from tenants.roles import ANYONE, LABEL, MANAGE, REVIEW


@page(ANYONE)
def guidelines(request: PageRequest, number: int | None = None) -> HttpResponse:
    versions = versions_for(request.member, request.project)
    shown = versions.first() if number is None else get_object_or_404(versions, number=number)
    before = shown and versions.filter(number=shown.number - 1).first()
    context: dict[str, Any] = {
        "shown": shown,
        "html": shown and render_markdown(shown.text),
        "changes": shown and before and passages(before.text, shown.text),
        "versions": versions.defer("text").select_related("created_by__user"),
        "manages": request.member.role in MANAGE,
    }
    if request.member.role in MANAGE:
        context["behind"] = yet_to_acknowledge(request.project).order_by("user__email")
    return render(request, "guidelines/guidelines.html", context)


@page(LABEL)
def changes(request: PageRequest) -> HttpResponse:
    if current_guidelines(request.project) is None:
        return to(request, "guidelines")
    found = changes_for(request.member, request.project)
    context = {"changes": found, "html": render_markdown(found.version.text)}
    return render(request, "guidelines/changes.html", context)


@page(LABEL, ["POST"])
def acknowledge_version(request: PageRequest, number: int) -> HttpResponse:
    if not acknowledge(request.member, request.project, number):
        messages.warning(request, _("The guidelines changed again while you were reading."))
        return to(request, "guidelines-changes")
    return to(request, "project" if request.member.role in REVIEW else "label")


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
