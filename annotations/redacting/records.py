"""Redacting a trace with what came along, and answers. Ids and labels stay as they are."""

from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

from msgspec.structs import replace

from annotations.redacting.redactor import Redactor
from annotations.schemes.textdiff import distances
from traceformats.trace import Exported, Parsed, Trace

T = TypeVar("T")

_FREE_TEXT = ("notes", "text", "reason", "original_text", "edited_text")


def redact_trace(redactor: Redactor, trace: Trace, found: Counter[str] | None = None) -> Trace:
    return replace(redactor.redact(replace(trace, id=""), found), id=trace.id)


def redact_parsed(redactor: Redactor, item: Parsed) -> Counter[str]:
    """In place, and all at once: a password in the trace is also replaced in a note on it."""
    found: Counter[str] = Counter()
    said = [_said_by(one) for one in item.annotations]
    notes = item.reference.notes if item.reference else {}
    parts: list[Any] = [replace(item.trace, id=""), item.warnings, notes, _free_texts(said)]
    trace, item.warnings, notes, texts = redactor.redact(parts, found)
    item.trace = replace(trace, id=item.trace.id)
    if item.reference:
        item.reference.notes = notes
    for one, new in zip(item.annotations, _with_texts(said, texts), strict=True):
        one.annotations, one.current_annotations, one.reason = new.values()
    return found


def _said_by(one: Exported) -> dict[str, Any]:
    return {"given": one.annotations, "current": one.current_annotations, "reason": one.reason}


def redact_answer(redactor: Redactor, answer: T) -> T:
    """Its notes, reasons and edits, whether as it was sent or as it is stored."""
    if not redactor:
        return answer
    texts = _free_texts(answer)
    new = redactor.redact(texts)
    return answer if new is texts else _with_texts(answer, new)


def _free_texts(answer: Any) -> list[str]:
    texts: list[str] = []

    def note(text: str) -> str:
        texts.append(text)
        return text

    _mapped(answer, note)
    return texts


def _with_texts(answer: T, texts: list[str]) -> T:
    coming = iter(texts)
    changed: T = _mapped(answer, lambda _old: next(coming))
    return changed


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [_mapped(inner, change) for inner in value]
    if not isinstance(value, dict):
        return value
    new = {
        key: change(inner)
        if key in _FREE_TEXT and isinstance(inner, str)
        else _mapped(inner, change)
        for key, inner in value.items()
    }
    texts: Any = new.get("original_text"), new.get("edited_text")
    if "edit_distance_chars" in new and new != value and all(isinstance(t, str) for t in texts):
        new["edit_distance_chars"], new["edit_distance_words"] = distances(*texts)
    return new
