"""Active time and pay per person, project and period, by the organization's calendar."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from django.db.models import Q, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.http import HttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from annotations.models import Rate, WorkTime
from tenants.errors import Invalid
from tenants.models import Membership, Project
from tenants.roles import MANAGE
from tenants.selectors import projects_of
from tenants.spreadsheet import csv_bytes

MOST_DAYS = 366
PERIODS: dict[str, Callable[[date], date]] = {  # a day to the first day of its period
    "total": lambda day: date.min,
    "month": lambda day: day.replace(day=1),
    "week": lambda day: day - timedelta(days=day.weekday()),
    "day": lambda day: day,
}
COLUMNS = (
    *("period", "person", "name", "project", "active_seconds", "hours", "traces", "steps"),
    *("hourly", "currency", "amount", "starts", "practice_traces"),
)


@dataclass
class TimesheetLine:
    """A change of rate within a period begins a new line."""

    period: date
    person: str
    name: str
    project: str
    hourly: Decimal | None
    currency: str
    starts: date | None = None  # the period's first day, or the later day on which its rate began
    seconds: float = 0
    traces: int = 0
    steps: int = 0
    practice_traces: int = 0  # and test traces; neither is among `traces`

    @property
    def active_seconds(self) -> int:
        return round(self.seconds)

    @property
    def hours(self) -> float:
        return round(self.active_seconds / 3600, 4)

    @property
    def amount(self) -> Decimal | None:
        if self.hourly is None:
            return None
        return (self.hourly * self.active_seconds / 3600).quantize(Decimal("0.01"), ROUND_HALF_UP)


@dataclass
class Timesheet:
    first: date
    last: date
    time_zone: str
    lines: list[TimesheetLine]

    @property
    def hours(self) -> float:
        return round(sum(line.active_seconds for line in self.lines) / 3600, 4)

    @property
    def traces(self) -> int:
        return sum(line.traces for line in self.lines)

    @property
    def amounts(self) -> dict[str, Decimal]:
        sums: dict[str, Decimal] = defaultdict(Decimal)
        for line in self.lines:
            if line.amount is not None:
                sums[line.currency] += line.amount
        return dict(sums)

    def download(self) -> HttpResponse:
        rows = ([getattr(line, column) for column in COLUMNS] for line in self.lines)
        name = content_disposition_header(True, f"timesheet-{self.first}-{self.last}.csv")
        headers = {"Content-Disposition": name}
        return HttpResponse(csv_bytes([COLUMNS, *rows]), "text/csv; charset=utf-8", headers=headers)


def _visible(member: Membership) -> QuerySet[WorkTime]:
    """Their own time, also in projects that they have left; for a lead, their projects' too."""
    projects = Project.objects.all()
    if member.token and member.token.project_ids is not None:
        projects = projects_of(member)
    whose = Q(member=member)
    if member.role in MANAGE:
        whose |= Q(project__in=projects_of(member))
    return WorkTime.objects.filter(whose, project__in=projects)


def _checked_days(today: date, first: date | None, last: date | None) -> tuple[date, date]:
    last = last or max(today, first or today)
    first = first or last.replace(day=1)
    if first.year < 2000 or last.year > 2999:
        raise Invalid({"from": _("Choose days between the years 2000 and 2999.")})
    if not 0 <= (last - first).days < MOST_DAYS:
        raise Invalid({"to": _("Choose from 1 to %(n)s days.") % {"n": MOST_DAYS}})
    return first, last


def timesheet(
    member: Membership,
    first: date | None = None,
    last: date | None = None,
    *,
    period: str = "total",
    project: str = "",
    person: str = "",
) -> Timesheet:
    """Both days are included. Without them, it is this month so far."""
    zone = member.org.zone
    first, last = _checked_days(timezone.localdate(timezone=zone), first, last)
    begin, end = (datetime.combine(day, time(), zone) for day in (first, last + timedelta(days=1)))
    work = _visible(member).filter(start__gte=begin, start__lt=end)
    if project:
        work = work.filter(project__slug=project)
    if person:
        work = work.filter(member__user__email=person.lower())
    days = list(
        work.annotate(day=TruncDate("start", tzinfo=zone))
        .values_list("day", "member__user__email", "member__user__name", "project__slug")
        .annotate(Sum("seconds"), Sum("traces"), Sum("steps"), Sum("practice_traces"))
        .order_by("day")
    )
    rates: dict[tuple[str, str | None], list[Rate]] = defaultdict(list)
    in_force = Rate.objects.filter(project__slug__in={row[3] for row in days}).order_by("-since")
    for rate in in_force.select_related("project", "member__user"):
        rates[rate.project.slug, rate.member.user.email if rate.member else None].append(rate)

    lines: dict[tuple[Any, ...], TimesheetLine] = {}
    for day, email, name, slug, seconds, traces, steps, practice_traces in days:
        own_first = (*rates[slug, email], *rates[slug, None])
        own = next((rate for rate in own_first if rate.since <= day), None)
        pay = (own.hourly, own.currency) if own else (None, "")
        key: tuple[Any, ...] = (max(PERIODS[period](day), first), email, name, slug, *pay)
        line = lines.setdefault(key, TimesheetLine(*key))
        line.starts = line.starts or max(line.period, own.since if own else first)
        line.practice_traces += practice_traces
        line.seconds += seconds
        line.traces += traces
        line.steps += steps
    ordered = sorted(lines.values(), key=lambda line: (line.period, line.person, line.project))
    return Timesheet(first, last, member.org.time_zone, ordered)
