"""Teams, and who is let into a project. Each change returns the people who may have lost access."""

from collections.abc import Collection, Iterable

from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext as _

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
        raise PermissionDenied(_("This team is in a project that you are not in."))


def _people(team: Team) -> set[Membership]:
    return set(people_in(team.org_id).filter(team_places__team=team))


def _emails(people: Iterable[Membership]) -> list[str]:
    return sorted(member.user.email for member in people)


def save_team(
    by: Membership, team: Team, name: str, members: Collection[Membership] | None = None
) -> set[Membership]:
    if team.pk:
        _require_reach(by, team)
    if Team.objects.filter(name__iexact=name).exclude(pk=team.pk).exists():
        raise Invalid({"name": _("Another team has this name.")})
    if any(member.role == Role.CLIENT for member in members or ()):
        raise Invalid({"members": _("A client cannot be in a team: add them to their projects.")})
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
    return before - after


def delete_team(by: Membership, team: Team) -> set[Membership]:
    _require_reach(by, team)
    people = _people(team)
    audit.record(by, "team.deleted", name=team.name)
    team.delete()
    return people


def set_access(
    by: Membership,
    project: Project,
    members: Collection[Membership] | None = None,
    teams: Collection[Team] | None = None,
) -> set[Membership]:
    """Replace the people who are in a project by name, its teams, or both."""
    before, rows = set(members_of(project)), ProjectAccess.objects.filter(project=project)
    for field, wanted in (("member", members), ("team", teams)):
        if wanted is not None:
            rows.filter(**{f"{field}__isnull": False}).exclude(**{f"{field}__in": wanted}).delete()
            ProjectAccess.objects.bulk_create(
                (ProjectAccess(project=project, **{field: one}) for one in wanted),
                ignore_conflicts=True,
            )
    after = set(members_of(project))
    if by.role != Role.OWNER and by not in after:
        raise Invalid({"members": _("That would lock you out of the project.")})
    added, removed = _emails(after - before), _emails(before - after)
    audit.record(by, "project.access_changed", project, added=added, removed=removed)
    return before - after
