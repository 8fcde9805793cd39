"""Span attributes of no convention, told by how their names end."""

import re
from collections.abc import Callable
from functools import lru_cache
from operator import itemgetter
from typing import Any, Literal

from traceformats.dialects.attributes import decoded
from traceformats.values import Json, mappings, unpacked

Part = Literal["request", "reply", "arguments", "result", "model", "speech"]

_WHOLE = "text|content|messages?"
_ENDINGS: dict[Part, str] = {
    "request": rf"[.:](inputs?|prompt|(request|input|prompt)[._]({_WHOLE}))",
    "reply": rf"[.:](outputs?|responses?|completion|(response|output|completion)[._]({_WHOLE}))",
    "arguments": r"[.:_](inputs?|arguments|args)",
    "result": r"[.:_](outputs?|result|response)",
    "model": r"[.:_]model(_name)?",
    "speech": rf"[.:_](inputs?|outputs?|prompt|completion|responses?|result|{_WHOLE}|answer"
    r"|question|query|reasoning|thinking|thoughts?|observation|plan|arguments|args)",
}
# Counts, settings, a program's own notes, flattened lists, and what conventions name.
_OTHER = re.compile(
    r"usage|token|cost|count|metadata|expected|template|schema|status|error|exception|\.\d+\."
    r"|^(http|db|url|otel|code|rpc|logfire|langfuse|mlflow|traceloop|gcp|ai|langsmith)\."
    r"|^(gen_ai|llm)\.(input|output)[._]messages$|^gen_ai\.(prompt|completion)$"
)


def _test(ending: str) -> Callable[[str], bool]:
    pattern = re.compile(f"{ending}$")
    return lru_cache(4096)(
        lambda name: bool(pattern.search(f".{name}") and not _OTHER.search(name))
    )


_TESTS = {part: _test(ending) for part, ending in _ENDINGS.items()}
_START = itemgetter(slice(200))  # of a name, so that the caches stay small


def named_like(attributes: Json, part: Part) -> Json:
    return {name: attributes.get(name) for name in filter(_TESTS[part], map(_START, attributes))}


def first_like(attributes: Json, part: Part) -> Any:
    return next((v for v in named_like(attributes, part).values() if v not in (None, "")), None)


def side(attributes: Json, role: str) -> Any:
    """The request, for the role "user", or the reply. A number there is a length."""
    found = map(decoded, named_like(attributes, "request" if role == "user" else "reply").values())
    said = next((v for v in found if v and isinstance(v, str | list | dict)), None)
    if role == "assistant" and (calls := unpacked(attributes.get("gen_ai.response.tool_calls"))):
        return {"role": role, "content": said, "tool_calls": calls} if mappings(calls) else said
    return said


def is_model_call(attributes: Json) -> bool:
    has_sides = side(attributes, "user") and side(attributes, "assistant")
    return bool(has_sides and named_like(attributes, "model"))
