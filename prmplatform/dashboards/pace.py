"""How fast a project moves, read from the quarter-hour work log."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from django.db.models import Max, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from annotations.models import WorkTime
from annotations.pace import DAYS_OF_PACE, DAYS_READ, finish, per_day
from tenants.models import Project

DAYS_SHOWN = DAYS_READ


@dataclass
class Pace:
    days: list[tuple[date, int]]  # votes, oldest day first
    per_day: float | None
    expected_finish: date | None

    @property
    def busiest(self) -> int:
        return max(count for _, count in self.days)


def _since(project: Project, days: int) -> QuerySet[WorkTime]:
    first = timezone.localdate() - timedelta(days=days - 1)
    midnight = timezone.make_aware(datetime.combine(first, time()))
    return WorkTime.objects.filter(project=project, start__gte=midnight)


def pace_of(project: Project, votes_left: int) -> Pace:
    daily = _since(project, DAYS_SHOWN).annotate(day=TruncDate("start")).values_list("day")
    counts = dict(daily.annotate(Sum("votes")))
    today = timezone.localdate()
    shown = [today - timedelta(days=back) for back in reversed(range(DAYS_SHOWN))]
    days = [(day, counts.get(day, 0)) for day in shown]
    pace = per_day(counts, today)
    return Pace(days, pace, finish(votes_left, pace, today))


def recent_workers(project: Project, most: int = 12) -> list[Any]:
    """Who did the most in the days that the pace covers."""
    person = ("member__user__name", "member__user__email", "member__user__is_simulated")
    sums = _since(project, DAYS_OF_PACE).values(*person)
    rows = sums.annotate(done=Sum("traces"), minutes=Sum("seconds") / 60, last=Max("start"))
    return list(rows.order_by("-done", "member__user__email")[:most])
