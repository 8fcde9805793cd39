"""Leases on traces, reviews and decisions: starting them, and giving the work back."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from annotations.models import Assignment, Labeler, Purpose, ReviewerLease, Rules, Stage, Trace
from annotations.models.queue import HOLDING, ONBOARDING, WAITING
from annotations.rules import rules_in
from annotations.work import stages
from annotations.work.settle import lock_traces, settle
from tenants.models import Membership
from tenants.prepared import run
from tenants.roles import LABEL, REVIEW
from tenants.selectors import projects_of


def lease_end(rules: Rules) -> datetime:
    return timezone.now() + timedelta(seconds=rules.lease_seconds)


def renew(rules: Rules, trace: Trace, assignment: Assignment) -> bool:
    """Start a fresh lease, taking a seat again if it was given up. The caller saves it."""
    if assignment.stage in (Stage.RETURNED, Stage.PARKED):
        return True
    if assignment.purpose == Purpose.WORK and assignment.stage not in HOLDING:
        if not trace.seats:
            return False
        trace.seats -= 1
        trace.save(update_fields=["seats"])
    start(rules, assignment, trace)
    return True


def start(rules: Rules, assignment: Assignment, trace: Trace) -> None:
    """A calibration trace is kept for them until its round is closed."""
    stages.apply(assignment, stages.LEASE)
    is_calibration = trace.in_round and assignment.purpose == Purpose.WORK
    if assignment.purpose not in ONBOARDING and not is_calibration:
        assignment.expires_at = lease_end(rules)


def live_reviewer_leases() -> QuerySet[ReviewerLease]:
    return ReviewerLease.objects.filter(expires_at__gt=timezone.now(), member__is_active=True)


def held_by_another(member: Membership, trace_pk: int, review_pk: int | None = None) -> bool:
    live = live_reviewer_leases().filter(trace_id=trace_pk, review=review_pk)
    return live.exclude(member=member).exists()


def start_reviewer_lease(
    rules: Rules, member: Membership, trace_pk: int, review_pk: int | None = None
) -> ReviewerLease:
    """The caller holds the trace's lock, and has paid the time that was reported."""
    times = {"expires_at": lease_end(rules), "last_active_at": timezone.now()}
    place: dict[str, Any] = {"trace_id": trace_pk, "review_id": review_pk, "member": member}
    return ReviewerLease.objects.update_or_create(defaults=times, **place)[0]


def end_reviewer_leases(leases: QuerySet[ReviewerLease]) -> None:
    now = timezone.now()
    leases.filter(expires_at__gt=now).update(expires_at=now)


def _overdue(now: datetime) -> QuerySet[Assignment]:
    return Assignment.objects.filter(stage=Stage.LEASED, expires_at__lte=now)


def expire_leases(rules: Rules) -> None:
    now = timezone.now()
    overdue = run(
        """SELECT trace_id FROM annotations_assignment
           WHERE project_id = %s AND stage = 'leased' AND expires_at <= %s""",
        [rules.project_id, now],
    )
    if overdue:
        # A locked trace is being worked on, and its lease is perhaps being renewed.
        free = Trace.objects.select_for_update(no_key=True, skip_locked=True)
        traces = list(free.filter(pk__in=[pk for (pk,) in overdue]))
        stages.apply_to_all(_overdue(now).filter(trace__in=traces), stages.GIVE_UP)
        settle(rules, traces)


def rules_with_overdue_leases() -> list[Rules]:
    return list(rules_in().filter(project_id__in=_overdue(timezone.now()).values("project_id")))


def release(rules: Rules, assignments: QuerySet[Assignment]) -> int:
    """Take unfinished assignments away. Their drafts stay, and late work is kept."""
    waiting = assignments.filter(project_id=rules.project_id, stage__in=WAITING)
    traces = lock_traces(rules.project_id, list(waiting.values_list("trace_id", flat=True)))
    count = stages.apply_to_all(waiting.filter(trace__in=traces), stages.RELEASE)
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
    stages.apply_to_all(held.filter(trace__in=traces), stages.GIVE_UP)
    reviewing = ReviewerLease.objects.filter(
        member_id=member_pk, trace__project_id=rules.project_id
    )
    end_reviewer_leases(reviewing)
    settle(rules, traces)


def free_lost_seats(member: Membership) -> None:
    """After a change of role, access or activity: free their seats wherever they cannot label."""
    holding = Assignment.objects.filter(member=member, stage__in=HOLDING).values("project_id")
    known = Labeler.objects.filter(member=member).values("project_id")
    reviewing = ReviewerLease.objects.filter(member=member)
    if member.role not in REVIEW:
        end_reviewer_leases(reviewing)
    lost = rules_in().filter(
        Q(project_id__in=holding)
        | Q(project_id__in=known)
        | Q(project_id__in=reviewing.values("trace__project_id"))
    )
    if member.is_active and member.role in LABEL:
        lost = lost.exclude(project__in=projects_of(member))
    for rules in lost.order_by("pk"):
        set_aside(rules, member.pk)
