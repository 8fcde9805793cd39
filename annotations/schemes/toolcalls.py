"""Checks of edited tool calls."""

import json
from collections.abc import Iterator
from typing import Any

from traceformats.steptext import parse_calls
from traceformats.trace import Call, Trace

_JSON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}
_MAX_DEPTH = 8


def free_form_tools(trace: Trace) -> frozenset[str]:
    """A tool that took a script or a patch may do so again; broken JSON has to be mended."""
    return frozenset(
        call.name
        for step in trace.steps
        for call in step.calls
        if call.arguments.strip() and not call.arguments.lstrip().startswith("{")
    )


def read_calls(text: str, trace: Trace, free_form: frozenset[str] | None = None) -> list[Call]:
    """The calls in an edited action. Raises ValueError with a message for the labeler.

    For several edits of one trace, pass its `free_form_tools`, which reads every step.
    """
    calls = parse_calls(text, free_form_tools(trace) if free_form is None else free_form)
    if not calls:
        raise ValueError("Keep at least one call, or reset the step.")
    return calls


def mismatches(calls: list[Call], trace: Trace) -> Iterator[str]:
    """Where the calls depart from the trace's tool definitions."""
    functions = [tool.get("function") for tool in trace.tools]
    schemas = {str(f.get("name")): f.get("parameters") for f in functions if isinstance(f, dict)}
    if not schemas:
        return
    for call in calls:
        if call.name not in schemas:
            yield f"The trace defines no tool named {call.name}."
            continue
        try:
            arguments = json.loads(call.arguments.strip() or "{}")
        except (ValueError, RecursionError):
            continue
        yield from _check(arguments, schemas[call.name], call.name, 0)


def _check(value: Any, schema: Any, place: str, depth: int) -> Iterator[str]:
    # A full validator would follow `$ref` addresses and run `pattern`s out of an untrusted trace.
    if not isinstance(schema, dict) or depth > _MAX_DEPTH:
        return
    declared = schema.get("type")
    names = [str(name) for name in (declared if isinstance(declared, list) else [declared])]
    if names and all(name in _JSON_TYPES for name in names):
        whole = isinstance(value, float) and value.is_integer() and "integer" in names
        if not whole and not any(type(value) in _JSON_TYPES[name] for name in names):
            yield f"{place} should be of type {' or '.join(names)}."
            return
    if isinstance(allowed := schema.get("enum"), list) and value not in allowed:
        yield f"{place} should be one of: {', '.join(map(str, allowed))}."
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _check(item, schema.get("items"), f"{place}[{index}]", depth + 1)
    if isinstance(value, dict):
        if isinstance(required := schema.get("required"), list):
            yield from (f"{place} needs “{key}”." for key in required if str(key) not in value)
        if isinstance(known := schema.get("properties"), dict):
            for key, item in value.items():
                if key in known:
                    yield from _check(item, known[key], f"{place}.{key}", depth + 1)
                elif schema.get("additionalProperties") in (None, False):
                    yield f"{place} has no argument “{key}”."
