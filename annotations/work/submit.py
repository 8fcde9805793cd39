"""What a labeler does with an assignment: save a draft, submit, skip or flag."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.models import (
    Annotation,
    Assignment,
    Decision,
    Kind,
    Labeler,
    Purpose,
    Qualification,
    Rules,
    Stage,
    Trace,
)
from annotations.models.queue import HOLDING, ONBOARDING, PASSED, WAITING
from annotations.revisions import NewRevision, derive, record
from annotations.work.assignments import assignments_of
from annotations.work.clock import credit
from annotations.work.gold import count_towards_gold, is_measured
from annotations.work.grading import grade, regrade, sample_for_review
from annotations.work.labelers import lock_labeler
from annotations.work.queue import is_capped, renew
from annotations.work.settle import SKIPPED_BY_EVERYONE, settle
from tenants.errors import Conflict, Invalid
from tenants.fields import printable
from tenants.models import Membership
from tenants.prepared import or_404, prepared, save

REVISION_WINDOW = timedelta(hours=24)


@dataclass
class Submitted:
    assignment: Assignment
    labeler: Labeler  # still locked: hand it to `next_assignment`
    content: dict[str, Any]
    late: bool  # the seat had gone to someone else, so the work is kept but is no vote


@prepared
def _locked_trace(project_pk: int, member_pk: int, assignment_pk: int) -> QuerySet[Trace]:
    own = assignments_of(member_pk, project_pk).filter(pk=assignment_pk)
    locking = Trace.objects.select_for_update(of=["self"], no_key=True)
    return locking.select_related("body").filter(pk=Subquery(own.values("trace_id")))


@prepared
def _assignment(pk: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(pk=pk)


def _lock(rules: Rules, member: Membership, pk: int) -> tuple[Labeler, Trace, Assignment]:
    labeler = lock_labeler(rules.project, member)
    trace = or_404(_locked_trace(rules.project_id, member.pk, pk))
    # Read after the lock, so that a lease that has just expired is seen as expired.
    assignment = or_404(_assignment(pk))
    assignment.trace = trace
    if assignment.version_id == rules.version_id:
        assignment.version = rules.version
    return labeler, trace, assignment


def _credit(labeler: Labeler, assignment: Assignment, active_seconds: float) -> None:
    if credit(labeler, assignment, active_seconds):
        save(labeler, "credited_until")


def save_draft(
    rules: Rules, member: Membership, pk: int, draft: Any, active_seconds: float = 0
) -> Assignment:
    """Keep unchecked work, and renew the lease. A draft of None only renews."""
    labeler, trace, assignment = _lock(rules, member, pk)
    barred = _why_barred(labeler, member, assignment)
    if assignment.stage in WAITING and not barred:
        renew(rules, trace, assignment)
    if draft is not None:
        assignment.draft, assignment.draft_saved_at = draft, timezone.now()
    if not barred and (assignment.stage != Stage.SUBMITTED or may_revise(assignment)):
        _credit(labeler, assignment, active_seconds)
    save(assignment)
    return assignment


def submit(
    rules: Rules, member: Membership, pk: int, answers: Any, active_seconds: float = 0
) -> Submitted:
    """Store an answer. The same answer again changes nothing; another one revises it."""
    labeler, trace, assignment = _lock(rules, member, pk)
    if assignment.stage in PASSED:
        raise Conflict(_("You skipped or flagged this trace. Take it back to label it."))
    content = derive(assignment.version.config, answers, trace.content)
    is_work, is_first = assignment.purpose == Purpose.WORK, assignment.stage != Stage.SUBMITTED
    is_rework = is_first and assignment.annotation_id is not None
    if is_first:
        _refuse_if_barred(labeler, member, assignment)
        counts = is_work and _has_seat(trace, assignment)
        _finish(labeler, assignment, active_seconds, counts)
    else:
        earlier = Annotation.objects.select_related("current").get(assignments=assignment)
        counts, open_to_change = earlier.counts, may_revise(assignment)
        if earlier.current.content != content:
            _refuse_if_barred(labeler, member, assignment)
            if not open_to_change:
                raise Conflict(_("This answer can no longer be changed."))
        if open_to_change:
            _credit(labeler, assignment, active_seconds)

    answer = NewRevision(trace.pk, content, counts, suggestion_shown=assignment.suggestion_shown)
    recorded = record(labeler.source, assignment.version, answer, member)
    if is_rework:
        Annotation.objects.filter(pk=recorded.annotation_pk).update(counts=counts)
    if is_first or recorded.changed:
        assignment.guidelines_id = labeler.quality.guidelines_id
    assignment.annotation_id = recorded.annotation_pk
    assignment.draft = assignment.draft_saved_at = assignment.expires_at = None
    save(assignment)
    if is_work:
        if is_first and counts:
            sample_for_review(labeler, assignment, is_rework=is_rework)
        settle(rules, [trace])
    elif is_first or recorded.changed:
        grade(rules, labeler, assignment, recorded.revision_pk)
    return Submitted(assignment, labeler, content, late=is_work and not counts)


def _why_barred(labeler: Labeler, member: Membership, assignment: Assignment) -> str:
    if labeler.paused:
        return _("You are paused in this project. %(why)s") % {"why": labeler.paused}
    if assignment.purpose == Purpose.PRACTICE:
        return ""
    failed = labeler.quality.require_test and labeler.qualification == Qualification.FAILED
    return _("You did not pass the qualifying test.") if failed and is_measured(member) else ""


def _refuse_if_barred(labeler: Labeler, member: Membership, assignment: Assignment) -> None:
    if why := _why_barred(labeler, member, assignment):
        raise Conflict(why)


def _finish(labeler: Labeler, assignment: Assignment, active_seconds: float, counts: bool) -> None:
    """Rework takes time, but is no further trace."""
    is_new = assignment.annotation_id is None
    assignment.stage, assignment.finished_at = Stage.SUBMITTED, timezone.now()
    steps = assignment.trace.total_steps if is_new else None
    credit(labeler, assignment, active_seconds, steps, is_vote=is_new and counts)
    if is_new and assignment.purpose not in ONBOARDING:
        labeler.submitted += 1
        count_towards_gold(labeler)
    save(labeler, "submitted", "gold_due", "credited_until")


def _has_seat(trace: Trace, assignment: Assignment) -> bool:
    if assignment.stage in HOLDING:
        # A lower overlap or imported votes may have filled the trace meanwhile.
        return trace.votes < trace.overlap
    return assignment.stage == Stage.EXPIRED and trace.seats > 0


def may_revise(assignment: Assignment) -> bool:
    """Recent work can be reopened, unless a reviewer has ruled on it.

    Work that was sent back is unfinished again, and so can be changed whatever its age.
    """
    if assignment.annotation_id and assignment.stage in WAITING:
        return True
    finished = assignment.finished_at
    if finished is None or timezone.now() - finished > REVISION_WINDOW:
        return False
    if (
        assignment.purpose in ONBOARDING
        or assignment.reviews.filter(decision=Decision.ACCEPTED).exists()
    ):
        return False
    decided = Annotation.objects.filter(
        trace_id=assignment.trace_id, kind=Kind.ADJUDICATION, counts=True
    )
    if assignment.purpose == Purpose.GOLD:  # an earlier decision is its hidden answer
        decided = decided.filter(current__created_at__gt=finished)
    return not decided.exists()


def skip_or_flag(
    rules: Rules,
    member: Membership,
    pk: int,
    reason: str,
    *,
    flag: bool = False,
    active_seconds: float = 0,
) -> Assignment:
    """Skip a trace, or flag it as broken, which takes it out of the queue until a lead decides."""
    labeler, trace, assignment = _lock(rules, member, pk)
    if assignment.stage == Stage.SUBMITTED:
        raise Conflict(_("You have already submitted this trace."))
    if flag and not reason.strip():
        raise Invalid({"reason": _("Say what is wrong with the trace.")})
    if flag and assignment.stage == Stage.RELEASED:
        raise Conflict(_("A lead took this trace back."))
    if assignment.stage in (*PASSED, Stage.RELEASED):
        return assignment
    assignment.stage = Stage.FLAGGED if flag else Stage.SKIPPED
    assignment.reason, assignment.finished_at, assignment.expires_at = reason, timezone.now(), None
    _credit(labeler, assignment, active_seconds)
    save(assignment)
    # Or one person could empty everybody's test. Leads see these flags on the Quality tab.
    if flag and assignment.purpose not in ONBOARDING:
        trace.flag = printable(reason)
        if trace.purpose != Purpose.WORK:
            regrade(rules, trace)
    settle(rules, [trace])
    return assignment


def take_back(rules: Rules, member: Membership, pk: int) -> Assignment:
    """Undo a skip or a flag, if the trace still has a seat and their cap has room."""
    labeler, trace, assignment = _lock(rules, member, pk)
    if assignment.stage not in PASSED:
        return assignment
    _refuse_if_barred(labeler, member, assignment)
    if assignment.annotation_id is None and assignment.purpose not in ONBOARDING:
        begun = assignments_of(member.pk, rules.project_id).filter(
            stage__in=(Stage.LEASED, Stage.EXPIRED), annotation=None
        )
        if is_capped(rules, labeler, begun.exclude(purpose__in=ONBOARDING).count()):
            raise Conflict(_("This trace would take you past your cap in this project."))
    own_flag = assignment.stage == Stage.FLAGGED
    assignment.stage, assignment.reason, assignment.finished_at = Stage.EXPIRED, "", None
    save(assignment)
    others = trace.assignments.filter(stage=Stage.FLAGGED)
    if trace.flag == SKIPPED_BY_EVERYONE or (own_flag and not others.exists()):
        trace.flag = ""
        if trace.purpose != Purpose.WORK:
            regrade(rules, trace)
    settle(rules, [trace])
    if not renew(rules, trace, assignment):
        raise Conflict(_("Someone else has taken this trace."))
    save(assignment)
    return assignment
