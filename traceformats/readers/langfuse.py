"""Langfuse: a trace with its observations, or an export of observations, one to a record."""

from collections.abc import Iterable, Iterator
from typing import Any

from traceformats.dialects import attributes as conventions
from traceformats.dialects.attributes import decoded
from traceformats.dialects.envelopes import messages_in
from traceformats.dialects.nesting import Span
from traceformats.dialects.recording import Recording
from traceformats.dialects.spans import ToolRun, moment
from traceformats.dialects.toolruns import steps_without_calls
from traceformats.fields import keep
from traceformats.grouping import grouped, parts_of
from traceformats.jsonstream import Record
from traceformats.limits import BadRecord, Limits
from traceformats.source import Format, Found, RecordContext
from traceformats.trace import Call, Problem
from traceformats.values import Json, dig, first, listed, mapping, mappings, text, unpacked

_KEPT = ("name", "tags", "sessionId", "environment", "release", "scores")
_ADVICE = "export the observations with their input and output, which a download can leave out"


def _header(record: Json) -> Json:
    return mapping(record.get("trace")) or (record if "observations" in record else {})


def _observations(record: Json) -> list[Json]:
    if not _header(record):
        return [record]
    return mappings(record.get("observations") or _header(record).get("observations"))


def _traces(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    def key(record: Json) -> str:
        return text(_header(record), "id") or text(record, "traceId", "trace_id")

    return grouped(((key(one.value), one) for r in records for one in _apart(r)), limits)


def _apart(record: Record) -> Iterable[Record]:
    """A list of observations may be of several traces, with these in a list beside it."""
    found = _observations(record.value)
    if "id" in _header(record.value) or len({text(o, "traceId", "trace_id") for o in found}) < 2:
        return [record]
    headers = [{"trace": header} for header in mappings(record.value.get("traces"))]
    return parts_of(record, [*headers, *found])


def _model(observation: Json) -> str:
    return text(observation, "model", "providedModelName", "provided_model_name")


def _span(observation: Json, number: int) -> Span:
    embeds = "embed" in _model(observation).lower()  # older SDKs log that as a generation
    return Span(
        id=text(observation, "id") or str(number),
        parent=text(observation, "parentObservationId", "parent_observation_id"),
        name=text(observation, "name"),
        kind="embedding" if embeds else conventions.kind_of(text(observation, "type")),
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
    call.model = _model(observation)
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
    recording = Recording(source, _ADVICE)
    for number, observation in enumerate(once.values()):
        recording.add(span := _span(observation, number), text(observation, "type"))
        if span.kind == "model":
            _add_model_call(recording, span, observation)
        elif (run := _tool_run(span, observation)).certain or span.kind in ("", "retriever"):
            span.event = run
            if not (run.certain or span.kind):
                recording.unmarked(span, decoded(observation.get("output")))
        if span.kind == "retriever":
            recording.retrieved(span, decoded(observation.get("output")))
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


def _read_overview(record: Json, source: RecordContext) -> Found:
    """A row of the table of traces has only the input and the output of the whole run."""
    header = mapping(record.get("trace")) or record
    given, output = decoded(header.get("input")), decoded(header.get("output"))
    source.spoken = [("input", given), ("output", output)]
    asked, answered = messages_in(given, "user"), messages_in(output, "assistant")
    trace = steps_without_calls(asked, [], answered, source)
    advice = "To get every step, export the observations from Langfuse instead."
    if trace is None:
        raise BadRecord(f"This trace has no observations, and no input with an output. {advice}")
    source.warn(f"This trace has no observations, so its steps are only its output. {advice}")
    trace.id = text(header, "id")
    return keep(trace, {key: header[key] for key in _KEPT if header.get(key)}), None


def _is_overview(record: Json) -> bool:
    header = mapping(record.get("trace")) or record
    return "timestamp" in header and ("bookmarked" in header or "htmlPath" in header)


FORMAT = Format("Langfuse", _matches, _read, _traces)
OVERVIEW = Format("Langfuse without observations", _is_overview, _read_overview)
