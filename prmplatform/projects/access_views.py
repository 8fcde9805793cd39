"""Who is in a project, and its end: archived or erased."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from annotations.progress import progress_of
from prmplatform.people.forms import AccessForm
from prmplatform.people.services.members import take_turns
from prmplatform.people.services.teams import set_access
from prmplatform.projects.erase import erase_project
from prmplatform.projects.services import set_archived
from tenants.forms import explained_in
from tenants.pages import PageRequest, page, posted, to
from tenants.roles import MANAGE, OWN
from tenants.selectors import access_to, members_of


@page(MANAGE, ["GET", "POST"], when_archived=True)
def people(request: PageRequest) -> HttpResponse:
    if request.method == "POST":
        take_turns(request.member)
    members, teams = access_to(request.project)
    form = AccessForm(request.member, posted(request), initial={"members": members, "teams": teams})
    if form.is_valid():
        with explained_in(form):
            set_access(request.member, request.project, **form.cleaned_data)
            messages.success(request, _("Saved."))
            return to(request, "project-people")
    inside = members_of(request.project).order_by("role", "user__name", "user__email")
    context = {"form": form, "people": inside.prefetch_related("team_places__team")}
    return render(request, "people/project.html", context)


@page(MANAGE, ["GET", "POST"], when_archived=True)
def archive(request: PageRequest) -> HttpResponse:
    if request.method == "POST":
        set_archived(request.member, request.project, "restore" not in request.POST)
        return to(request, "project-archive")
    context = {
        "owns": request.member.role in OWN,
        "traces": progress_of(request.project).counts.total(),
        "people": members_of(request.project).count(),
    }
    return render(request, "people/archive.html", context)


@page(OWN, ["POST"], when_archived=True)
def erase(request: PageRequest) -> HttpResponse:
    erase_project(request.member, request.project, request.POST.get("confirm", "").strip())
    messages.success(request, _("The project is being erased."))
    return redirect("org-home", request.org.slug)
