"""Reading a bounded part of a project's traces, so that no request grows with the project."""

from dataclasses import dataclass

from django.db.models import QuerySet

from annotations.models import Trace
from annotations.progress import progress_of
from tenants.models import Project

MOST_READ = 10_000


def at_most_some(traces: QuerySet[Trace]) -> QuerySet[Trace]:
    """All of them, or those of random tasks: a task's key is a hash, and has an index."""
    return Trace.objects.filter(pk__in=traces.order_by("task_key").values("pk")[:MOST_READ])


@dataclass
class Part:
    pks: list[int]
    is_all: bool
    scale: float = 1  # how many traces each of these stands for

    @property
    def traces(self) -> QuerySet[Trace]:
        return Trace.objects.filter(pk__in=self.pks)

    def scaled(self, number: int) -> int:
        return round(number * self.scale)


def part_of(project: Project, traces: QuerySet[Trace]) -> Part:
    """Enough of `traces` to count them, or anything about them."""
    first = list(traces.order_by().values_list("pk", flat=True)[: MOST_READ + 1])
    if len(first) <= MOST_READ:
        return Part(first, is_all=True)
    sample = at_most_some(Trace.objects.filter(project=project)).values_list("pk", flat=True)
    pks = list(traces.filter(pk__in=list(sample)).values_list("pk", flat=True))
    scale = progress_of(project).counts.total() / MOST_READ
    if len(pks) * scale < len(first):  # the sample has missed their tasks
        pks, scale = first, 1
    return Part(pks, is_all=False, scale=scale)
