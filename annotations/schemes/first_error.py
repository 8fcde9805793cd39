"""`process_reward` in first-error mode: pick the first step that goes wrong."""

from typing import Any

from annotations.schemes.base import Answer, Color, Note, Settings, Wording
from annotations.schemes.errors import AnswerError
from annotations.schemes.steps import Label, StepScheme, no_such_step, step_index
from annotations.schemes.stored import StoredFirstError
from traceformats.trace import Labels, Trace


class Texts(Settings):
    correct: Wording = "+1"
    first_error: Wording = "-1 (first error)"
    downstream: Wording = "-1 (downstream)"
    all_correct: Wording = "+1 (all correct)"


class FirstErrorSettings(Settings):
    correct_color: Color = "#22c55e"
    error_color: Color = "#ef4444"
    downstream_color: Color = "#f97316"
    unmarked_color: Color = "#6b7280"
    require_confirmation: bool = True
    allow_no_error: bool = True
    show_step_content: bool = True
    labels: Texts = Texts()


class Remark(Answer):
    notes: Note = ""


class FirstErrorAnswer(Answer):
    first_error_step: int | None = None
    # Where a model's reasons are kept.
    step_details: dict[str, Remark] = {}
    mode: Any = None
    total_steps: Any = None
    labels: Any = None


def stored_shape(first_error: int | None, total: int, notes: dict[int, str]) -> StoredFirstError:
    correct = total if first_error is None else first_error
    stored: StoredFirstError = {
        "mode": "first_error",
        "first_error_step": first_error,
        "total_steps": total,
        "labels": [1] * correct + [-1] * (total - correct),
    }
    if noted := [i for i in sorted(notes) if notes[i] and 0 <= i < total]:
        stored["step_details"] = {str(i): {"notes": notes[i]} for i in noted}
    return stored


class FirstError(StepScheme):
    answer_key = "first_error_step"

    first_error: FirstErrorSettings = FirstErrorSettings()

    @property
    def labels(self) -> list[Label]:
        colors = self.first_error
        return [
            Label.model_validate({"value": "correct", "score": 1, "color": colors.correct_color}),
            Label.model_validate({"value": "incorrect", "score": -1, "color": colors.error_color}),
        ]

    def derive(self, answer: Any, trace: Trace, *, partial: bool) -> StoredFirstError | None:
        given = FirstErrorAnswer.model_validate({} if answer is None else answer)
        first, total = given.first_error_step, len(trace.steps)
        # Null says "no error", so only a missing key says "not labeled".
        if "first_error_step" not in given.model_fields_set:
            if partial:
                return None
            raise AnswerError({"first_error_step": "Pick the first error, or null for none."})
        if first is None and not (self.first_error.allow_no_error or partial):
            raise AnswerError({"first_error_step": "This project needs a step to be picked."})
        if first is not None and not 0 <= first < total:
            raise AnswerError({"first_error_step": no_such_step(total)})
        notes = {}
        for key, remark in given.step_details.items():
            index = step_index(key, total)
            if index is None:
                raise AnswerError({f"step_details.{key}": no_such_step(total)})
            notes[index] = remark.notes
        return stored_shape(first, total, notes)

    def from_labels(self, labels: Labels, trace: Trace) -> StoredFirstError | None:
        total = len(trace.steps)
        first = next((i for i in range(total) if labels.scores.get(i, 0) < 0), None)
        if first is None and any(i not in labels.scores for i in range(total)):
            return None  # An unlabeled step may hold the error.
        return stored_shape(first, total, labels.notes)

    def describe(self) -> dict[str, Any]:
        settings = self.first_error
        known = set(FirstErrorSettings.model_fields) - {"labels"}
        texts = settings.labels.model_dump(include=set(Texts.model_fields))
        return super().describe() | settings.model_dump(include=known) | {"texts": texts}
