"""Rates per hour, per trace and per step."""

from datetime import date
from decimal import Decimal

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from annotations.models import Rate, WorkTime
from annotations.pay.periods import correct_closed_periods, locked_calendar
from annotations.pay.prices import Price
from annotations.quality.overview import people_in
from tenants import audit
from tenants.models import Membership, Project

CURRENCY = r"^[A-Za-z]{3}\Z"


def rates_of(project: Project) -> QuerySet[Rate]:
    return Rate.objects.filter(project=project).select_related("member__user")


def payable_in(project: Project) -> QuerySet[Membership]:
    """Also those who have left, since their pay may need a correction."""
    worked = WorkTime.objects.filter(project=project).values("member")
    people = Membership.objects.filter(Q(pk__in=people_in(project).values("pk")) | Q(pk__in=worked))
    return people.select_related("user").order_by("user__email")


def set_rate(
    by: Membership,
    project: Project,
    hourly: Decimal,
    currency: str,
    since: date,
    member: Membership | None = None,
    per_trace: Decimal = Decimal(0),
    per_step: Decimal = Decimal(0),
) -> Rate:
    calendar = locked_calendar(by.org)
    pay = Price(hourly, currency.upper(), per_trace, per_step)._asdict()
    rate, _ = Rate.objects.update_or_create(
        project=project, member=member, since=since, defaults=pay
    )
    _audit(by, "rate.set", rate)
    if since < calendar.first_open:
        correct_closed_periods(project, calendar)
    return rate


def remove_rate(by: Membership, project: Project, pk: int) -> None:
    calendar = locked_calendar(by.org)
    rate = get_object_or_404(rates_of(project), pk=pk)
    _audit(by, "rate.removed", rate)
    rate.delete()
    if rate.since < calendar.first_open:
        correct_closed_periods(project, calendar)


def _audit(by: Membership, action: str, rate: Rate) -> None:
    person = rate.member.user.email if rate.member else "everyone"
    parts = {"hourly": rate.hourly, "per_trace": rate.per_trace, "per_step": rate.per_step}
    pay = {name: f"{n} {rate.currency}" for name, n in parts.items() if n or name == "hourly"}
    audit.record(by, action, rate.project, person=person, **pay, since=str(rate.since))
