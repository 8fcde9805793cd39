"""A review as its labeler reads it, on the steps that it is about."""

from typing import Any

from django.utils.translation import gettext as _

from annotations.display.comparison import Cell, places
from annotations.display.opinions import Opinion
from annotations.display.text import reveal
from annotations.models import Annotation, Review, Rules


def client_feedback(step_comments: dict[str, str]) -> dict[str, dict[str, Any]]:
    by = _("Client:")
    return {key: {"comment": reveal(text), "by": by} for key, text in step_comments.items()}


def step_feedback(rules: Rules, review: Review, total_steps: int) -> dict[str, dict[str, Any]]:
    """By step index: the reviewer's `comment`, and as `change` what they put instead."""
    if review.from_client:
        return client_feedback(review.step_comments)
    steps = {key: {"comment": reveal(text)} for key, text in review.step_comments.items()}
    if not (review.revision and review.correction):
        return steps
    pair = [
        Opinion(Annotation(current=revision), "", is_final=False, is_void=False, rules=rules)
        for revision in (review.revision, review.correction)
    ]
    for place in places(rules.config, pair, total_steps):
        if place.differs and place.step is not None:
            steps.setdefault(str(place.step), {})["change"] = _change(*place.cells)
    return steps


def _change(mine: Cell, theirs: Cell) -> str:
    changes = []
    if any(remark.get("is_first_error") for remark in theirs.remarks):
        changes.append(_("The reviewer chose this step as the first error."))
    elif any(remark.get("is_first_error") for remark in mine.remarks):
        changes.append(_("The reviewer did not choose this step as the first error."))
    elif mine.labels != theirs.labels:
        label = ", ".join(label.display for label in theirs.labels) or _("none")
        changes.append(_("The reviewer's label: %(label)s") % {"label": label})
    if mine.edits != theirs.edits:
        changes.append(_("The reviewer edited this step differently."))
    return " ".join(changes)
