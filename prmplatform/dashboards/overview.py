"""A project's state, for its lead and for its customer."""

from dataclasses import dataclass
from typing import Any

from annotations.assigning.batches import batches_of
from annotations.models import Assignment, Purpose, Stage
from annotations.progress import Progress, progress_of
from annotations.released import sees_released_only
from prmplatform.dashboards.pace import Pace, pace_of
from tenants.models import Membership, Project


@dataclass
class Overview:
    progress: Progress
    in_progress: int
    pace: Pace
    batches: list[Any]


def overview_of(project: Project, member: Membership | None = None) -> Overview:
    progress, batches = progress_of(project, member), batches_of(project, member)
    if sees_released_only(member, project):
        return Overview(progress, 0, Pace([], None, None), batches)
    leased = Assignment.objects.filter(project=project, stage=Stage.LEASED, purpose=Purpose.WORK)
    in_progress = leased.values("trace").distinct().count()
    return Overview(progress, in_progress, pace_of(project, progress.votes_left), batches)
