"""What reviews and decisions share: the check of the reviewer, and the pay for their time."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import F, QuerySet

from annotations.models import ReviewerLease, ReviewTime, Rules
from annotations.work import clock
from annotations.work.eligibility import labeler_in, refuse_if_barred, why_barred
from annotations.work.leases import end_reviewer_leases
from tenants.models import Membership

Leases = QuerySet[ReviewerLease]


def leases_in(rules: Rules) -> Leases:
    return ReviewerLease.objects.filter(trace__project_id=rules.project_id)


def pay_time(rules: Rules, member: Membership, leases: Leases, active_seconds: float) -> None:
    """Pay for the one among `leases` that they had open last, whether or not it still runs."""
    if not active_seconds or why_barred(member, labeler_in(rules.project_id, member.pk)):
        return
    if lease := leases.filter(member=member).order_by("-last_active_at").first():
        if seconds := clock.pay(rules.project_id, member.pk, lease, active_seconds):
            _charge_to_trace(lease, seconds)
        ReviewerLease.objects.filter(pk=lease.pk).update(last_active_at=lease.last_active_at)


def _charge_to_trace(lease: ReviewerLease, seconds: float) -> None:
    """For its batch's cost. The person's clock is locked, so nobody else writes this row."""
    place = {"trace_id": lease.trace_id, "member_id": lease.member_id}
    now = {"last_active_at": lease.last_active_at}
    if not ReviewTime.objects.filter(**place).update(seconds=F("seconds") + seconds, **now):
        ReviewTime.objects.create(seconds=seconds, **place, **now)


def admit(rules: Rules, member: Membership) -> None:
    refuse_if_barred(member, labeler_in(rules.project_id, member.pk))


@contextmanager
def ruling(
    rules: Rules, member: Membership, leases: Leases, active_seconds: float
) -> Iterator[None]:
    """Around an act of a reviewer, who has spent `active_seconds` on what `leases` are about."""
    with clock.paid_even_if_refused(lambda: pay_time(rules, member, leases, active_seconds)):
        admit(rules, member)
        yield


def finish(member: Membership, leases: Leases) -> None:
    """The work is done, so nobody holds it any longer."""
    leases.filter(member=member).delete()
    end_reviewer_leases(leases)
