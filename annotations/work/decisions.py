"""Deciding a trace. A decision is an annotation of its own, and never touches a vote."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.models import Kind, Purpose, Rules, Source, Trace
from annotations.models.labels import Hearing
from annotations.revisions import REFERENCE, NewRevision, derive, get_source, record, source_of
from annotations.visibility import reachable
from annotations.work.clock import elapsed_at_most, log_work
from annotations.work.disputes import disputes_for, live_hearings, may_rule_on
from annotations.work.grading import regrade
from annotations.work.leases import lease_end
from annotations.work.settle import settle
from tenants import audit
from tenants.errors import Conflict
from tenants.models import Membership


def _lock(rules: Rules, member: Membership, pk: int) -> Trace:
    """The trace, if this person may rule on it and nobody else is doing so."""
    traces = reachable(member, rules.project, pk)
    trace = traces.select_for_update(no_key=True).first()
    if trace is None:
        raise Http404
    if not may_rule_on(member, trace):
        raise PermissionDenied(_("You cannot adjudicate your own work."))
    if live_hearings().filter(trace=trace).exclude(member=member).exists():
        raise Conflict(_("Another reviewer is adjudicating this trace."))
    return trace


def next_dispute(rules: Rules, member: Membership, after: int = 0) -> Hearing | None:
    """Lease the dispute that they hold, else the oldest free one; `after` passes over some."""
    disputes = disputes_for(member, rules.project).filter(pk__gt=after).order_by("pk")
    mine = live_hearings().filter(member=member, trace__project_id=rules.project_id)
    mine.filter(trace_id__lte=after).delete()
    taken = live_hearings().filter(trace=OuterRef("pk"))
    free = disputes.filter(~Exists(taken)).select_for_update(no_key=True, skip_locked=True)
    while trace := disputes.filter(pk__in=mine.values("trace_id")).first() or free.first():
        try:
            return hold(rules, member, trace.pk)
        except Conflict:
            continue  # someone's lease was committed between the look and the lock
    return None


def hold(rules: Rules, member: Membership, pk: int, active_seconds: float = 0) -> Hearing:
    """Take or renew the lease on one trace."""
    trace = _lock(rules, member, pk)
    _credit(trace, member, active_seconds)
    lease = {"member": member, "expires_at": lease_end(rules), "last_active_at": timezone.now()}
    return Hearing.objects.update_or_create(trace=trace, defaults=lease)[0]


def let_go(rules: Rules, member: Membership, pk: int) -> None:
    Hearing.objects.filter(trace_id=pk, trace__project_id=rules.project_id, member=member).delete()


def _credit(trace: Trace, member: Membership, active_seconds: float) -> None:
    hearing = Hearing.objects.filter(trace=trace, member=member).first() if active_seconds else None
    if hearing and (seconds := elapsed_at_most(active_seconds, hearing.last_active_at)):
        log_work(trace.project_id, member.pk, seconds)


def adjudicate(
    rules: Rules,
    member: Membership,
    trace_pk: int,
    answers: Any,
    reason: str = "",
    active_seconds: float = 0,
    suggestion_shown: bool = False,
) -> dict[str, Any]:
    """Make `answers` the final label. No lease is needed."""
    trace = _lock(rules, member, trace_pk)
    _credit(trace, member, active_seconds)
    trace.flag = ""
    source = source_of(member, rules.project, Kind.ADJUDICATION)
    return _decide(rules, member, trace, source, answers, reason, suggestion_shown)


def set_reference(
    rules: Rules, member: Membership, trace_pk: int, answers: Any, reason: str = ""
) -> dict[str, Any]:
    """Set the ground truth. Unlike a decision, it leaves the trace in the queue."""
    source = get_source(rules.project, Kind.REFERENCE, REFERENCE)
    return _decide(rules, member, _lock(rules, member, trace_pk), source, answers, reason)


def _decide(
    rules: Rules,
    member: Membership,
    trace: Trace,
    source: Source,
    answers: Any,
    reason: str,
    suggestion_shown: bool = False,
) -> dict[str, Any]:
    content = derive(rules.config, answers, trace.content)
    answer = NewRevision(trace.pk, content, reason=reason, suggestion_shown=suggestion_shown)
    recorded = record(source, rules.version, answer, member)
    same_kind = trace.annotations.filter(kind=source.kind)
    same_kind.exclude(pk=recorded.annotation_pk).update(counts=False)
    revived = same_kind.filter(pk=recorded.annotation_pk, counts=False).update(counts=True)
    Hearing.objects.filter(trace=trace).delete()
    _settle(rules, trace)
    if recorded.changed or revived:
        action = "trace.adjudicated" if source.kind == Kind.ADJUDICATION else "trace.reference_set"
        audit.record(member, action, rules.project, trace=trace.external_id)
    return content


def _settle(rules: Rules, trace: Trace) -> None:
    settle(rules, [trace])
    if trace.purpose != Purpose.WORK:
        regrade(rules, trace)


def reopen(rules: Rules, member: Membership, trace_pk: int) -> None:
    """Set the decision aside. It stays in the history, and the votes decide again."""
    trace = _lock(rules, member, trace_pk)
    if not trace.annotations.filter(kind=Kind.ADJUDICATION, counts=True).update(counts=False):
        raise Conflict(_("This trace has no decision to reopen."))
    _settle(rules, trace)
    audit.record(member, "trace.reopened", rules.project, trace=trace.external_id)
