"""Reading a bounded part of a project's traces, so that no request grows with the project."""

from dataclasses import dataclass

from django.db.models import QuerySet

from annotations.models import Trace
from annotations.progress import progress_of
from tenants.models import Project

MOST_READ = 5_000


def at_most_some(traces: QuerySet[Trace]) -> QuerySet[Trace]:
    """All of them, or those of random tasks: a task's key is a hash, and has an index."""
    return Trace.objects.filter(pk__in=traces.order_by("task_key").values("pk")[:MOST_READ])


@dataclass
class Part:
    traces: QuerySet[Trace]
    size: int
    is_all: bool
    scale: float = 1  # how many traces each of these stands for

    def scaled(self, number: int) -> int:
        return round(number * self.scale)


def part_of(project: Project, traces: QuerySet[Trace]) -> Part:
    """Enough of `traces` to count them, or anything about them."""
    first = traces.order_by().values("pk")[: MOST_READ + 1]
    if (least := first.count()) <= MOST_READ:
        return Part(traces, least, is_all=True)
    sample = traces & at_most_some(Trace.objects.filter(project=project))
    size, scale = sample.count(), progress_of(project).counts.total() / MOST_READ
    if size * scale < least:  # the sample has missed their tasks
        return Part(Trace.objects.filter(pk__in=first), least, is_all=False)
    return Part(sample, size, is_all=False, scale=scale)
