"""Reading a person's assignments, and what their work on one is worth now."""

from datetime import datetime, timedelta
from enum import StrEnum

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from annotations.models import Annotation, Assignment, Decision, Kind, Labeler, Purpose, Stage
from annotations.models.queue import HOLDING, ONBOARDING, PASSED, WAITING
from annotations.work.eligibility import labeler_in, why_barred
from tenants.models import Membership, Project

REVISION_WINDOW = timedelta(hours=24)


def assignments_of(member: Membership | int, project: Project | int) -> QuerySet[Assignment]:
    """Those that the queue has served. Earlier, they would bypass its test, cap and gold."""
    return Assignment.objects.filter(project=project, member=member, last_active_at__isnull=False)


def get_assignment(member: Membership, project: Project, pk: int) -> Assignment:
    related = ("trace__body", "version", "annotation__current")
    return get_object_or_404(assignments_of(member, project).select_related(*related), pk=pk)


class WorkState(StrEnum):
    """Gold reads as work that counts, or it would stand out."""

    OPEN = "open"  # an answer would count
    LOST = "lost"  # it went to someone else or was taken back: an answer would not count
    BARRED = "barred"  # they may not work now; `eligibility.why_barred` says why
    SUBMITTED = "submitted"
    LATE = "late"  # submitted, and does not count
    VOIDED = "voided"  # submitted, and a lead has voided it
    SKIPPED = "skipped"
    FLAGGED = "flagged"


def has_seat(assignment: Assignment) -> bool:
    """Whether an answer to this work would become a vote."""
    trace = assignment.trace
    if assignment.stage in HOLDING:
        # A lower overlap or imported votes may have filled the trace meanwhile.
        return trace.votes < trace.overlap
    return assignment.stage == Stage.EXPIRED and trace.seats > 0


def is_voided(assignment: Assignment) -> bool:
    return bool(assignment.annotation and assignment.annotation.voiding_id)


def state_of(assignment: Assignment, labeler: Labeler | None = None) -> WorkState:
    """Passing `labeler` saves a query."""
    is_work = assignment.purpose == Purpose.WORK
    if assignment.stage in PASSED:
        return WorkState(assignment.stage)
    if assignment.stage == Stage.SUBMITTED:
        if is_voided(assignment):
            return WorkState.VOIDED
        is_late = is_work and not (assignment.annotation and assignment.annotation.counts)
        return WorkState.LATE if is_late else WorkState.SUBMITTED
    labeler = labeler or labeler_in(assignment.project_id, assignment.member_id)
    if why_barred(assignment.member, labeler, assignment.purpose):
        return WorkState.BARRED
    is_lost = assignment.stage == Stage.RELEASED or (is_work and not has_seat(assignment))
    return WorkState.LOST if is_lost else WorkState.OPEN


def is_decided(trace_pk: int, after: datetime | None = None) -> bool:
    decided = Annotation.objects.filter(trace_id=trace_pk, kind=Kind.ADJUDICATION, counts=True)
    return (decided.filter(current__created_at__gt=after) if after else decided).exists()


def may_revise(assignment: Assignment) -> bool:
    """Recent work can be reopened, unless a reviewer has ruled on it or a lead has voided it.

    Work that was sent back is unfinished again, and so can be changed whatever its age.
    """
    if assignment.annotation_id and assignment.stage in WAITING:
        return True
    finished = assignment.finished_at
    if finished is None or timezone.now() - finished > REVISION_WINDOW:
        return False
    reviewed = assignment.reviews.filter(decision__in=(Decision.ACCEPTED, Decision.CORRECTED))
    if assignment.purpose in ONBOARDING or is_voided(assignment) or reviewed.exists():
        return False
    # An earlier decision on gold is its hidden answer.
    return not is_decided(
        assignment.trace_id, finished if assignment.purpose == Purpose.GOLD else None
    )
