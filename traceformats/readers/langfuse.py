"""Langfuse: a trace with its observations, or an export of observations, one to a record."""

from collections.abc import Iterable, Iterator
from typing import Any

from traceformats.dialects import attributes as conventions
from traceformats.dialects.attributes import decoded
from traceformats.dialects.nesting import Span
from traceformats.dialects.recording import Recording
from traceformats.dialects.spans import ToolRun, moment
from traceformats.fields import keep
from traceformats.grouping import grouped
from traceformats.jsonstream import Record
from traceformats.limits import Limits
from traceformats.source import Format, Found, RecordContext
from traceformats.trace import Call, Problem
from traceformats.values import Json, dig, first, listed, mapping, mappings, text, unpacked

_KEPT = ("name", "tags", "sessionId", "environment", "release", "scores")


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


def _span(observation: Json, number: int) -> Span:
    return Span(
        id=text(observation, "id") or str(number),
        parent=text(observation, "parentObservationId", "parent_observation_id"),
        name=text(observation, "name"),
        kind=conventions.kind_of(text(observation, "type")),
        start=moment(first(observation, "startTime", "start_time")),
        end=moment(first(observation, "endTime", "end_time")),
    )


def _attributes(observation: Json) -> Json:
    """Those of the OpenTelemetry span that the observation was made from."""
    return mapping(unpacked(dig(decoded(observation.get("metadata")), "attributes")))


def _error(observation: Json) -> str:
    failed = observation.get("level") == "ERROR"
    return text(observation, "statusMessage", "status_message", "level") if failed else ""


def _exact(value: Any, observation: Json, role: str) -> Any:
    """Langfuse's own copy may be missing, or hold messages as Python prints them."""
    printed = any(isinstance(message, str) for message in listed(dig(value, "messages")))
    if value and not printed:
        return value
    return conventions.side(_attributes(observation), role) or value


def _add_model_call(recording: Recording, span: Span, observation: Json) -> None:
    given, reply = decoded(observation.get("input")), decoded(observation.get("output"))
    request, reply = _exact(given, observation, "user"), _exact(reply, observation, "assistant")
    call = recording.model_call(span, request, reply, _error(observation))
    if instructions := dig(reply, "instructions"):
        call.input = [{"role": "system", "content": instructions}, *call.input]
    call.model = text(observation, "model", "providedModelName", "provided_model_name")
    call.tools = call.tools or listed(dig(given, "tools") or dig(reply, "tools"))
    if not call.tools and span.name.startswith("ai."):
        call.tools = conventions.tool_definitions(_attributes(observation))


def _tool_run(span: Span, observation: Json) -> ToolRun:
    """A tool can be typed as a plain span; then only its name or its output gives it away."""
    output, error = observation.get("output"), _error(observation)
    is_message = "tool_call_id" in (output if isinstance(output, str | dict) else "")
    call_id = text(mapping(decoded(output)), "tool_call_id") if is_message else ""
    name = conventions.tool_name({}, span.name) or "unnamed"
    call = Call(name=name, arguments=text(observation, "input"), id=call_id)
    certain = span.kind == "tool" or bool(call_id)
    if span.name.startswith(("ai.toolCall", "running tool", "execute_tool", "tool.")):
        attributes = _attributes(observation)
        call.name = conventions.tool_name(attributes) or name
        certain = certain or "gen_ai.tool.name" in attributes or "ai.toolCall.name" in attributes
    return ToolRun(span.start, call, output or (error if certain else None), bool(error), certain)


def _read(record: Json, source: RecordContext) -> Found:
    header = next(filter(None, map(_header, record["items"])), {})
    found = [observation for item in record["items"] for observation in _observations(item)]
    once = {text(observation, "id") or n: observation for n, observation in enumerate(found)}
    recording = Recording(source)
    for number, observation in enumerate(once.values()):
        recording.add(span := _span(observation, number), text(observation, "type"))
        if span.kind == "model":
            _add_model_call(recording, span, observation)
        elif (run := _tool_run(span, observation)).certain or span.kind in ("", "retriever"):
            span.event = run
    trace = recording.trace(decoded(header.get("input")), decoded(header.get("output")))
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
