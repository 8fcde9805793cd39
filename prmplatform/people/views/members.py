"""The organization's pages: people, teams, settings and the audit log."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from annotations.models import Assignment
from annotations.models.queue import HOLDING
from prmplatform.people.forms import AuditFilterForm, MemberForm, OrganizationForm, TeamForm
from prmplatform.people.services import members as member_services
from prmplatform.people.services.members import change_organization, take_turns
from prmplatform.people.services.teams import delete_team, may_change, save_team
from tenants.errors import Invalid
from tenants.forms import explained_in
from tenants.models import Team
from tenants.pages import PageRequest, page, posted, to
from tenants.paging import paginate
from tenants.roles import MANAGE, OWN, Role
from tenants.selectors import audit_log, invitations_of, people_in, projects_of


@page(MANAGE)
def members(request: PageRequest) -> HttpResponse:
    people = people_in(request.org.pk).prefetch_related("team_places__team")
    held = Assignment.objects.filter(stage__in=HOLDING).values_list("member")
    unfinished = dict(held.annotate(Count("pk")))
    rows = people.annotate(token_count=Count("tokens")).order_by(
        "-is_active", "user__name", "user__email"
    )
    names = dict(projects_of(request.member).values_list("pk", "name"))
    context = {
        "people": [(person, unfinished.get(person.pk, 0)) for person in rows],
        "invitations": [
            (invitation, [names[pk] for pk in invitation.project_ids if pk in names])
            for invitation in invitations_of(request.member).order_by("-pk")
        ],
        "roles": Role.choices,
        "owns": request.member.role in OWN,
    }
    return render(request, "people/members.html", context)


@page(OWN, ["POST"])
def change_member(request: PageRequest, pk: int) -> HttpResponse:
    member, form = get_object_or_404(people_in(request.org.pk), pk=pk), MemberForm(request.POST)
    if not form.is_valid():
        raise Invalid({"role": _("There is no such role.")})
    member_services.change_member(request.member, member, **form.cleaned_data)
    messages.success(request, _("Saved."))
    return redirect("home") if member == request.member else to(request, "members")


@page(MANAGE, ["GET", "POST"])
def teams(request: PageRequest) -> HttpResponse:
    form = TeamForm(request.member, posted(request))
    if form.is_valid():
        with explained_in(form):
            save_team(request.member, Team(), **form.cleaned_data)
            return to(request, "teams")
    found = Team.objects.order_by("name").prefetch_related("places__member__user")
    rows = [(team, may_change(request.member, team)) for team in found]
    return render(request, "people/teams.html", {"teams": rows, "form": form})


@page(MANAGE, ["GET", "POST"])
def team(request: PageRequest, pk: int) -> HttpResponse:
    if request.method == "POST":
        take_turns(request.member)
    found = get_object_or_404(Team, pk=pk)
    if "delete" in request.POST:
        delete_team(request.member, found)
        return to(request, "teams")
    people = list(people_in(request.org.pk).filter(team_places__team=found, is_active=True))
    initial = {"name": found.name, "members": people}
    form = TeamForm(request.member, posted(request), initial=initial)
    if form.is_valid():
        with explained_in(form):
            save_team(request.member, found, **form.cleaned_data)
            return to(request, "teams")
    context = {"name": initial["name"], "form": form, "people": people}
    return render(request, "people/team.html", context)


@page(OWN, ["GET", "POST"])
def settings(request: PageRequest) -> HttpResponse:
    if request.method == "POST":
        take_turns(request.member)
        request.org.refresh_from_db()
    initial = {name: getattr(request.org, name) for name in OrganizationForm.base_fields}
    form = OrganizationForm(posted(request), initial=initial)
    if form.is_valid():
        change_organization(request.member, **form.cleaned_data)
        messages.success(request, _("Saved."))
        return to(request, "org-settings")
    return render(request, "people/settings.html", {"form": form})


@page(OWN)
def audit(request: PageRequest) -> HttpResponse:
    form = AuditFilterForm(request.GET)
    events = audit_log(**form.cleaned_data) if form.is_valid() else audit_log().none()
    context = {"form": form, "page": paginate(request, events, newest_first=True)}
    return render(request, "people/audit.html", context)
