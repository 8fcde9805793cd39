"""A project's state, for its lead and for its customer."""

from dataclasses import dataclass
from typing import Any

from annotations.assigning.batches import batches_of
from annotations.models import Assignment, Gate, Purpose, Rules, Stage
from annotations.progress import Progress, progress_of
from annotations.released import sees_released_only
from annotations.rules import rules_of
from prmplatform.dashboards.pace import Pace, pace_of
from tenants.models import Membership, Project


@dataclass
class Overview:
    progress: Progress
    in_progress: int
    pace: Pace
    batches: list[Any]


def overview_of(
    project: Project, member: Membership | None = None, rules: Rules | None = None
) -> Overview:
    progress, batches = progress_of(project, member), batches_of(project, member)
    if sees_released_only(member, project):
        return Overview(progress, 0, Pace([], None, None), batches)
    leased = Assignment.objects.filter(project=project, stage=Stage.LEASED, purpose=Purpose.WORK)
    in_progress = leased.values("trace").distinct().count()
    votes_left = 0 if (rules or rules_of(project)).gate == Gate.REACHED else progress.votes_left
    return Overview(progress, in_progress, pace_of(project, votes_left), batches)
