from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from annotations.models import ClientsSee
from annotations.rules import rules_of
from prmplatform.projects.forms import MODES, NewProjectForm, SettingsForm, show_refusal
from prmplatform.projects.services import (
    change_rules,
    create_project,
    locked_settings,
    rename_project,
    settings_of,
)
from tenants.errors import Invalid
from tenants.forms import explained_in
from tenants.pages import PageRequest, page, to
from tenants.roles import MANAGE


@page(MANAGE, ["GET", "POST"])
def new_project(request: PageRequest) -> HttpResponse:
    form = NewProjectForm(request.member, request.POST or None)
    if form.is_valid():
        try:
            with transaction.atomic():
                project = create_project(
                    request.member, clients_see=ClientsSee.RELEASED, **form.cleaned_data
                )
        except Invalid as refusal:
            show_refusal(form, refusal)
        else:
            messages.success(request, _("The project is ready. Next, import some traces."))
            if ignored := rules_of(project).config.ignored:
                text = _("These settings are not supported and were ignored: %(keys)s")
                messages.warning(request, text % {"keys": ", ".join(ignored)})
            return to(request, "project", slug=project.slug)
    return render(request, "projects/new.html", {"form": form, "modes": MODES})


@page(MANAGE, ["GET", "POST"])
def settings(request: PageRequest) -> HttpResponse:
    member, project = request.member, request.project
    current = locked_settings(project) if request.POST else settings_of(rules_of(project))
    form = SettingsForm(request.POST or None, instance=rules_of(project), initial=current)
    if form.is_valid() and (changes := form.own_changes(current)) is not None:
        name = changes.pop("name", project.name)
        with explained_in(form):
            confirmed = form.cleaned_data["reopen_released"]
            job = change_rules(member, project, reopen_released=confirmed, **changes)
            rename_project(member, project, name)
            later = _("Saved. The new rules are being applied to the existing traces.")
            messages.success(request, later if job else _("Saved."))
            return to(request, "project-settings")
    return render(request, "projects/settings.html", {"form": form})
