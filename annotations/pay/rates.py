"""Hourly rates."""

from datetime import date
from decimal import Decimal

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from annotations.models import Rate
from tenants import audit
from tenants.models import Membership, Project

CURRENCY = r"^[A-Za-z]{3}\Z"


def rates_of(project: Project) -> QuerySet[Rate]:
    return Rate.objects.filter(project=project).select_related("member__user")


def set_rate(
    by: Membership,
    project: Project,
    hourly: Decimal,
    currency: str,
    since: date,
    member: Membership | None = None,
) -> Rate:
    pay = {"hourly": hourly, "currency": currency.upper()}
    rate = Rate.objects.update_or_create(project=project, member=member, since=since, defaults=pay)[
        0
    ]
    _audit(by, "rate.set", rate)
    return rate


def remove_rate(by: Membership, project: Project, pk: int) -> None:
    rate = get_object_or_404(rates_of(project), pk=pk)
    _audit(by, "rate.removed", rate)
    rate.delete()


def _audit(by: Membership, action: str, rate: Rate) -> None:
    person = rate.member.user.email if rate.member else "everyone"
    hourly = f"{rate.hourly} {rate.currency}"
    audit.record(by, action, rate.project, person=person, hourly=hourly, since=str(rate.since))
