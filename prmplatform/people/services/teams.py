"""Teams, and who is let into a project.

Whoever loses a project gives back their unfinished traces. A deactivated person is in no list that
can be edited, so they keep their teams and projects for their return.
"""

from collections.abc import Collection, Iterable

from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext as _

from annotations.models import Trace
from annotations.models.traces import MAX_PRIORITY
from annotations.work.cursor import rewind_to
from annotations.work.leases import free_lost_seats
from prmplatform.people.services.members import take_turns
from tenants import audit
from tenants.errors import Invalid
from tenants.models import Membership, Project, ProjectAccess, Team, TeamMember
from tenants.roles import Role
from tenants.selectors import members_of, people_in, projects_of


def may_change(by: Membership, team: Team) -> bool:
    """A place in a team opens its projects, so only someone who is in them all may give one."""
    theirs = Project.objects.filter(access__team=team, erasing=False)
    return not theirs.exclude(pk__in=projects_of(by)).exists()


def _require_reach(by: Membership, team: Team) -> None:
    if not may_change(by, team):
        raise PermissionDenied(_("This team works on a project that you are not in."))


def _people(team: Team) -> set[Membership]:
    return set(people_in(team.org_id).filter(team_places__team=team, is_active=True))


def _emails(people: Iterable[Membership]) -> list[str]:
    return sorted(member.user.email for member in people)


def _free_traces(people: Iterable[Membership]) -> None:
    for member in sorted(people, key=lambda member: member.pk):
        free_lost_seats(member)


def save_team(
    by: Membership, team: Team, name: str, members: Collection[Membership] | None = None
) -> None:
    take_turns(by)
    if team.pk:
        _require_reach(by, team)
    if Team.objects.filter(name__iexact=name).exclude(pk=team.pk).exists():
        raise Invalid({"name": _("Another team has this name. Choose a different one.")})
    if any(member.role == Role.CLIENT for member in members or ()):
        raise Invalid({"members": _("A client cannot be in a team. Add them to projects instead.")})
    team.name = name
    team.save()
    before = _people(team)
    after = before if members is None else set(members)
    TeamMember.objects.filter(team=team, member__in=before - after).delete()
    TeamMember.objects.bulk_create(
        (TeamMember(team=team, member=member) for member in after - before), ignore_conflicts=True
    )
    added, removed = _emails(after - before), _emails(before - after)
    audit.record(by, "team.saved", name=name, added=added, removed=removed)
    _free_traces(before - after)


def delete_team(by: Membership, team: Team) -> None:
    take_turns(by)
    _require_reach(by, team)
    people = _people(team)
    projects = set(Trace.objects.filter(team=team).values_list("project_id", flat=True).distinct())
    audit.record(by, "team.deleted", name=team.name)
    team.delete()
    _free_traces(people)
    # Its traces are anyone's now, also for those who had passed them in the queue.
    for project_pk in sorted(projects):
        rewind_to(project_pk, MAX_PRIORITY, position=0)


def set_access(
    by: Membership,
    project: Project,
    members: Collection[Membership] | None = None,
    teams: Collection[Team] | None = None,
) -> None:
    """Replace the people who are in a project by name, its teams, or both."""
    take_turns(by)
    before = set(members_of(project))
    rows = ProjectAccess.objects.filter(project=project).exclude(member__is_active=False)
    for field, wanted in (("member", members), ("team", teams)):
        if wanted is not None:
            rows.filter(**{f"{field}__isnull": False}).exclude(**{f"{field}__in": wanted}).delete()
            ProjectAccess.objects.bulk_create(
                (ProjectAccess(project=project, **{field: one}) for one in wanted),
                ignore_conflicts=True,
            )
    after = set(members_of(project))
    if by.role != Role.OWNER and by not in after:
        raise Invalid({"members": _("You would lose access to this project. Keep yourself in it.")})
    added, removed = _emails(after - before), _emails(before - after)
    audit.record(by, "project.access_changed", project, added=added, removed=removed)
    _free_traces(before - after)
