"""`outcome`: whether the agent achieved its task."""

from typing import Any

from annotations.schemes.base import one_of, sign
from annotations.schemes.questions import Question
from annotations.schemes.steps import COLORS
from annotations.schemes.stored import StoredChoice
from traceformats.trace import Labels, Trace

OUTCOME_SCORES = {"success": 1, "unclear": 0, "failure": -1}
_BY_SCORE = {score: value for value, score in OUTCOME_SCORES.items()}


class Outcome(Question):
    answer_key = "label"

    required: bool = True

    def clean(self, value: Any) -> Any:
        if not isinstance(value, str) or value not in OUTCOME_SCORES:
            raise ValueError(one_of(OUTCOME_SCORES))
        return value

    def from_labels(self, labels: Labels, trace: Trace) -> StoredChoice | None:
        return None if labels.outcome is None else {"label": _BY_SCORE[sign(labels.outcome)]}

    def describe(self) -> dict[str, Any]:
        options = [
            {"value": value, "polarity": score, "color": COLORS[score]}
            for value, score in OUTCOME_SCORES.items()
        ]
        return super().describe() | {"options": options}
