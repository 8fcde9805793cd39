"""Every way in which an assignment or a review may move on. Nothing else sets a stage."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotations.models import Assignment, Decision, Review, Stage
from annotations.models.queue import HOLDING, PASSED, WAITING
from tenants.errors import Conflict


@dataclass(frozen=True)
class Move:
    sources: tuple[Stage, ...]
    target: Stage


ASSIGN = Move((Stage.EXPIRED, Stage.RELEASED, *PASSED), Stage.ASSIGNED)
LEASE = Move((Stage.ASSIGNED, Stage.LEASED, Stage.ANSWERED, Stage.EXPIRED), Stage.LEASED)
# The lease ran out, or its holder stopped working. They may take the trace again.
GIVE_UP = Move(HOLDING, Stage.EXPIRED)
RELEASE = Move(WAITING, Stage.RELEASED)
SUBMIT = Move((*WAITING, Stage.RELEASED), Stage.SUBMITTED)
SKIP = Move(WAITING, Stage.SKIPPED)
FLAG = Move(WAITING, Stage.FLAGGED)
UNDO_SKIP = Move(PASSED, Stage.EXPIRED)
SEND_BACK = Move((Stage.SUBMITTED,), Stage.RETURNED)
PARK = Move(WAITING, Stage.PARKED)
UNPARK = Move((Stage.PARKED,), Stage.ANSWERED)
UNPARK_REWORK = Move((Stage.PARKED,), Stage.RETURNED)
# An answer that is no vote, while the trace wants one: its labeler may take the trace again.
REOPEN = Move((Stage.SUBMITTED,), Stage.EXPIRED)

REVIEW_MOVES = {Decision.PENDING: (Decision.ACCEPTED, Decision.CORRECTED, Decision.SENT_BACK)}

_PASSED = gettext_lazy("You skipped or flagged this trace. Undo that first to label it.")
_REFUSALS: dict[str, Any] = {
    Stage.SUBMITTED: gettext_lazy("You have already submitted this trace."),
    Stage.SKIPPED: _PASSED,
    Stage.FLAGGED: _PASSED,
    Stage.RELEASED: gettext_lazy("A lead took this trace back."),
}


def check(assignment: Assignment, move: Move) -> None:
    if assignment.stage not in move.sources:
        otherwise = _("This trace has changed. Load the page again.")
        raise Conflict(str(_REFUSALS.get(assignment.stage, otherwise)))


def _columns(move: Move) -> dict[str, Any]:
    """Only a leased assignment expires, and only a finished one has a time of finishing."""
    is_finished = move.target in (Stage.SUBMITTED, *PASSED)
    return {
        "stage": move.target,
        "expires_at": None,
        "finished_at": timezone.now() if is_finished else None,
    }


def apply(assignment: Assignment, move: Move) -> None:
    """The caller holds the trace's lock, and saves the assignment."""
    check(assignment, move)
    for name, value in _columns(move).items():
        setattr(assignment, name, value)


def apply_to_all(assignments: QuerySet[Assignment], move: Move, **more: Any) -> int:
    """Move those that may make the move. The caller holds their traces' locks."""
    return assignments.filter(stage__in=move.sources).update(**_columns(move), **more)


def decide(review: Review, decision: Decision) -> None:
    """The caller holds the trace's lock, and saves the review."""
    if decision not in REVIEW_MOVES.get(Decision(review.decision), ()):
        raise Conflict(_("This work has been reviewed already."))
    review.decision, review.decided_at = decision, timezone.now()
