"""Giving seats back: when a lease runs out, and when its holder leaves."""

from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from annotations.models import Assignment, Labeler, Rules, Stage, Trace
from annotations.models.queue import HOLDING, ONBOARDING, WAITING
from annotations.rules import rules_in
from annotations.work.settle import lock_traces, settle
from tenants.models import Membership
from tenants.prepared import prepared
from tenants.roles import LABEL
from tenants.selectors import projects_of


def lease_end(rules: Rules) -> datetime:
    return timezone.now() + timedelta(seconds=rules.lease_seconds)


def _overdue(now: datetime) -> QuerySet[Assignment]:
    return Assignment.objects.filter(stage=Stage.LEASED, expires_at__lte=now)


@prepared
def _overdue_traces(project_pk: int, now: datetime) -> QuerySet[Assignment, tuple[int]]:
    return _overdue(now).filter(project_id=project_pk).values_list("trace_id")


def expire_leases(rules: Rules) -> None:
    now = timezone.now()
    if pks := [pk for (pk,) in _overdue_traces(rules.project_id, now)]:
        # A locked trace is being worked on, and its lease is perhaps being renewed.
        free = Trace.objects.select_for_update(no_key=True, skip_locked=True)
        traces = list(free.filter(pk__in=pks))
        _overdue(now).filter(trace__in=traces).update(stage=Stage.EXPIRED)
        settle(rules, traces)


def rules_with_overdue_leases() -> list[Rules]:
    return list(rules_in().filter(project_id__in=_overdue(timezone.now()).values("project_id")))


def release(rules: Rules, assignments: QuerySet[Assignment]) -> int:
    """Take unfinished assignments away. Their drafts stay, and late work is kept."""
    waiting = assignments.filter(project_id=rules.project_id, stage__in=WAITING)
    traces = lock_traces(rules.project_id, list(waiting.values_list("trace_id", flat=True)))
    count = waiting.filter(trace__in=traces).update(stage=Stage.RELEASED, expires_at=None)
    settle(rules, traces)
    return count


def set_aside(rules: Rules, member_pk: int, *, wait: bool = True) -> None:
    """Free the seats of someone who stops working. Should they return, they may take them again.

    A caller who holds a trace's lock must not `wait` for others: those leases then run out.
    """
    project = Assignment.objects.filter(project_id=rules.project_id)
    held = project.filter(member_id=member_pk, stage__in=HOLDING).exclude(purpose__in=ONBOARDING)
    # They may have been the last person who had not skipped one of these.
    skipped = project.filter(stage=Stage.SKIPPED, trace__seats__gt=0)
    pks = [*held.values_list("trace_id", flat=True), *skipped.values_list("trace_id", flat=True)]
    locking = Trace.objects.select_for_update(no_key=True, skip_locked=not wait)
    traces = list(locking.filter(pk__in=pks).order_by("pk"))
    held.filter(trace__in=traces).update(stage=Stage.EXPIRED)
    settle(rules, traces)


def free_lost_seats(member: Membership) -> None:
    """After a change of role, access or activity: free their seats wherever they cannot label."""
    holding = Assignment.objects.filter(member=member, stage__in=HOLDING).values("project_id")
    known = Labeler.objects.filter(member=member).values("project_id")
    lost = rules_in().filter(Q(project_id__in=holding) | Q(project_id__in=known))
    if member.is_active and member.role in LABEL:
        lost = lost.exclude(project__in=projects_of(member))
    for rules in lost.order_by("pk"):
        set_aside(rules, member.pk)
