"""Langfuse: a trace with its observations, or an export of observations, one to a record."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from traceformats.dialects.spans import (
    ModelCall,
    ToolRun,
    messages_in,
    moment,
    read_spans,
    request_in,
)
from traceformats.fields import keep
from traceformats.grouping import grouped
from traceformats.jsonstream import Record
from traceformats.limits import Limits
from traceformats.source import Format, Found, RecordContext
from traceformats.trace import Call, Problem
from traceformats.values import Json, dig, first, listed, mapping, mappings, text, unpacked

_KEPT = ("name", "tags", "sessionId", "environment", "release", "scores")


def _decoded(value: Any) -> Any:
    """Some exports encode the JSON twice."""
    if isinstance(value, str) and value.startswith('"'):
        with suppress(ValueError):
            value = json.loads(value).encode(errors="replace").decode()
    return unpacked(value)


def _header(record: Json) -> Json:
    return mapping(record.get("trace")) or (record if "observations" in record else {})


def _observations(record: Json) -> list[Json]:
    if not _header(record):
        return [record]
    return mappings(record.get("observations") or _header(record).get("observations"))


def _traces(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    def key(record: Json) -> str:
        return text(_header(record), "id") or text(record, "traceId", "trace_id")

    return grouped(((key(record.value), record) for record in records), limits)


def _start(observation: Json) -> float:
    return moment(first(observation, "startTime", "start_time"))


def _error(observation: Json) -> str:
    failed = observation.get("level") == "ERROR"
    return text(observation, "statusMessage", "status_message", "level") if failed else ""


def _model_call(observation: Json) -> ModelCall:
    given, reply = _decoded(observation.get("input")), _decoded(observation.get("output"))
    messages, tools = [], list(listed(dig(given, "tools") or dig(reply, "tools")))
    if instructions := dig(reply, "instructions"):
        messages.append({"role": "system", "content": instructions})
    for message in messages_in(given, "user"):
        # LangChain's integration lists the tool definitions as messages.
        is_definition = message.get("role") == "tool" and dig(message, "content", "function")
        tools += [message["content"]] if is_definition else []
        messages += [] if is_definition else [message]
    model = text(observation, "model", "providedModelName", "provided_model_name")
    output = messages_in(reply, "assistant")
    return ModelCall(_start(observation), messages, output, model, tools, _error(observation))


def _tool_run(observation: Json) -> ToolRun | None:
    """A tool can be typed as a plain span; then its output is a tool message."""
    call_id = text(mapping(_decoded(observation.get("output"))), "tool_call_id")
    if observation.get("type") != "TOOL" and not call_id:
        return None
    name, error = text(observation, "name") or "unnamed", _error(observation)
    call = Call(name=name, arguments=text(observation, "input"), id=call_id)
    return ToolRun(_start(observation), call, observation.get("output") or error, bool(error))


def _read(record: Json, source: RecordContext) -> Found:
    header = next(filter(None, map(_header, record["items"])), {})
    found = [observation for item in record["items"] for observation in _observations(item)]
    once = {
        text(observation, "id") or n: observation for n, observation in enumerate(found)
    }.values()
    calls = [_model_call(o) for o in once if o.get("type") == "GENERATION"]
    runs = [run for o in once if o.get("type") != "GENERATION" and (run := _tool_run(o))]
    trace = read_spans(calls, runs, source, request_in(_decoded(header.get("input")), source))
    trace.id = record["key"]
    return keep(trace, {key: header[key] for key in _KEPT if header.get(key)}), None


def _matches(record: Json) -> bool:
    return any(
        "type" in observation
        and not observation.keys().isdisjoint(("startTime", "start_time"))
        and (observation is not record or bool(text(record, "traceId", "trace_id")))
        for observation in _observations(record)[:1]
    )


FORMAT = Format("Langfuse", _matches, _read, _traces)
