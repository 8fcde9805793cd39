"""Changes of standing, together with what they mean for the queue."""

from collections.abc import Collection, Iterable
from typing import Any

from annotations.models import Trace
from annotations.models.traces import MAX_PRIORITY
from annotations.work.cursor import rewind_to
from annotations.work.leases import free_lost_seats
from prmplatform.people.services import members, teams
from tenants.models import Membership, Project, Team


def _free_seats(people: Iterable[Membership]) -> None:
    for member in sorted(people, key=lambda member: member.pk):
        free_lost_seats(member)


def change_member(by: Membership, member: Membership, **changes: Any) -> None:
    members.change_member(by, member, **changes)
    free_lost_seats(member)


def save_team(
    by: Membership, team: Team, name: str, members: Collection[Membership] | None = None
) -> None:
    _free_seats(teams.save_team(by, team, name, members))


def delete_team(by: Membership, team: Team) -> None:
    projects = set(Trace.objects.filter(team=team).values_list("project_id", flat=True).distinct())
    _free_seats(teams.delete_team(by, team))
    # Its traces are anyone's now, also for those who had passed them in the queue.
    for project_pk in sorted(projects):
        rewind_to(project_pk, MAX_PRIORITY, position=0)


def set_access(by: Membership, project: Project, **access: Any) -> None:
    _free_seats(teams.set_access(by, project, **access))
