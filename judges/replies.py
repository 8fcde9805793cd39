"""Reading a judge's reply. What is in doubt is unanswered, never a label."""

import json
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from annotations.schemes import OUTCOME_SCORES, Config, StepScheme, first_error, per_step
from annotations.schemes.per_step import PerStep

MAX_REASON, MAX_TEXT = 2000, 20_000


class ReplyStatus(StrEnum):
    ANSWERED = "answered"
    PARTIAL = "partial"
    MALFORMED = "malformed"
    CUT_OFF = "cut_off"
    REFUSED = "refused"
    TOO_LONG = "too_long"
    FAILED = "failed"  # no reply came, so resuming asks again


@dataclass
class Judgement:
    status: ReplyStatus
    detail: str = ""
    text: str = ""
    labels: dict[int, str] = field(default_factory=dict)  # by step, from 0
    reasons: dict[int, str] = field(default_factory=dict)
    outcome: str | None = None
    tokens: int = 0
    fatal: bool = False  # every other trace would fail alike
    categories: dict[int, str] = field(default_factory=dict)
    input_tokens: int = 0  # a part of `tokens`
    estimated_tokens: int = 0  # the part of `tokens` that the endpoint did not report
    code: int | None = None  # the HTTP status of an error
    too_many_steps: bool = False  # for one reply, or for the server's limit on a schema
    windows: int = 1
    shortened: bool = False

    @property
    def is_rejection(self) -> bool:
        """The endpoint works, and would turn this very request down again."""
        turned_down = self.code in range(400, 500) and self.code not in (408, 409, 429)
        return self.status == ReplyStatus.FAILED and turned_down

    @property
    def is_worth_retrying(self) -> bool:
        lasts = self.fatal or self.is_rejection or self.code == 200
        return self.status == ReplyStatus.FAILED and not lasts


def categories_of(scheme: StepScheme) -> list[str]:
    if isinstance(scheme, PerStep) and any(label.takes_category for label in scheme.labels):
        return scheme.categories
    return []


def storable(text: str, limit: int = MAX_TEXT) -> str:
    return text[:limit].encode(errors="replace").decode()


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key appears twice")
    return dict(pairs)


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)


def _answer_in(text: str) -> dict[str, Any]:
    """The one JSON object, which may follow the model's thinking and stand in a code fence."""
    if not text.lstrip().startswith(("{", "`")):
        text = text.split("</think>", 1)[-1]
    if "{" not in text or text.lstrip().startswith("<think>"):
        raise ValueError("it holds no JSON object")
    answer, end = _DECODER.raw_decode(text, text.index("{"))
    if '"steps"' in text[end:]:
        raise ValueError("it holds more than one answer")
    if not isinstance(answer.get("steps"), dict):
        raise ValueError("it has no `steps` object")
    return dict(answer)


def read_reply(text: str, scheme: StepScheme, total: int, first: int = 0) -> Judgement:
    """A reply about the steps from `first` up to `total`."""

    def malformed(why: object) -> Judgement:
        return Judgement(ReplyStatus.MALFORMED, f"The reply cannot be read: {why}.", storable(text))

    try:
        answer = _answer_in(text)
    except (ValueError, RecursionError) as error:
        return malformed(error)
    steps = {str(step + 1): step for step in range(first, total)}
    categories = categories_of(scheme)
    # A model that counts from 0, or invents a step, may have shifted all of its labels.
    if answer["steps"].keys() - steps.keys():
        return malformed(f"it names a step outside {first + 1} to {total}")
    found = Judgement(ReplyStatus.ANSWERED, text=storable(text))
    for number, entry in answer["steps"].items():
        label = entry.get("label") if isinstance(entry, dict) else None
        if isinstance(label, str) and label in scheme.by_value:
            found.labels[steps[number]] = label
            if isinstance(reason := entry.get("reason"), str):
                found.reasons[steps[number]] = storable(reason, MAX_REASON)
            if scheme.by_value[label].takes_category and entry.get("category") in categories:
                found.categories[steps[number]] = entry["category"]
    if not found.labels:
        return malformed("no step has one of the project's labels")
    missing = [step for step in range(first, total) if step not in found.labels]
    if scheme.mode == "first_error":
        error_at = _first_error(found.labels)
        if missing and (error_at is None or missing[0] < error_at):
            return malformed(f"step {missing[0] + 1} has no label, and may hold the first error")
    elif missing:
        found.status = ReplyStatus.PARTIAL
        found.detail = f"{len(missing)} of {total - first} steps got none of the project's labels."
    if isinstance(outcome := answer.get("outcome"), str) and outcome in OUTCOME_SCORES:
        found.outcome = outcome
    return found


def _first_error(labels: dict[int, str]) -> int | None:
    return min((step for step, label in labels.items() if label == "incorrect"), default=None)


def stored_content(
    config: Config, scheme: StepScheme, total: int, found: Judgement
) -> dict[str, Any]:
    """A model's labels as an annotation. No step is filled in from an earlier error."""
    content: dict[str, Any] = {}
    if scheme.mode == "per_step":
        details: per_step.Details = {step: {"label": label} for step, label in found.labels.items()}
        for step, reason in found.reasons.items():
            details[step] |= {"notes": reason} if reason else {}
        for step, category in found.categories.items():
            details[step]["error_category"] = category
        labels = (found.labels.get(step) for step in range(total))
        scores = [scheme.by_value[label].score if label else None for label in labels]
        content[scheme.name] = per_step.stored_shape(details, scores)
    elif found.labels:
        first = _first_error(found.labels)
        content[scheme.name] = first_error.stored_shape(first, total, found.reasons)
    if config.outcome_scheme and found.outcome:
        content[config.outcome_scheme.name] = {"label": found.outcome}
    return content
