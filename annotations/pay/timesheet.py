"""Active time and pay per person, project and period, by the organization's calendar."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from operator import attrgetter
from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from annotations.models import Correction, PayDay, WorkTime
from annotations.models.pay import OutlivesProject
from annotations.pay.days import DAY, Calendar
from annotations.pay.prices import Price, cents
from tenants.errors import Invalid
from tenants.models import Membership, Project
from tenants.roles import MANAGE, OWN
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
    *("per_trace", "per_step", "closed", "correction"),
)


@dataclass
class TimesheetLine:
    """A change of rate begins a new line, and so does the end of a closed pay period."""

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
    per_trace: Decimal = Decimal(0)
    per_step: Decimal = Decimal(0)
    closed: bool = False
    erased: bool = False  # its project
    correction: str = ""  # why the line has `corrected` as its amount, and no work
    corrected: Decimal | None = None

    @property
    def active_seconds(self) -> int:
        return round(self.seconds)

    @property
    def hours(self) -> float:
        return round(self.active_seconds / 3600, 4)

    @property
    def amount(self) -> Decimal | None:
        if self.hourly is None:
            return self.corrected
        price = Price(self.hourly, self.currency, self.per_trace, self.per_step)
        return cents(price.exactly(self.seconds, self.traces, self.steps))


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


def _visible(member: Membership, project_field: str) -> Q:
    """Their own pay, also in projects that they have left; for a lead, their projects' too."""
    mine = Q(**{f"{project_field}__in": projects_of(member).values("pk")})
    is_limited = member.token and member.token.project_ids is not None
    if member.role in OWN and not is_limited:
        return Q()
    whose = Q(member=member) | mine if member.role in MANAGE else Q(member=member)
    return whose & mine if is_limited else whose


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
    calendar = Calendar(member.org)
    span = {"start__gte": calendar.open_from(first), "start__lt": calendar.open_from(last + DAY)}
    work = WorkTime.objects.filter(_visible(member, "project"), **span)
    kept = _visible(member, "project_pk") & Q(day__range=(first, last))
    if project:
        work, kept = work.filter(project__slug=project), kept & Q(project_slug=project)
    if person:
        whose = Q(member__user__email=person.lower())
        work, kept = work.filter(whose), kept & whose
    days = sorted([*PayDay.objects.filter(kept), *calendar.open_days(work)], key=attrgetter("day"))
    corrections = list(Correction.objects.filter(kept).select_related("corrects").order_by("pk"))
    lines = _lines(calendar, days, corrections, lambda day: max(PERIODS[period](day), first))
    ordered = sorted(lines, key=lambda line: (line.period, line.person, line.project))
    return Timesheet(first, last, member.org.time_zone, ordered)


def _lines(
    calendar: Calendar,
    days: list[PayDay],
    corrections: list[Correction],
    period_of: Callable[[date], date],
) -> list[TimesheetLine]:
    rows: list[OutlivesProject] = [*days, *corrections]
    people = Membership.objects.select_related("user").in_bulk({row.member_id for row in rows})
    projects = set(Project.objects.filter(erasing=False).values_list("pk", flat=True))

    def begun(row: OutlivesProject, price: Price, starts: date | None) -> TimesheetLine:
        user, closed = people[row.member_id].user, calendar.period_of(row.day)
        line = TimesheetLine(
            period_of(row.day), user.email, user.name, row.project_slug, **price._asdict()
        )
        opens = closed.first if closed else calendar.first_open
        line.starts = max(line.period, starts or date.min, opens)
        line.closed, line.erased = bool(closed), row.project_pk not in projects
        return line

    lines: dict[tuple[Any, ...], TimesheetLine] = {}
    for day in days:
        price = Price.of(day)
        key = period_of(day.day), calendar.period_of(day.day), day.member_id, day.project_pk, price
        line = lines[key] = lines.get(key) or begun(day, price, day.rate_since)
        line.practice_traces += day.practice_traces
        line.seconds += day.seconds
        line.traces += day.traces
        line.steps += day.steps
    for row in corrections:
        line = lines[row.pk,] = begun(row, Price(currency=row.currency), row.day)
        line.correction, line.corrected = row.explanation, row.amount
    return list(lines.values())
