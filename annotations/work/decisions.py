"""Deciding a trace. A decision is an annotation of its own, and never touches a vote."""

from typing import Any

from django.db.models import Exists, OuterRef
from django.http import Http404
from django.utils.translation import gettext as _

from annotations.models import Kind, ReviewerLease, Revision, Rules, Source, Trace
from annotations.redacting.records import redact_answer
from annotations.revisions import REFERENCE, NewRevision, derive, get_source, record, source_of
from annotations.schemes import StoredAnswer
from annotations.visibility import reachable, source_name
from annotations.work import leases, reviewing
from annotations.work.disputes import decision_on, disputes_for, refuse_own_work
from annotations.work.editions import edition_of
from annotations.work.grading import regrade
from annotations.work.settle import settle
from tenants import audit
from tenants.errors import Conflict, Invalid, Stale
from tenants.models import Membership


def _leases(rules: Rules, trace_pk: int | None = None) -> reviewing.Leases:
    found = reviewing.leases_in(rules).filter(review=None)
    return found if trace_pk is None else found.filter(trace_id=trace_pk)


def _lock(rules: Rules, member: Membership, pk: int) -> Trace:
    """The trace, if this person may rule on it and nobody else is doing so."""
    traces = reachable(member, rules.project, pk)
    trace = traces.select_for_update(no_key=True).first()
    if trace is None:
        raise Http404
    refuse_own_work(member, trace)
    refuse_if_held(member, trace)
    return trace


def refuse_if_held(member: Membership, trace: Trace) -> None:
    if leases.held_by_another(member, trace.pk):
        raise Conflict(_("Another reviewer is deciding this trace."))


def next_dispute(
    rules: Rules, member: Membership, after: int = 0, active_seconds: float = 0
) -> ReviewerLease | None:
    """Lease the dispute that they hold, else the oldest free one; `after` passes over some."""
    reviewing.admit(rules, member)
    reviewing.pay_time(rules, member, _leases(rules), active_seconds)
    own = _leases(rules).filter(member=member)
    leases.end_reviewer_leases(own.filter(trace_id__lte=after))
    live = leases.live_reviewer_leases().filter(trace=OuterRef("pk"), review=None)
    disputes = disputes_for(member, rules.project).filter(pk__gt=after).order_by("pk")
    disputes = disputes.select_for_update(no_key=True, skip_locked=True)
    mine, free = disputes.filter(Exists(live.filter(member=member))), disputes.filter(~Exists(live))
    while trace := mine.first() or free.first():
        # Someone's lease may have been committed between the look and the lock.
        if not leases.held_by_another(member, trace.pk):
            return leases.start_reviewer_lease(rules, member, trace.pk)
        leases.end_reviewer_leases(own.filter(trace=trace))
    return None


def hold(rules: Rules, member: Membership, pk: int, active_seconds: float = 0) -> ReviewerLease:
    """Take or renew the lease on one trace."""
    with reviewing.ruling(rules, member, _leases(rules, pk), active_seconds):
        _lock(rules, member, pk)
        reviewing.pay_time(rules, member, _leases(rules, pk), active_seconds)
        return leases.start_reviewer_lease(rules, member, pk)


def let_go(rules: Rules, member: Membership, pk: int, active_seconds: float = 0) -> None:
    reviewing.pay_time(rules, member, _leases(rules, pk), active_seconds)
    leases.end_reviewer_leases(_leases(rules, pk).filter(member=member))


def describe(rules: Rules, member: Membership, decision: Revision) -> dict[str, Any]:
    """A decision, for a reviewer who is about to act on its trace."""
    return {
        "revision": decision.pk,
        "by": source_name(member, rules, decision.annotation.source),
        "annotations": rules.read(decision).content,
        "reason": decision.reason,
        "decided_at": decision.created_at,
    }


def current_state(rules: Rules, member: Membership, trace: Trace) -> dict[str, Any]:
    decision = decision_on(trace)
    return {
        "edition": edition_of(rules, trace),
        "decision": decision and describe(rules, member, decision),
    }


def _refuse_if_stale(rules: Rules, member: Membership, trace: Trace, based_on: str | None) -> None:
    if based_on is None or based_on == edition_of(rules, trace):
        return
    current = current_state(rules, member, trace)
    if decision := current["decision"]:
        text = _("This trace changed while you had it open. It now has a decision by %(name)s.")
        raise Stale(text % {"name": decision["by"]}, current)
    text = _("This trace changed while you had it open: its answers, flag or labels are different.")
    raise Stale(text, current)


def adjudicate(
    rules: Rules,
    member: Membership,
    trace_pk: int,
    answers: Any,
    reason: str = "",
    active_seconds: float = 0,
    suggestion_shown: bool = False,
    *,
    based_on: str | None = None,
) -> StoredAnswer:
    """Make `answers` the final label, and clear any flag. No lease is needed.

    `based_on` is the edition of the trace that they saw.
    """
    answer = NewRevision(trace_pk, answers, reason=reason, suggestion_shown=suggestion_shown)
    source = source_of(member, rules.project, Kind.ADJUDICATION)
    return _rule(rules, member, source, answer, active_seconds, based_on)


def set_reference(
    rules: Rules,
    member: Membership,
    trace_pk: int,
    answers: Any,
    reason: str = "",
    active_seconds: float = 0,
    *,
    based_on: str | None = None,
) -> StoredAnswer:
    """Set the ground truth. Unlike a decision, it leaves the trace in the queue."""
    source = get_source(rules.project, Kind.REFERENCE, REFERENCE)
    answer = NewRevision(trace_pk, answers, reason=reason)
    return _rule(rules, member, source, answer, active_seconds, based_on)


def _rule(
    rules: Rules,
    member: Membership,
    source: Source,
    answer: NewRevision,
    active_seconds: float,
    based_on: str | None,
) -> StoredAnswer:
    """`answer` holds what the person sent, not yet checked."""
    removed = rules.redactor.of_removed
    answer.content = redact_answer(removed, answer.content)
    answer.reason = removed.redact(answer.reason)
    held = _leases(rules, answer.trace_pk)
    with reviewing.ruling(rules, member, held, active_seconds):
        trace = _lock(rules, member, answer.trace_pk)
        try:
            answer.content = derive(rules.config, answer.content, trace.content)
        except Invalid:  # An older page may use names that have changed since.
            _refuse_if_stale(rules, member, trace, based_on)
            raise
        clears_flag = source.kind == Kind.ADJUDICATION and bool(trace.flag)
        if clears_flag or not _is_in_force(rules, trace, source, answer):
            _refuse_if_stale(rules, member, trace, based_on)
        if clears_flag:
            trace.flag = ""
        reviewing.pay_time(rules, member, held, active_seconds)
        reviewing.finish(member, held)
        store(rules, member, trace, source, answer)
        return answer.content


def _is_in_force(rules: Rules, trace: Trace, source: Source, answer: NewRevision) -> bool:
    """So that a request whose reply was lost can be sent again."""
    own = trace.annotations.filter(source=source, counts=True).select_related("current")
    return any(
        (rules.read(a.current).content, a.current.reason) == (answer.content, answer.reason)
        for a in own
    )


def store(
    rules: Rules, member: Membership, trace: Trace, source: Source, answer: NewRevision
) -> int:
    """Put a decision or a reference in force on a locked trace. Returns its revision."""
    recorded = record(source, rules.version, answer, member)
    same_kind = trace.annotations.filter(kind=source.kind)
    same_kind.exclude(pk=recorded.annotation_pk).update(counts=False)
    revived = same_kind.filter(pk=recorded.annotation_pk, counts=False).update(counts=True)
    settle(rules, [trace])
    regrade(rules, trace)
    if recorded.changed or revived:
        action = "trace.adjudicated" if source.kind == Kind.ADJUDICATION else "trace.reference_set"
        audit.record(member, action, rules.project, trace=trace.external_id)
    return recorded.revision_pk


def reopen(rules: Rules, member: Membership, trace_pk: int, *, based_on: str | None = None) -> None:
    """Set the decision aside. It stays in the history, and the votes decide again."""
    reviewing.admit(rules, member)
    trace = _lock(rules, member, trace_pk)
    decided = trace.annotations.filter(kind=Kind.ADJUDICATION, counts=True)
    if not decided.exists():
        raise Conflict(_("This trace has no decision to reopen."))
    _refuse_if_stale(rules, member, trace, based_on)
    decided.update(counts=False)
    settle(rules, [trace])
    regrade(rules, trace)
    audit.record(member, "trace.reopened", rules.project, trace=trace.external_id)
