"""The work done and left in each batch. In a large project a job adds it up, not a request."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple

import msgspec
from django.db.models import Count, Exists, F, OuterRef, Q, Sum
from django.db.models.functions import Coalesce, Greatest, TruncDate
from django.utils import timezone

from annotations.models import Assignment, CountedWork, Gate, Purpose, ReviewTime, Status, Trace
from annotations.models.queue import HOLDING
from annotations.models.traces import MAX_PRIORITY
from annotations.progress import progress_of
from annotations.rules import rules_of
from jobs.models import UNFINISHED, State
from jobs.runner import Run
from jobs.services import start_job
from tenants.models import Project
from tenants.rls import tenant

JOB_KIND = "forecast"
ADDED_AT_ONCE = 10_000  # traces
FRESH_FOR = timedelta(minutes=10)


class Done(NamedTuple):
    batch: int | None
    member: int
    day: date
    seconds: float
    traces: int = 0
    steps: int = 0


@dataclass
class Sums:
    left: dict[int, tuple[int, int]]  # votes and their steps, for every batch
    labeled: list[Done]
    reviewed: list[Done]  # and adjudicated


@dataclass
class Counted:
    sums: Sums
    at: datetime | None = None  # None if they were added up for this request, or not at all
    counting: bool = False  # a job is adding them up anew


def counted_in(project: Project) -> Counted:
    if progress_of(project).total <= ADDED_AT_ONCE:
        return Counted(_add_up(project))
    found = Counted(Sums({}, [], []))
    if stored := CountedWork.objects.filter(project=project).first():
        found = Counted(msgspec.convert(stored.sums, Sums, str_keys=True), stored.counted_at)
    lately, jobs = timezone.now() - FRESH_FOR, project.jobs.filter(kind=JOB_KIND)
    found.counting = jobs.filter(state__in=UNFINISHED).exists()
    is_old = not found.at or found.at < lately
    if not found.counting and (is_old or project.batches.exclude(pk__in=found.sums.left).exists()):
        stopped = jobs.filter(state__in=(State.FAILED, State.CANCELLED), finished_at__gt=lately)
        if not stopped.exists():
            start_job(JOB_KIND, project, None, {})
            found.counting = True
    return found


def run(run: Run) -> dict[str, int]:
    project, began = run.job.project, timezone.now()
    assert project
    with tenant(project.org_id):
        sums = _add_up(project)
    with tenant(project.org_id):
        run.progress(1)
        values = {"counted_at": began, "sums": msgspec.to_builtins(sums, str_keys=True)}
        CountedWork.objects.update_or_create(project=project, defaults=values)
    return {"batches": len(sums.left)}


def _add_up(project: Project) -> Sums:
    return Sums(_left(project), _labeled(project), _reviewed(project))


def _left(project: Project) -> dict[int, tuple[int, int]]:
    batches = dict.fromkeys(project.batches.values_list("pk", flat=True), (0, 0))
    missing = Greatest(F("overlap") - F("votes"), 0)
    traces = Trace.objects.filter(project=project, status=Status.OPEN, purpose=Purpose.WORK)
    # The queue has stopped, except for samples and what people hold.
    if rules_of(project).gate == Gate.REACHED:
        held = Assignment.objects.filter(trace=OuterRef("pk"), stage__in=HOLDING)
        traces = traces.filter(Q(priority__gt=MAX_PRIORITY) | Q(Exists(held)))
    sums = traces.exclude(batch=None).values_list("batch")
    found = sums.annotate(left=Sum(missing), steps_left=Sum(missing * F("total_steps")))
    return batches | {batch: (votes, steps) for batch, votes, steps in found}


def _labeled(project: Project) -> list[Done]:
    answered = Q(annotation__isnull=False)
    work = Assignment.objects.filter(project=project, purpose=Purpose.WORK)
    sums = (
        work.exclude(last_active_at=None)
        .annotate(day=TruncDate(Coalesce("finished_at", "last_active_at"), tzinfo=project.org.zone))
        .values_list("trace__batch", "member", "day")
        .annotate(
            seconds=Sum("active_seconds"),
            traces=Count("pk", filter=answered),
            steps=Sum("trace__total_steps", filter=answered, default=0),
        )
    )
    return [Done(*row) for row in sums]


def _reviewed(project: Project) -> list[Done]:
    sums = (
        ReviewTime.objects.filter(trace__project=project)
        .annotate(day=TruncDate("last_active_at", tzinfo=project.org.zone))
        .values_list("trace__batch", "member", "day")
        .annotate(Sum("seconds"))
    )
    return [Done(*row) for row in sums]
