"""Closing a pay period, which then never changes, and the corrections that follow it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from django.db.models import Min, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from annotations.models import Correction, PayDay, PayPeriod, WorkTime
from annotations.pay.days import DAY, Calendar, reprice
from annotations.pay.prices import Price, cents
from annotations.pay.timesheet import MOST_DAYS
from tenants import audit
from tenants.errors import Conflict, Invalid
from tenants.locks import take_lock
from tenants.models import Membership, Organization, Project

_Key = tuple[int, int, str]  # the period, the person and the currency


def locked_calendar(org: Organization) -> Calendar:
    """Whoever closes a period, or changes what it would hold, takes this lock first."""
    take_lock(f"pay:{org.pk}")
    return Calendar(org)


def close_period(by: Membership, last: date) -> PayPeriod:
    """From the day after the last closed period, for all projects."""
    calendar = locked_calendar(by.org)
    if last < calendar.first_open:
        raise Conflict(_("That day is in a period that is already closed."))
    if not date(2000, 1, 1) <= last < timezone.localdate(timezone=by.org.zone):
        raise Invalid({"last": _("Choose a day that has ended.")})
    first = calendar.first_open if calendar.periods else _first_paid_day(by.org, last)
    if (last - first).days >= MOST_DAYS:
        text = _("A period can have %(n)s days, and this one begins on %(day)s.")
        raise Invalid({"last": text % {"n": MOST_DAYS, "day": date_format(first, "j M Y")}})
    ends_at = calendar.open_from(last + DAY)
    days = calendar.open_days(WorkTime.objects.filter(start__lt=ends_at))
    PayDay.objects.bulk_create(days, batch_size=2000)
    audit.record(by, "pay_period.closed", first=str(first), last=str(last))
    return PayPeriod.objects.create(first=first, last=last, ends_at=ends_at, closed_by=by)


def _first_paid_day(org: Organization, otherwise: date) -> date:
    start = WorkTime.objects.aggregate(first=Min("start"))["first"]
    days = [model.objects.aggregate(first=Min("day"))["first"] for model in (PayDay, Correction)]
    return min(filter(None, [otherwise, start and start.astimezone(org.zone).date(), *days]))


def keep_totals(project: Project) -> None:
    """In the transaction that deletes the project."""
    calendar = locked_calendar(project.org)
    days = calendar.open_days(WorkTime.objects.filter(project=project))
    PayDay.objects.bulk_create(days, batch_size=2000)


def correct_closed_periods(project: Project, calendar: Calendar) -> None:
    """After a change of rates: what closed periods now differ by goes into the next one."""
    made = Correction.objects.filter(project_pk=project.pk, corrects__isnull=False)
    made.filter(day__gte=calendar.first_open).delete()
    days = list(PayDay.objects.filter(project_pk=project.pk, day__lt=calendar.first_open))
    paid = _totals(calendar, days)
    for period, member, currency, amount in made.values_list(
        "corrects", "member", "currency", "amount"
    ):
        paid[period, member, currency] += amount
    reprice(days)
    owed = _totals(calendar, days)
    Correction.objects.bulk_create(
        Correction(
            project_pk=project.pk,
            project_slug=project.slug,
            day=calendar.first_open,
            corrects_id=key[0],
            member_id=key[1],
            currency=key[2],
            amount=owed[key] - paid[key],
        )
        for key in sorted(paid.keys() | owed.keys())
        if owed[key] != paid[key]
    )


def _totals(calendar: Calendar, days: Iterable[PayDay]) -> dict[_Key, Decimal]:
    """Rounded as a timesheet of each whole period rounds them."""
    lines: dict[tuple[int, int, Price], Counter[str]] = defaultdict(Counter)
    for day in days:
        if period := calendar.period_of(day.day):
            work = {"seconds": day.seconds, "traces": day.traces, "steps": day.steps}
            lines[period.pk, day.member_id, Price.of(day)].update(work)
    totals: dict[_Key, Decimal] = defaultdict(Decimal)
    for (period_pk, member_pk, price), done in lines.items():
        totals[period_pk, member_pk, price.currency] += cents(price.exactly(**done))
    return totals


def corrections_of(project: Project) -> QuerySet[Correction]:
    return Correction.objects.filter(project_pk=project.pk).select_related(
        "member__user", "corrects"
    )


def add_correction(
    by: Membership,
    project: Project,
    member: Membership,
    amount: Decimal,
    currency: str,
    reason: str,
) -> Correction:
    """It is dated today. The same one again on that day is a repeat, and adds nothing."""
    if not amount:
        raise Invalid({"amount": _("Give an amount other than 0.")})
    today = max(timezone.localdate(timezone=by.org.zone), locked_calendar(by.org).first_open)
    correction, is_new = Correction.objects.get_or_create(
        project_pk=project.pk,
        project_slug=project.slug,
        member=member,
        day=today,
        amount=amount,
        currency=currency.upper(),
        reason=reason,
    )
    if is_new:
        _audit(by, "correction.added", project, correction)
    return correction


def remove_correction(by: Membership, project: Project, pk: int) -> None:
    calendar = locked_calendar(by.org)
    correction = get_object_or_404(corrections_of(project), pk=pk)
    if correction.day < calendar.first_open:
        raise Conflict(_("Its pay period is closed. Add another correction that undoes it."))
    if correction.corrects_id:
        raise Conflict(_("This correction follows from a rate. Change the rate instead."))
    _audit(by, "correction.removed", project, correction)
    correction.delete()


def _audit(by: Membership, action: str, project: Project, correction: Correction) -> None:
    amount = f"{correction.amount} {correction.currency}"
    audit.record(by, action, project, person=correction.member.user.email, amount=amount)
