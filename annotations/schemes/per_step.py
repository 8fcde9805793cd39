"""`process_reward` in per-step mode: every step gets a label of its own."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, cast

from pydantic import Field, field_validator

from annotations.schemes.base import (
    Answer,
    FormerName,
    Name,
    Note,
    Settings,
    Wording,
    distinct,
    one_of,
    sign,
)
from annotations.schemes.errors import AnswerError
from annotations.schemes.steps import Label, StepScheme, no_such_step, step_index
from annotations.schemes.stored import StepDetail, StoredPerStep
from traceformats.trace import Labels, Trace

Details = dict[int, StepDetail]

_DEFAULT_SCORES = {"correct": 1, "neutral": 0, "incorrect": -1}


class Categories(Settings):
    enabled: bool = True
    categories: list[Name] = Field([], max_length=200)
    renamed_from: dict[Name, FormerName] = {}  # by category

    @field_validator("categories")
    @classmethod
    def _distinct(cls, categories: list[str]) -> list[str]:
        distinct(categories)
        return categories


class PerStepSettings(Settings):
    labels: list[Label] = Field([], min_length=2, max_length=30)
    error_categories: Categories = Categories()
    error_propagation: bool = False
    require_all_steps: bool = True
    allow_notes: bool = True
    show_running_score: bool = False

    @field_validator("labels")
    @classmethod
    def _distinct(cls, labels: list[Label]) -> list[Label]:
        distinct(label.value for label in labels)
        return labels


class RewardLabels(Settings):
    correct: Wording = ""
    neutral: Wording = ""
    incorrect: Wording = ""


class Detail(Answer):
    label: str | None = None
    error_category: str | None = None
    notes: Note | None = None
    caused_by: int | None = None


class PerStepAnswer(Answer):
    step_details: dict[str, Detail] = {}
    mode: Any = None
    total_steps: Any = None
    labels: Any = None
    cumulative_score: Any = None


def stored_shape(details: Details, scores: list[float | None]) -> StoredPerStep:
    return {
        "mode": "per_step",
        "total_steps": len(scores),
        "labels": scores,
        # Rounded, so that three steps of 0.1 make 0.3.
        "cumulative_score": round(math.fsum(s for s in scores if s is not None), 9),
        "step_details": {str(index): details[index] for index in sorted(details)},
    }


class PerStep(StepScheme):
    answer_key = "step_details"

    per_step: PerStepSettings = PerStepSettings()
    allow_neutral: bool = False
    reward_labels: RewardLabels = RewardLabels()

    @property
    def labels(self) -> list[Label]:
        return self.per_step.labels or [
            Label.model_validate(
                {"value": value, "score": score, "display": getattr(self.reward_labels, value)}
            )
            for value, score in _DEFAULT_SCORES.items()
            if score or self.allow_neutral
        ]

    @cached_property
    def categories(self) -> list[str]:
        block = self.per_step.error_categories
        return block.categories if block.enabled else []

    def ignored(self) -> Iterator[str]:
        yield from super().ignored()
        if self.per_step.labels:
            yield from sorted({"allow_neutral", "reward_labels"} & self.model_fields_set)

    def derive(self, answer: Any, trace: Trace, *, partial: bool) -> StoredPerStep | None:
        if answer is None and partial:
            return None
        given = PerStepAnswer.model_validate({} if answer is None else answer)
        if given.labels is not None and "step_details" not in given.model_fields_set:
            raise AnswerError({"step_details": "Give each step's label here, not in `labels`."})
        total = len(trace.steps)
        details: Details = {}
        errors = {}
        for key, detail in given.step_details.items():
            index = step_index(key, total)
            if index is None:
                errors[f"step_details.{key}"] = no_such_step(total)
                continue
            for field, message in self._faults(detail, partial):
                errors[f"step_details.{key}.{field}"] = message
            kept = {k: v for k, v in detail.model_dump().items() if v not in (None, "")}
            details[index] = cast(StepDetail, {"label": None} | kept)
        if errors:
            raise AnswerError(errors)
        self._propagate(details, total, fill_gaps=not partial)
        details = {i: detail for i, detail in details.items() if any(detail.values())}
        if self.per_step.require_all_steps and not partial:
            unrated = [i for i in range(total) if not details.get(i, {}).get("label")]
            if unrated:
                raise AnswerError({f"step_details.{i}": "Label this step." for i in unrated})
        return self._store(details, total)

    def _faults(self, detail: Detail, partial: bool) -> Iterator[tuple[str, str]]:
        label = self.by_value.get(detail.label or "")
        if detail.label is not None and label is None:
            yield "label", one_of(self.by_value)
        elif detail.error_category:
            if not (self.categories and label and label.takes_category):
                yield "error_category", "This label takes no error category."
            elif detail.error_category not in self.categories:
                yield "error_category", one_of(self.categories)
        if detail.notes and not (self.per_step.allow_notes or partial):
            yield "notes", "This project takes no notes."

    def _propagate(self, details: Details, total: int, *, fill_gaps: bool) -> None:
        """Gives the steps after an error its label, up to the person's next own label.

        Without `fill_gaps`, only steps that came as filled are: a model's silence is no label.
        """
        cause = None
        for index in range(total):
            detail = details.setdefault(index, {"label": None})
            was_filled = detail.pop("caused_by", None) is not None
            if not self.per_step.error_propagation:
                continue
            if (value := detail["label"]) and not was_filled:
                cause = index if self.by_value[value].polarity < 0 else None
            elif cause is not None and (was_filled or fill_gaps):
                detail.update({"label": details[cause]["label"], "caused_by": cause})
            else:
                detail["label"] = None
                detail.pop("error_category", None)

    def _store(self, details: Details, total: int) -> StoredPerStep:
        values = (details.get(index, {}).get("label") for index in range(total))
        return stored_shape(details, [self.by_value[v].score if v else None for v in values])

    def nearest(self, score: float) -> Label | None:
        """The label of the same polarity with the closest score, if there is one."""
        labels, polarity = self.by_value.values(), sign(score)
        exact = [label for label in labels if label.score == score]
        if exact and exact[0].polarity == polarity:
            return exact[0]
        alike = [label for label in labels if label.polarity == polarity]
        return min(alike or exact, key=lambda label: abs(label.score - score), default=None)

    def from_labels(self, labels: Labels, trace: Trace) -> StoredPerStep | None:
        details: Details = {}
        for index in range(len(trace.steps)):
            label = self.nearest(labels.scores[index]) if index in labels.scores else None
            if label:
                details[index] = {"label": label.value}
            if note := labels.notes.get(index):
                details.setdefault(index, {"label": None})["notes"] = note
        return self._store(details, len(trace.steps))

    def describe(self) -> dict[str, Any]:
        switches = {"error_propagation", "require_all_steps", "allow_notes", "show_running_score"}
        settings = self.per_step.model_dump(include=switches)
        return super().describe() | settings | {"categories": self.categories}
