"""Days of work: as they were frozen, or from the work log with today's rates."""

from bisect import bisect_left
from datetime import date, datetime, time, timedelta

from django.db.models import QuerySet, Sum
from django.db.models.functions import TruncDate

from annotations.models import PayDay, PayPeriod, WorkTime
from annotations.pay.prices import Price, RateBook
from tenants.models import Organization

DAY = timedelta(days=1)


class Calendar:
    """An organization's closed periods."""

    def __init__(self, org: Organization) -> None:
        self.zone = org.zone
        self.periods = list(PayPeriod.objects.order_by("last"))
        self.first_open = self.periods[-1].last + DAY if self.periods else date.min

    def period_of(self, day: date) -> PayPeriod | None:
        place = bisect_left(self.periods, day, key=lambda period: period.last)
        return self.periods[place] if place < len(self.periods) else None

    def open_from(self, day: date) -> datetime:
        """When the day begins or, if that is closed, when the open days do."""
        if self.periods and day <= self.first_open:
            return self.periods[-1].ends_at
        return datetime.combine(day, time(), self.zone)

    def open_days(self, work: QuerySet[WorkTime]) -> list[PayDay]:
        """Not yet stored."""
        if self.periods:
            work = work.filter(start__gte=self.periods[-1].ends_at)
        sums = (
            work.annotate(day=TruncDate("start", tzinfo=self.zone))
            .values_list("day", "member", "project", "project__slug")
            .annotate(Sum("seconds"), Sum("traces"), Sum("steps"), Sum("practice_traces"))
        )
        days = [
            PayDay(
                day=max(day, self.first_open),
                **dict(zip(_COLUMNS, values, strict=True)),
            )
            for day, *values in sums
        ]
        reprice(days)
        return days


_COLUMNS = (
    *("member_id", "project_pk", "project_slug"),
    *("seconds", "traces", "steps", "practice_traces"),
)


def reprice(days: list[PayDay]) -> None:
    """In memory, with the rates as they are now."""
    book = RateBook(day.project_pk for day in days)
    for day in days:
        rate = book.on(day.day, day.project_pk, day.member_id)
        vars(day).update(Price.of(rate)._asdict(), rate_since=rate and rate.since)
