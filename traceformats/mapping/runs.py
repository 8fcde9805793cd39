"""Turns a file's records into one record per run, with the named fields at its top."""

from collections.abc import Iterable, Iterator
from typing import Any

from traceformats.jsonstream import Record
from traceformats.limits import BadRecord, Limits
from traceformats.mapping.names import RUN_FIELDS
from traceformats.mapping.options import RUN_KEYS, Mapping
from traceformats.mapping.paths import EVERY, MISSING, key_in, lifted, pick, split_off
from traceformats.mapping.rows import by_run
from traceformats.mapping.steps import lifted_text, with_steps
from traceformats.trace import Problem
from traceformats.values import VERDICT_KEYS, Json, listed, mapping, mappings, unpacked, without

Items = Iterator[Record | Problem]

_REPLIES = ("output", "outputs", "response", "completion", "reply")
_EARLIER_LABELS = ("annotations", "predictions", "drafts")  # Label Studio's, beside `data`


def runs_of(items: Iterable[Record | Problem], names: Mapping, limits: Limits) -> Items:
    if names.runs_key:
        items = (run for item in items for run in _inner_runs(item, names))
    if names.group_key:
        items = by_run(items, names, limits)
    for item in items:
        if isinstance(item, Problem) or not isinstance(item.value, dict):
            yield item
            continue
        try:
            run = lifted(item.value, names.steps_key)
            for key in RUN_KEYS:
                run = lifted_text(run, getattr(names, key))
            run = with_steps(run, names, limits)
        except BadRecord as error:
            yield Problem(line=item.line, message=str(error))
        else:
            yield Record(run, item.line, item.array, item.warnings, item.size)


def _inner_runs(item: Record | Problem, names: Mapping) -> Items:
    found = MISSING if isinstance(item, Problem) else pick(item.value, names.runs_key)
    if isinstance(item, Problem) or found is MISSING:
        yield item
        return
    left_out: dict[str, None] = {}
    runs = list(_descend(item.value, names.runs_key, {}, names, left_out))
    warnings = list(item.warnings)
    if left_out:
        fields = ", ".join(name[:60] for name in list(left_out)[:20])
        warnings.append(f'These fields beside "{names.runs_key}" were left out: {fields}.')
    if not runs:
        yield Problem(line=item.line, message=f'There are no runs in "{names.runs_key}".')
    for run in runs:
        yield Record(run, item.line, item.array, warnings, item.size // len(runs))
        warnings = []


def _descend(
    value: Any, path: str, outer: Json, names: Mapping, left_out: dict[str, None]
) -> Iterator[Any]:
    """The runs at the path, each with the fields that stand around it."""
    value = unpacked(value)
    name, _, further = path.partition(".")
    if isinstance(value, list) and not name.isdecimal():
        shared = _shared(outer, names, left_out)
        for entry in value:
            if not path and isinstance(entry, list):  # a run that is nothing but its steps
                entry = {names.steps_key or "messages": entry}
            yield from _descend(entry, further if name == EVERY else path, shared, names, left_out)
    elif not path:
        if value is not None:
            yield _with_reply(_merged(outer, value)) if isinstance(value, dict) else value
    elif name == EVERY and isinstance(value, dict):
        shared = _shared(outer, names, left_out)
        for key, entry in value.items():
            if not further and isinstance(entry, list):
                entry = {names.steps_key or "steps": entry}
            yield from _descend(entry, further, shared | {"id": key}, names, left_out)
    else:
        if key_in(mapping(value), path) is not None or pick(value, name) is MISSING:
            name, further = path, ""
        found, rest = split_off(value, name)
        if found is not MISSING:
            yield from _descend(found, further, _merged(outer, mapping(rest)), names, left_out)


def _merged(outer: Json, inner: Json) -> Json:
    if not outer:
        return inner
    hidden = {key: value for key, value in outer.items() if inner.get(key, value) != value}
    labels = {key: outer[key] for key in _EARLIER_LABELS if outer.get(key)}
    kept = {key: value for key, value in outer.items() if key not in _EARLIER_LABELS}
    return (
        kept
        | ({"labels": labels} if labels else {})
        | ({"outer": hidden} if hidden else {})
        | inner
    )


def _with_reply(run: Json) -> Json:
    """Logs often have the request's messages in one field, and the reply to them in another."""
    last = mappings(run.get("messages"))[-1:]
    key = next((key for key in _REPLIES if run.get(key)), None)
    if not key or not last or last[0].get("role") not in ("user", "tool"):
        return run
    reply = {"role": "assistant", "content": run[key]} if isinstance(run[key], str) else run[key]
    if all("role" in mapping(message) for message in listed(reply)):
        return without(run, (key,)) | {"messages": [*listed(run["messages"]), *listed(reply)]}
    return without(run, (key,)) | {"response": reply} if "choices" in mapping(reply) else run


def _shared(outer: Json, names: Mapping, left_out: dict[str, None]) -> Json:
    """What several runs take from around their list.

    Not everything: a time of export or a count would make the same run another in the next file.
    """
    shared = {}
    for path in filter(None, (getattr(names, key) for key in RUN_KEYS if key != "id_key")):
        found, rest = split_off(outer, path)
        if found is not MISSING:
            shared[path], outer = found, rest or {}
    for key, value in outer.items():
        if key in RUN_FIELDS or key in VERDICT_KEYS:
            shared[key] = value
        elif key == "id" and not RUN_FIELDS.isdisjoint(outer.keys() - {"model", "agent_model"}):
            shared.setdefault("task_id", value)
        elif value not in (None, "", [], {}):
            left_out[key] = None
    return shared
