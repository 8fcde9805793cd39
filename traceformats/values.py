"""Tolerant access to JSON of unknown shape: a value of the wrong type reads as empty."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

from traceformats.jsonstream import Decoder
from traceformats.limits import BadRecord, Limits
from traceformats.steptext import as_text

Json = dict[str, Any]
_LIMITS = Limits()

# Fields that give away how good a run was. They would sway a labeler, so they are never metadata.
VERDICT_KEYS = frozenset({
    "answer", "eval_report", "evaluation", "test_result", "test_patch",
    "correct", "correct_answer", "expected_answer", "expected_output", "explanations",
    "final_answer_correct", "final_label", "first_error_step", "gold", "gold_answer",
    "gold_label", "gold_patch", "golden_answers", "ground_truth", "is_correct", "label",
    "labels", "mistake_index", "rating", "reference_answer", "resolved", "reward",
    "reward_info", "rewards", "score", "scores", "step_labels", "step_rewards", "success",
    "target",
})  # fmt: skip


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    """The list itself, nothing for null, and any other value as a list of one."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def mappings(value: Any) -> list[Json]:
    if isinstance(value, list):
        return [item for item in value if isinstance(item, dict)]
    return [value] if isinstance(value, dict) else []


def dig(value: Any, *path: str) -> Any:
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def first(record: Json, *keys: str) -> Any:
    """The first of these fields that holds something."""
    for key in keys:
        value = record.get(key)
        if value is not None and value != "":
            return value
    return None


def text(record: Json, *keys: str) -> str:
    """The same as text. Spelled out, since readers spend much of their time here."""
    for key in keys:
        value = record.get(key)
        if value is not None and value != "":
            return value if type(value) is str else as_text(value)
    return ""


def number(value: Any) -> float | None:
    usable = isinstance(value, int | float) and abs(value) < 1e300
    return float(value) if usable else None


def unpacked(value: Any) -> Any:
    """The object or list that a string holds as JSON; any other value as it is."""
    if not isinstance(value, str) or not (inner := value.strip()).startswith(("{", "[")):
        return value
    if inner.count("{") + inner.count("[") < _LIMITS.nesting:
        with suppress(ValueError):  # strict JSON that cannot be too deep takes the quick way
            return msgspec.json.decode(inner)
    try:
        decoded, end, _ = Decoder(_LIMITS).decode(inner)
    except (json.JSONDecodeError, BadRecord):
        return value
    return decoded if end == len(inner) else value


def without(record: Json, keys: Iterable[str]) -> Json:
    rest = dict(record)
    for key in keys:
        rest.pop(key, None)
    return rest


def split_verdicts(fields: Json) -> tuple[Json, Json]:
    """The fields that a labeler may see, and those that they may not, at any depth of objects."""
    shown: Json = {}
    hidden: Json = {}
    for key, value in fields.items():
        if key == "api_key":  # logs of requests can hold one
            continue
        if key in VERDICT_KEYS:
            hidden[key] = value
        elif isinstance(value, dict) and value:
            inner, secret = split_verdicts(value)
            if inner:
                shown[key] = inner
            if secret:
                hidden[key] = secret
        else:
            shown[key] = value
    return shown, hidden
