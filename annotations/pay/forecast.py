"""When each batch will be labeled, what its labeling has cost, and what is still to come."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from django.db.models import Count, Exists, F, OuterRef, Q, Sum
from django.db.models.functions import Coalesce, Greatest, TruncDate
from django.utils import timezone

from annotations.models import Assignment, Batch, Gate, Purpose, Status, Trace
from annotations.models.queue import HOLDING
from annotations.models.traces import MAX_PRIORITY
from annotations.pay.prices import Price, RateBook, cents
from annotations.rules import rules_of
from tenants.models import Project

DAYS_OF_PACE, FURTHEST_FORECAST = 7, 3650
Amounts = dict[str, Decimal]  # by currency


class _Done(NamedTuple):
    batch: int | None
    member: int
    day: date
    seconds: float
    traces: int
    steps: int


@dataclass
class Forecast:
    batch: Batch
    votes_left: int
    steps_left: int
    hours: float = 0
    per_day: float | None = None  # the pace that `finish` assumes
    finish: date | None = None
    cost: Amounts = field(default_factory=dict)
    cost_to_come: Amounts | None = None  # None if it cannot be told yet
    lacks_rate: bool = False  # so its cost is too low
    at_most: bool = False  # a target may stop the queue before the missing votes are given

    @property
    def days_late(self) -> int | None:
        """Negative if it is early."""
        return (self.finish - self.batch.due).days if self.finish and self.batch.due else None


def forecasts_of(project: Project) -> list[Forecast]:
    """The soonest due first."""
    gate = rules_of(project).gate
    left, today, book = _left(project, gate), timezone.localdate(), RateBook([project.pk])
    batches = Batch.objects.filter(project=project).order_by("due", "pk")
    forecasts = [Forecast(batch, *left.get(batch.pk, (0, 0))) for batch in batches]
    everything = _done(project) if forecasts else []
    by_batch: dict[int | None, list[_Done]] = defaultdict(list)
    for row in everything:
        by_batch[row.batch].append(row)
    for one in forecasts:
        done = by_batch[one.batch.pk]
        _add_cost(one, done, book)
        like = done if any(row.steps for row in done) else everything
        one.cost_to_come = _cost_to_come(one, like, book, today)
        one.per_day = _pace(done, today)
        one.at_most = gate == Gate.WAITING and one.votes_left > 0
    # A batch that nobody is working on waits for those under way, and for those due before it.
    ahead = sum(one.votes_left for one in forecasts if one.per_day)
    for one in forecasts:
        votes = one.votes_left
        if not one.per_day:
            one.per_day, votes = _pace(everything, today), (ahead := ahead + votes)
        if one.votes_left and one.per_day and votes / one.per_day <= FURTHEST_FORECAST:
            one.finish = today + timedelta(days=math.ceil(votes / one.per_day))
    return forecasts


def _left(project: Project, gate: str) -> dict[int, tuple[int, int]]:
    missing = Greatest(F("overlap") - F("votes"), 0)
    traces = Trace.objects.filter(project=project, status=Status.OPEN, purpose=Purpose.WORK)
    if gate == Gate.REACHED:  # the queue has stopped, except for samples and what people hold
        held = Assignment.objects.filter(trace=OuterRef("pk"), stage__in=HOLDING)
        traces = traces.filter(Q(priority__gt=MAX_PRIORITY) | Q(Exists(held)))
    sums = traces.exclude(batch=None).values_list("batch")
    found = sums.annotate(left=Sum(missing), steps_left=Sum(missing * F("total_steps")))
    return {batch: (votes, steps) for batch, votes, steps in found}


def _done(project: Project) -> list[_Done]:
    answered = Q(annotation__isnull=False)
    work = Assignment.objects.filter(project=project, purpose=Purpose.WORK)
    sums = (
        work.exclude(last_active_at=None)
        .annotate(day=TruncDate(Coalesce("finished_at", "last_active_at")))
        .values_list("trace__batch", "member", "day")
        .annotate(
            seconds=Sum("active_seconds"),
            traces=Count("pk", filter=answered),
            steps=Sum("trace__total_steps", filter=answered, default=0),
        )
    )
    return [_Done(*row) for row in sums]


def _pace(done: list[_Done], today: date) -> float | None:
    """Answers a day over the last seven days, or over those since work began."""
    began = min((row.day for row in done if row.traces), default=today)
    first = min(max(began, today - timedelta(days=DAYS_OF_PACE - 1)), today)
    return sum(row.traces for row in done if row.day >= first) / ((today - first).days + 1) or None


def _add_cost(forecast: Forecast, done: list[_Done], book: RateBook) -> None:
    sums: Amounts = defaultdict(Decimal)
    for row in done:
        if rate := book.on(row.day, forecast.batch.project_id, row.member):
            sums[rate.currency] += Price.of(rate).exactly(row.seconds, row.traces, row.steps)
        forecast.lacks_rate |= not rate and bool(row.seconds or row.traces)
    forecast.cost = {currency: cents(amount) for currency, amount in sums.items()}
    forecast.hours = round(sum(row.seconds for row in done) / 3600, 2)


def _cost_to_come(one: Forecast, like: list[_Done], book: RateBook, today: date) -> Amounts | None:
    """If the same people go on in the same shares and at the same speed, at today's rates."""
    if not one.votes_left:
        return {}
    steps: Counter[int | None] = Counter()
    seconds: dict[int | None, float] = defaultdict(float)
    for row in like:
        steps[row.member] += row.steps
        seconds[row.member] += row.seconds
    sums: Amounts = defaultdict(Decimal)
    shares = +steps or Counter({None: 1})
    for member, share in shares.items():
        rate = book.on(today, one.batch.project_id, member)
        if rate is None or (rate.hourly and not steps.total()):
            return None
        time = one.steps_left * seconds[member] / share
        whole = Price.of(rate).exactly(time, one.votes_left, one.steps_left)
        sums[rate.currency] += whole * share / shares.total()
    return {currency: cents(amount) for currency, amount in sums.items()}
