"""What the page says about the state of someone's work. None of it depends on gold."""

from typing import Any

from django.utils.translation import gettext as _

from annotations.models import Assignment, Labeler, Stage
from annotations.work.assignments import WorkState, state_of
from annotations.work.eligibility import labeler_in, why_barred


def status_of(assignment: Assignment, labeler: Labeler | None = None) -> dict[str, Any]:
    """`warning` stays in view for as long as the work does not count."""
    state = state_of(assignment, labeler)
    return {
        "state": state,
        "title": _title(assignment, state),
        "warning": _warning(assignment, state),
        "edition": assignment.edition,
    }


def _title(assignment: Assignment, state: WorkState) -> str:
    if state == WorkState.OPEN and assignment.stage in (Stage.PARKED, Stage.ANSWERED):
        return assignment.get_stage_display()
    if state == WorkState.OPEN:
        return _("Sent back to you") if assignment.stage == Stage.RETURNED else _("Not submitted")
    return {
        WorkState.LOST: _("Will not count"),
        WorkState.BARRED: _("Cannot be submitted"),
        WorkState.SUBMITTED: _("Submitted"),
        WorkState.LATE: _("Does not count"),
        WorkState.VOIDED: _("Does not count"),
        WorkState.SKIPPED: _("Skipped"),
        WorkState.FLAGGED: _("Flagged"),
    }[state]


def _warning(assignment: Assignment, state: WorkState) -> str:
    match state:
        case WorkState.LOST if assignment.stage == Stage.RELEASED:
            return _("A lead took this trace back. If you submit, your answer will not count.")
        case WorkState.LOST:
            return _("This trace went to someone else. If you submit, your answer will not count.")
        case WorkState.LATE:
            return _("Your answer was saved but does not count: the trace no longer needed it.")
        case WorkState.VOIDED:
            return _("A lead has voided this answer, so it no longer counts.")
        case WorkState.BARRED:
            labeler = labeler_in(assignment.project_id, assignment.member_id)
            why = why_barred(assignment.member, labeler, assignment.purpose)
            return _("%(why)s Your draft is kept, but you cannot submit it now.") % {"why": why}
        case WorkState.SKIPPED:
            return _("You skipped this trace.")
        case WorkState.FLAGGED:
            return _("You flagged this trace as broken.")
    return ""
