"""What a labeler does with an assignment: save a draft, submit, skip or flag."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.models import (
    Annotation,
    Assignment,
    Flag,
    Guidelines,
    Labeler,
    Purpose,
    Rules,
    Stage,
    Trace,
)
from annotations.models.queue import ONBOARDING, PASSED, WAITING
from annotations.redacting.records import redact_answer
from annotations.revisions import NewRevision, derive, record
from annotations.schemes import StoredAnswer
from annotations.work import clock, stages
from annotations.work.assignments import assignments_of, has_seat, is_decided, may_revise
from annotations.work.editions import Seen, next_edition, refuse_if_stale
from annotations.work.eligibility import refuse_if_barred, why_barred
from annotations.work.gold import count_towards_gold
from annotations.work.grading import grade, regrade, sample_for_review
from annotations.work.labelers import lock_labeler
from annotations.work.leases import renew
from annotations.work.queue import is_capped
from annotations.work.settle import settle
from tenants.errors import Conflict, Invalid
from tenants.fields import printable
from tenants.models import Membership
from tenants.prepared import Select, or_404, save


@dataclass
class Submitted:
    assignment: Assignment
    labeler: Labeler  # still locked: hand it to `next_assignment`
    content: StoredAnswer
    late: bool  # the seat had gone to someone else, so the work is kept but is no vote


_locked_trace = Select(
    Trace,
    """t.id = (SELECT trace_id FROM annotations_assignment
               WHERE id = %(pk)s AND project_id = %(project)s AND member_id = %(member)s
                 AND last_active_at IS NOT NULL)
       FOR NO KEY UPDATE OF t""",
    ["body"],
)
_assignment = Select(Assignment, "id = %(pk)s")


def _lock(rules: Rules, member: Membership, pk: int) -> tuple[Labeler, Assignment]:
    labeler = lock_labeler(rules.project, member)
    trace = or_404(_locked_trace(pk=pk, project=rules.project_id, member=member.pk))
    # Read after the lock, so that a lease that has just expired is seen as expired.
    assignment = or_404(_assignment(pk=pk))
    assignment.trace, assignment.member = trace, member
    if assignment.version_id == rules.version_id:
        assignment.version = rules.version
    return labeler, assignment


@contextmanager
def acting(
    rules: Rules, member: Membership, pk: int, active_seconds: float
) -> Iterator[tuple[Labeler, Assignment]]:
    def pay_time() -> None:
        if active_seconds:
            labeler, assignment = _lock(rules, member, pk)
            pay_for(labeler, assignment, active_seconds)
            save(assignment, "active_seconds", "last_active_at")

    with clock.paid_even_if_refused(pay_time):
        yield _lock(rules, member, pk)


def pay_for(labeler: Labeler, assignment: Assignment, seconds: float) -> None:
    """Time is paid while they may work, and the answer may still change."""
    if why_barred(assignment.member, labeler, assignment.purpose):
        return
    if assignment.stage != Stage.SUBMITTED or may_revise(assignment):
        who = (assignment.project_id, assignment.member_id)
        assignment.active_seconds += clock.pay(*who, assignment, seconds)


def save_draft(
    rules: Rules,
    member: Membership,
    pk: int,
    draft: Any,
    active_seconds: float = 0,
    *,
    seen: Seen | None = None,
) -> Assignment:
    """Keep unchecked work, and renew the lease. A draft of None only renews."""
    with acting(rules, member, pk, active_seconds) as (labeler, assignment):
        if draft is not None:
            draft = rules.redactor.of_removed.redact(draft, numbers=False)
            if draft != assignment.draft:
                refuse_if_stale(assignment, seen)
                next_edition(assignment, seen)
            assignment.draft, assignment.draft_saved_at = draft, timezone.now()
        if assignment.stage in WAITING and not why_barred(member, labeler, assignment.purpose):
            renew(rules, assignment.trace, assignment)
        pay_for(labeler, assignment, active_seconds)
        save(assignment)
        return assignment


def discard_draft(
    rules: Rules, member: Membership, pk: int, *, seen: Seen | None = None
) -> Assignment:
    """Go back to the answer that was submitted, or to none."""
    _labeler, assignment = _lock(rules, member, pk)
    if assignment.draft is not None:
        refuse_if_stale(assignment, seen)
        next_edition(assignment, seen)
        assignment.draft = assignment.draft_saved_at = None
        save(assignment)
    return assignment


def submit(
    rules: Rules,
    member: Membership,
    pk: int,
    answers: Any,
    active_seconds: float = 0,
    *,
    seen: Seen | None = None,
    guidelines: int | None = None,
) -> Submitted:
    """Store an answer. The same answer again changes nothing; another one revises it.

    `guidelines` is the number of the version that was shown, and 0 for none. Without it, the
    answer records the version that it was last served with.
    """
    with acting(rules, member, pk, active_seconds) as (labeler, assignment):
        is_first = assignment.stage != Stage.SUBMITTED
        if is_first:
            stages.check(assignment, stages.SUBMIT)
        answers = redact_answer(rules.redactor.of_removed, answers)  # its page may be older
        content = derive(assignment.version.config, answers, assignment.trace.content)
        is_work = assignment.purpose == Purpose.WORK
        earlier = None if is_first else assignment.annotation
        changes = earlier is None or assignment.version.read(earlier.current).content != content
        if changes:
            refuse_if_barred(member, labeler, assignment.purpose)
            if earlier and not may_revise(assignment):
                raise Conflict(_("This answer can no longer be changed."))
            _note_guidelines(assignment, guidelines)
        if changes or assignment.draft is not None:
            refuse_if_stale(assignment, seen)
            next_edition(assignment, seen)
        assignment.draft = assignment.draft_saved_at = None
        if earlier:
            counts = earlier.counts
            pay_for(labeler, assignment, active_seconds)
        else:
            counts = is_work and has_seat(assignment)
            _finish(labeler, assignment, active_seconds, counts)
        if changes:
            _store(rules, labeler, assignment, content, counts, is_first=is_first)
        else:
            save(assignment)
        is_late = (is_work and not counts) or bool(earlier and earlier.voiding_id)
        return Submitted(assignment, labeler, content, late=is_late)


def _note_guidelines(assignment: Assignment, number: int | None) -> None:
    if number is None:
        return
    shown = Guidelines.objects.filter(project_id=assignment.project_id, number=number)
    assignment.guidelines_id = shown.values_list("pk", flat=True).first() if number else None
    if number and assignment.guidelines_id is None:
        raise Invalid({"guidelines_version": _("The guidelines have no such version.")})


def _finish(labeler: Labeler, assignment: Assignment, active_seconds: float, counts: bool) -> None:
    """Rework takes time, but is no further trace."""
    is_new = assignment.annotation_id is None
    stages.apply(assignment, stages.SUBMIT)
    assignment.active_seconds += clock.pay(
        assignment.project_id,
        assignment.member_id,
        assignment,
        active_seconds,
        steps_done=assignment.trace.total_steps if is_new else None,
        is_vote=is_new and counts,
        is_practice=assignment.purpose in ONBOARDING,
    )
    if is_new and assignment.purpose not in ONBOARDING:
        labeler.submitted += 1
        count_towards_gold(labeler)
        save(labeler, "submitted", "gold_due")


def _store(
    rules: Rules,
    labeler: Labeler,
    assignment: Assignment,
    content: StoredAnswer,
    counts: bool,
    *,
    is_first: bool,
) -> None:
    trace, is_rework = assignment.trace, assignment.annotation_id is not None
    answer = NewRevision(trace.pk, content, counts, suggestion_shown=assignment.suggestion_shown)
    recorded = record(labeler.source, assignment.version, answer, assignment.member)
    if is_first and counts and not recorded.created:
        Annotation.objects.filter(pk=recorded.annotation_pk).update(
            counts=True, voiding=None, was_vote=False
        )
    assignment.annotation_id = None  # which also forgets the annotation as it was read
    assignment.annotation_id = recorded.annotation_pk
    save(assignment)
    if assignment.purpose != Purpose.WORK:
        grade(rules, labeler, assignment, recorded.revision_pk)
        return
    if is_first and counts:
        sample_for_review(labeler, assignment, is_rework=is_rework and assignment.reviews.exists())
    settle(rules, [trace])


def skip_or_flag(
    rules: Rules,
    member: Membership,
    pk: int,
    reason: str,
    *,
    flag: bool = False,
    active_seconds: float = 0,
    seen: Seen | None = None,
) -> Assignment:
    """Skip a trace, or flag it as broken, which takes it out of the queue until a lead decides."""
    reason = rules.redactor.of_removed.redact(reason)
    with acting(rules, member, pk, active_seconds) as (labeler, assignment):
        trace, move = assignment.trace, stages.FLAG if flag else stages.SKIP
        if flag and not reason.strip():
            raise Invalid({"reason": _("Say what is wrong with the trace.")})
        if assignment.stage in PASSED or (assignment.stage == Stage.RELEASED and not flag):
            return assignment
        stages.check(assignment, move)
        refuse_if_barred(member, labeler, assignment.purpose)
        refuse_if_stale(assignment, seen)
        # A flag takes the final label away, so only someone whose answer is still wanted sets one.
        is_work = assignment.purpose == Purpose.WORK
        if flag and is_work and (not has_seat(assignment) or is_decided(trace.pk)):
            raise Conflict(_("This trace no longer needs your answer. Skip it instead."))
        pay_for(labeler, assignment, active_seconds)
        stages.apply(assignment, move)
        assignment.reason = reason
        save(assignment)
        # Or one person could empty everybody's test. Leads see these flags on the Quality tab.
        if flag and assignment.purpose not in ONBOARDING:
            trace.flag, trace.flag_note = Flag.REPORTED, printable(reason)
            regrade(rules, trace)
        settle(rules, [trace])
        return assignment


def take_back(rules: Rules, member: Membership, pk: int) -> Assignment:
    """Undo a skip or a flag, if the trace still has a seat and their cap has room."""
    labeler, assignment = _lock(rules, member, pk)
    trace = assignment.trace
    if assignment.stage not in PASSED:
        return assignment
    refuse_if_barred(member, labeler, assignment.purpose)
    if assignment.annotation_id is None and assignment.purpose not in ONBOARDING:
        begun = assignments_of(member.pk, rules.project_id).filter(
            stage__in=(Stage.LEASED, Stage.EXPIRED, Stage.PARKED, Stage.ANSWERED), annotation=None
        )
        if is_capped(rules, labeler, begun.exclude(purpose__in=ONBOARDING).count()):
            raise Conflict(
                _("This trace would take you past your cap: the most that you may label.")
            )
    own_flag = assignment.stage == Stage.FLAGGED and trace.flag == Flag.REPORTED
    stages.apply(assignment, stages.UNDO_SKIP)
    assignment.reason = ""
    save(assignment)
    other = trace.assignments.filter(stage=Stage.FLAGGED).order_by("finished_at").last()
    if own_flag and other:
        trace.flag_note = printable(other.reason)
    elif own_flag or trace.flag == Flag.SKIPPED:
        trace.flag = ""
        regrade(rules, trace)
    is_calibration = trace.in_round and assignment.purpose == Purpose.WORK
    if is_calibration and not trace.flag and not is_decided(trace.pk):
        stages.apply(assignment, stages.ASSIGN)  # Their seat went to nobody else.
        save(assignment)
    settle(rules, [trace])
    if not renew(rules, trace, assignment):
        raise Conflict(_("Someone else has taken this trace."))
    save(assignment)
    return assignment
