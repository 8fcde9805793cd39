"""When each batch will be labeled, what its work has cost, and what is still to come."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal

from django.utils import timezone

from annotations import pace
from annotations.models import Batch, Gate
from annotations.pay.prices import Price, RateBook, cents
from annotations.pay.sums import Done, counted_in
from annotations.rules import rules_of
from tenants.models import Project

Amounts = dict[str, Decimal]  # by currency


@dataclass
class Forecast:
    batch: Batch
    votes_left: int
    steps_left: int
    hours: float = 0
    review_hours: float = 0  # those of `hours` that went to reviews and decisions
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


@dataclass
class Forecasts:
    batches: list[Forecast]  # the soonest due first
    counted_at: datetime | None = None
    counting: bool = False


class _Effort:
    """Some work, added up by day and by person."""

    def __init__(self, labeled: Iterable[Done], reviewed: Iterable[Done]) -> None:
        self.answers: Counter[date] = Counter()
        self.steps: Counter[int | None] = Counter()
        self.seconds: dict[int | None, float] = defaultdict(float)
        self.review_seconds: dict[int, float] = defaultdict(float)
        for row in labeled:
            self.answers[row.day] += row.traces
            self.steps[row.member] += row.steps
            self.seconds[row.member] += row.seconds
        for row in reviewed:
            self.review_seconds[row.member] += row.seconds


def forecasts_of(project: Project) -> Forecasts:
    """A batch that is newer than a large project's sums is left out until the next ones."""
    batches = list(Batch.objects.filter(project=project).order_by("due", "pk"))
    if not batches:
        return Forecasts([])
    counted, gate, book = counted_in(project), rules_of(project).gate, RateBook([project.pk])
    sums, today = counted.sums, timezone.localdate(timezone=project.org.zone)
    forecasts = [Forecast(b, *sums.left[b.pk]) for b in batches if b.pk in sums.left]
    labeled, reviewed = _by_batch(sums.labeled), _by_batch(sums.reviewed)
    overall = _Effort(sums.labeled, sums.reviewed)
    for one in forecasts:
        done = labeled[one.batch.pk], reviewed[one.batch.pk]
        own = _Effort(*done)
        _add_cost(one, [*done[0], *done[1]], book)
        one.review_hours = round(sum(own.review_seconds.values()) / 3600, 2)
        one.cost_to_come = _cost_to_come(one, own if own.steps.total() else overall, book, today)
        one.per_day = pace.per_day(own.answers, today)
        one.at_most = gate == Gate.WAITING and one.votes_left > 0
    _add_finishes(forecasts, pace.per_day(overall.answers, today), today)
    return Forecasts(forecasts, counted.at, counted.counting)


def _by_batch(done: list[Done]) -> dict[int | None, list[Done]]:
    found = defaultdict(list)
    for row in done:
        found[row.batch].append(row)
    return found


def _add_finishes(forecasts: list[Forecast], overall_pace: float | None, today: date) -> None:
    """A batch that nobody is working on waits for those under way, and for those due before it."""
    ahead = sum(one.votes_left for one in forecasts if one.per_day)
    for one in forecasts:
        votes = one.votes_left
        if not one.per_day:
            one.per_day, votes = overall_pace, (ahead := ahead + votes)
        if one.votes_left:
            one.finish = pace.finish(votes, one.per_day, today)


def _add_cost(forecast: Forecast, done: list[Done], book: RateBook) -> None:
    sums: Amounts = defaultdict(Decimal)
    for row in done:
        if rate := book.on(row.day, forecast.batch.project_id, row.member):
            sums[rate.currency] += Price.of(rate).exactly(row.seconds, row.traces, row.steps)
        forecast.lacks_rate |= not rate and bool(row.seconds or row.traces)
    forecast.cost = {currency: cents(amount) for currency, amount in sums.items()}
    forecast.hours = round(sum(row.seconds for row in done) / 3600, 2)


def _cost_to_come(one: Forecast, like: _Effort, book: RateBook, today: date) -> Amounts | None:
    """If the same people go on in the same shares and at the same speed, at today's rates."""
    if not one.votes_left:
        return {}
    sums: Amounts = defaultdict(Decimal)
    steps, project_pk = like.steps.total(), one.batch.project_id
    shares = +like.steps or Counter({None: 1})
    for member, share in shares.items():
        rate = book.on(today, project_pk, member)
        if rate is None or (rate.hourly and not steps):
            return None
        time = one.steps_left * like.seconds[member] / share
        whole = Price.of(rate).exactly(time, one.votes_left, one.steps_left)
        sums[rate.currency] += whole * share / shares.total()
    for reviewer, seconds in like.review_seconds.items():
        if steps and (rate := book.on(today, project_pk, reviewer)):
            sums[rate.currency] += Price.of(rate).exactly(seconds * one.steps_left / steps, 0, 0)
    return {currency: cents(amount) for currency, amount in sums.items()}
