"""How many traces are in each status, read from the tallies."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db import connection
from django.db.models import Q, QuerySet, Sum

from annotations.models import Status, Tally
from annotations.released import released_batches, sees_released_only
from tenants.models import Membership, Project


@dataclass
class Progress:
    """`counts` is by status for work, and by purpose for gold, practice and test traces."""

    counts: Counter[str] = field(default_factory=Counter)
    votes: int = 0  # those that are in, on open traces
    wanted: int = 0  # those that open traces need in all

    @property
    def total(self) -> int:
        return sum(self.counts[status] for status in Status.values)

    @property
    def by_status(self) -> dict[str, int]:
        return {status: self.counts[status] for status in Status.values}

    @property
    def summary(self) -> dict[str, int]:
        return {"total": self.total, **self.by_status}

    @property
    def votes_left(self) -> int:
        return self.wanted - self.votes

    @property
    def percent(self) -> int:
        return 100 * self.counts[Status.FINAL] // self.total if self.total else 0


def _progress_by(key: str, tallies: QuerySet[Tally]) -> defaultdict[int, Progress]:
    found: defaultdict[int, Progress] = defaultdict(Progress)
    sums = tallies.values_list(key, "bucket").annotate(Sum("traces"), Sum("votes"), Sum("wanted"))
    for pk, bucket, traces, votes, wanted in sums:
        found[pk].counts[bucket] = traces
        if bucket == Status.OPEN:
            found[pk].votes, found[pk].wanted = votes, wanted
    return found


def _tallies(projects: Iterable[Project], member: Membership | None) -> QuerySet[Tally]:
    """With a `member`, of the work that they may know of. Pass one wherever a client can look."""
    projects = list(projects)
    tallies = Tally.objects.filter(project__in=projects)
    for project in projects:
        if sees_released_only(member, project):
            released = Q(
                batch_pk__in=released_batches(project).values("pk"), bucket__in=Status.values
            )
            tallies = tallies.filter(~Q(project=project) | released)
    return tallies


def progress_by_project(
    projects: Iterable[Project], member: Membership | None = None
) -> defaultdict[int, Progress]:
    return _progress_by("project_id", _tallies(projects, member))


def progress_by_batch(
    project: Project, member: Membership | None = None
) -> defaultdict[int, Progress]:
    return _progress_by("batch_pk", _tallies([project], member))


def progress_of(project: Project, member: Membership | None = None) -> Progress:
    return progress_by_project([project], member)[project.pk]


def fold_tallies() -> None:
    """Replace the current tenant's appended differences by their sums."""
    with connection.cursor() as db:
        db.execute(
            """WITH old AS (
                 DELETE FROM annotations_tally WHERE project_id IN (
                   SELECT project_id FROM annotations_tally GROUP BY project_id
                   HAVING count(*) > count(DISTINCT (batch_pk, bucket))) RETURNING *)
               INSERT INTO annotations_tally
                 (org_id, project_id, batch_pk, bucket, traces, votes, wanted)
               SELECT org_id, project_id, batch_pk, bucket, sum(traces), sum(votes), sum(wanted)
               FROM old GROUP BY 1, 2, 3, 4 HAVING sum(traces) <> 0"""
        )
