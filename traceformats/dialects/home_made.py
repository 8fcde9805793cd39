"""Span attributes of no convention, told by how their names end."""

import re
from functools import lru_cache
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


@lru_cache(maxsize=4096)
def _parts(name: str) -> frozenset[Part]:
    if _OTHER.search(name):
        return frozenset()
    return frozenset(part for part, end in _ENDINGS.items() if re.search(f"{end}$", f".{name}"))


def named_like(attributes: Json, part: Part) -> Json:
    return {name: value for name, value in attributes.items() if part in _parts(name[-200:])}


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
