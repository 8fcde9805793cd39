"""A project's schemes, taken together."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from annotations.schemes.base import Scheme, sign
from annotations.schemes.errors import AnswerError, within
from annotations.schemes.first_error import FirstError
from annotations.schemes.outcome import Outcome
from annotations.schemes.steps import Label, StepScheme
from annotations.schemes.stored import (
    Stored,
    StoredAnswer,
    StoredEdit,
    StoredSteps,
    details_in,
    edits_in,
)
from annotations.schemes.trajectory_edit import TrajectoryEdit
from traceformats.trace import Labels, Trace

READ_DEFAULTS = {
    "steps_key": "steps",
    "step_text_key": "action",
    "final_answer_key": "final_answer",
}
_FIRST_ERROR = FirstError(annotation_type="process_reward", name="process_reward")


@dataclass(frozen=True)
class Verdict:
    """An annotation in the terms that figures and exports use. The lists go by step."""

    values: list[str | None]
    scores: list[float | None]
    polarities: list[int | None]
    first_error: int | None
    outcome: str | None
    # One entry for each step that has an error category.
    categories: list[str]
    has_edits: bool


@dataclass(frozen=True)
class Config:
    schemes: list[Scheme]
    ignored: list[str]
    # By scheme name and value, removed labels included. Only `History.config` has these.
    step_labels: dict[str, dict[str, Label]] = field(default_factory=dict)

    @cached_property
    def step_scheme(self) -> StepScheme | None:
        return next((s for s in self.schemes if isinstance(s, StepScheme)), None)

    @cached_property
    def edit_scheme(self) -> TrajectoryEdit | None:
        return next((s for s in self.schemes if isinstance(s, TrajectoryEdit)), None)

    @cached_property
    def outcome_scheme(self) -> Outcome | None:
        return next((s for s in self.schemes if isinstance(s, Outcome)), None)

    @property
    def read_options(self) -> dict[str, str]:
        """The plain format's keys that this project names differently."""
        return {
            key: getattr(scheme, key)
            for scheme in reversed(self.schemes)
            for key, default in READ_DEFAULTS.items()
            if key in type(scheme).model_fields and getattr(scheme, key) != default
        }

    def derive(self, answers: Any, trace: Trace, *, partial: bool = False) -> StoredAnswer:
        """The stored shapes of what a person decided, by scheme name. Raises `AnswerError`.

        With `partial`, required steps and questions may be missing, and gaps stay gaps.
        """
        if not isinstance(answers, dict):
            raise AnswerError({"annotations": "Give each answer under its scheme's name."})
        names = [scheme.name for scheme in self.schemes]
        unknown = f"No such scheme. This project has: {', '.join(names)}."
        errors = {str(name): unknown for name in answers if name not in names}
        stored: StoredAnswer = {}
        for scheme in self.schemes:
            try:
                shape = scheme.derive(answers.get(scheme.name), trace, partial=partial)
            except (AnswerError, ValidationError) as error:
                errors |= within(scheme.name, error)
            else:
                if shape is not None:
                    stored[scheme.name] = shape
        if errors:
            raise AnswerError(errors)
        return stored

    def warnings(self, stored: StoredAnswer, trace: Trace) -> dict[str, str]:
        """Edited calls that depart from the trace's tool definitions, by field path."""
        return {
            f"{scheme.name}.{place}": message
            for scheme in self.schemes
            if scheme.name in stored
            for place, message in scheme.warnings(stored[scheme.name], trace).items()
        }

    def from_labels(self, labels: Labels, trace: Trace) -> StoredAnswer:
        """The stored shapes of labels that came in a file."""
        schemes = (s for s in (self.step_scheme, self.outcome_scheme) if s)
        shapes = {scheme.name: scheme.from_labels(labels, trace) for scheme in schemes}
        return {name: shape for name, shape in shapes.items() if shape is not None}

    def answer_to(self, scheme: Scheme | None, stored: StoredAnswer) -> Stored | None:
        """A scheme's part of an answer. Step labels and edits are found under any name.

        That is for answers whose version is unknown. Read a stored one with `rules.read` first.
        """
        if scheme is None:
            return None
        mark = "mode" if isinstance(scheme, StepScheme) else scheme.answer_key
        if mark in stored.get(scheme.name, {}):
            return stored[scheme.name]
        if scheme is not self.step_scheme and scheme is not self.edit_scheme:
            return None
        names = {other.name for other in self.schemes}
        return next((s for name, s in stored.items() if name not in names and mark in s), None)

    def steps(self, stored: StoredAnswer) -> StoredSteps | None:
        """The step labels that figures and training exports use."""
        part = self.answer_to(self.step_scheme, stored)
        return part if part and "mode" in part else None

    def labels_for(self, scheme: StepScheme, part: StoredSteps) -> dict[str, Label]:
        """The labels that an answer's values stand for. It may be of the scheme's other mode."""
        if part["mode"] == "per_step":
            return self.step_labels.get(scheme.name, scheme.by_value)
        return (scheme if scheme.mode == "first_error" else _FIRST_ERROR).by_value

    def edits(self, stored: StoredAnswer) -> list[StoredEdit]:
        """The stored edits of an annotation."""
        return list(edits_in(self.answer_to(self.edit_scheme, stored)))

    def verdict(self, stored: StoredAnswer) -> Verdict:
        """The lists are empty where the annotation has no step labels at all."""
        values: list[str | None] = []
        scores: list[float | None] = []
        polarities: list[int | None] = []
        if (steps := self.steps(stored)) and self.step_scheme:
            values, labels = (
                self.step_scheme.values(steps),
                self.labels_for(self.step_scheme, steps),
            )
            scores = [None if score is None else float(score) for score in steps["labels"]]
            for value, score in zip(values, scores, strict=True):
                label = labels.get(value or "")
                if label and label.score == score:
                    polarities.append(label.polarity)
                else:
                    polarities.append(None if score is None else sign(score))
        details, outcome = details_in(steps).values(), self.answer_to(self.outcome_scheme, stored)
        return Verdict(
            values=values,
            scores=scores,
            polarities=polarities,
            first_error=polarities.index(-1) if -1 in polarities else None,
            outcome=outcome["label"] if outcome and "label" in outcome else None,
            categories=[d["error_category"] for d in details if "error_category" in d],
            has_edits=bool(self.edits(stored)),
        )

    @cached_property
    def description(self) -> list[dict[str, Any]]:
        """What the browser needs to draw every scheme's controls."""
        return [scheme.describe() for scheme in self.schemes]
