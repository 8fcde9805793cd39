"""OpenTelemetry spans: as OTLP or an SDK writes them, or as Phoenix, Jaeger and Zipkin export."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from traceformats.dialects import attributes as conventions
from traceformats.dialects import home_made
from traceformats.dialects.envelopes import Guessed, messages_in
from traceformats.dialects.nesting import Span
from traceformats.dialects.recording import Recording
from traceformats.dialects.spans import ToolRun, moment
from traceformats.grouping import grouped, parts_of
from traceformats.jsonstream import Record
from traceformats.limits import Limits
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Problem, Trace
from traceformats.values import Json, dig, first, listed, mapping, mappings, text, unpacked

_ENVELOPES = ("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans")
_LOGS = ("resourceLogs", "scopeLogs", "logRecords")
_LOG_KEYS = ("body", "eventName", "timeUnixNano", "observedTimeUnixNano")
_INNER = (*_ENVELOPES, "instrumentationLibrarySpans", "spans", "child_spans", *_LOGS)
_ID_KEYS = ("spanId", "span_id", "spanID", "context.span_id")
_START_KEYS = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp")
_END_KEYS = ("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
_CLICKHOUSE = {
    "TraceId": "trace_id", "SpanId": "span_id", "ParentSpanId": "parent_id", "SpanName": "name",
    "Timestamp": "start_time", "SpanAttributes": "attributes", "StatusCode": "status_code",
    "StatusMessage": "status_message",
}  # fmt: skip
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,19}")
_PHOENIX_KINDS = ("LLM", "TOOL", "AGENT", "CHAIN", "RETRIEVER", "EMBEDDING", "RERANKER")
_TREES = (
    "llm", "input", "output", "openinference", "tool", "gen_ai",
    "llm.input_messages", "llm.output_messages", "llm.tools",
)  # fmt: skip


def _value(wrapped: Any) -> Any:
    """OTLP's `{"stringValue": …}` and its kin as a plain value."""
    if not isinstance(wrapped, dict):
        return wrapped
    if "stringValue" in wrapped:
        return wrapped["stringValue"]
    if "kvlistValue" in wrapped:
        return _pairs(dig(wrapped, "kvlistValue", "values"))
    if "arrayValue" in wrapped:
        return [_value(item) for item in listed(dig(wrapped, "arrayValue", "values"))]
    if _WHOLE_NUMBER.fullmatch(text(wrapped, "intValue")):  # which JSON has as a string
        return int(wrapped["intValue"])
    return next(iter(wrapped.values()), None)


def _pairs(given: Any) -> Json:
    if not isinstance(given, list):
        return mapping(unpacked(given))
    pairs = {}
    for pair in mappings(given):
        key, value = pair.get("key"), pair.get("value")
        if type(key) is str and type(value) is dict and "stringValue" in value:  # nearly all
            pairs[key] = value["stringValue"]
        else:
            pairs[as_text(key)] = _value(value)
    return pairs


def _flattened(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Phoenix keeps attributes as a tree, or as columns that hold trees."""
    if key.endswith((".value", ".arguments", ".json_schema")) or not isinstance(value, dict | list):
        yield key, value
        return
    for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _flattened(f"{key}.{name}", inner)


def _attributes(raw: Json) -> Json:
    given = _pairs(first(raw, "attributes", "span_attributes", "tags"))
    if "context.trace_id" in raw:
        given = given | {
            key.removeprefix("attributes."): value
            for key, value in raw.items()
            if key.startswith("attributes.") and value is not None
        }
    for key in [key for key in _TREES if key in given and isinstance(given[key], dict | list)]:
        given = {k: v for k, v in given.items() if k != key} | dict(_flattened(key, given[key]))
    return given


def _span_id(raw: Json) -> str:
    return text(raw, *_ID_KEYS) or as_text(dig(raw, "context", "span_id")) or text(raw, "id")


def _body(event: Json) -> Any:
    body = event.get("body")
    return unpacked(_value(body) if {"kvlistValue", "stringValue"} & mapping(body).keys() else body)


def _with_logs(found: list[Json]) -> list[Json]:
    """Newer instrumentations send the messages as log records, which name their span."""
    logs: dict[str, list[Json]] = {}
    spans = []
    for raw in found:
        if not raw.keys().isdisjoint(_LOG_KEYS):
            logs.setdefault(text(raw, *_ID_KEYS), []).append(raw)
        else:
            spans.append(raw)
    return (
        [
            raw | {"events": [*mappings(raw.get("events")), *own]}
            if (own := logs.get(_span_id(raw)))
            else raw
            for raw in spans
        ]
        if logs
        else spans
    )


def _events(raw: Json) -> Iterator[tuple[str, Json]]:
    for event in mappings(first(raw, "events", "span_events", "logs")):
        said = _pairs(first(event, "attributes", "fields")) | mapping(_body(event))
        yield (
            text(event, "name", "event_name", "eventName") or text(said, "event", "event.name"),
            said,
        )


def _in_events(raw: Json, attributes: Json, role: str) -> list[Json]:
    """Some conventions put the messages into events of the span."""
    messages = []
    inline = [(text(e, "event.name"), e) for e in mappings(unpacked(attributes.get("events")))]
    for name, said in [*_events(raw), *inline]:
        logged = dig(said, "input" if role == "user" else "output", "messages")
        if said.get("content") == "<elided>":  # Google's mark for content that was not captured
            continue
        if whole := conventions.side(said, role):
            messages += conventions.system_prompt(said) if role == "user" else []
            messages += messages_in(whole, role)
        elif logged:
            messages += [message for m in mappings(logged) for message in _logged(m, role)]
        elif name.endswith(".choice" if role == "assistant" else ".message"):
            messages.append(
                _event_message(role if role == "assistant" else name.split(".")[-2], said)
            )
    return messages


def _logged(message: Json, role: str) -> list[Json]:
    """CloudWatch logs a whole request or reply as the content of one message."""
    content = mapping(unpacked(message.get("content")))
    if content.keys().isdisjoint(("messages", "generations", "choices")):
        return [_event_message(text(message, "role") or role, message)]
    return messages_in(content, role)


def _event_message(role: str, said: Json) -> Json:
    said = mapping(unpacked(said.get("gen_ai.event.content"))) or said
    content = unpacked(first(said, "content", "message"))
    if "parts" in mapping(content):  # Google ADK logs each turn of the history as the user's
        return said | {"role": role, "content": None} | {k: v for k, v in content.items() if v}
    if role != "tool" and not mapping(content).keys().isdisjoint(
        ("content", "message", "tool_calls")
    ):
        return _event_message(role, {"finish_reason": said.get("finish_reason")} | content)
    if role == "tool" and list(mapping(content)) == ["content"]:
        content = unpacked(content["content"])
    return said | {"role": role, "content": content}


def _side(raw: Json, attributes: Json, role: str) -> Any:
    return conventions.side(attributes, role) or _in_events(raw, attributes, role)


def _model_sides(raw: Json, attributes: Json) -> tuple[Any, Any]:
    request, reply = (
        _side(raw, attributes, role) or home_made.side(attributes, role)
        for role in ("user", "assistant")
    )
    # MLflow lists the messages for a function that takes and returns something else.
    chat = mappings(unpacked(attributes.get("mlflow.chat.messages")))
    is_listed = chat and chat[-1].get("role") == "assistant"
    if is_listed and all(isinstance(m, Guessed) for m in messages_in(request, "user")):
        return chat[:-1], chat[-1]
    return request, reply


def _output(attributes: Json) -> Any:
    output = conventions.tool_output(attributes)
    return home_made.first_like(attributes, "result") if output is None else output


def _error(raw: Json, attributes: Json) -> str:
    status = mapping(raw.get("status"))
    code = text(status, "code", "status_code") or text(raw, "status_code")
    if not (code or text(attributes, "otel.status_code")).upper().endswith(("2", "ERROR")):
        return ""
    said = text(status, "message", "description") or text(raw, "status_message")
    raised = (text(event, "exception.message") for _, event in _events(raw))
    return (
        said or text(attributes, "otel.status_description") or next(filter(None, raised), "error")
    )


def _span(raw: Json, attributes: Json, number: int) -> tuple[Span, str]:
    named = conventions.named_kind(attributes)
    if not named and (given := first(raw, "span_kind", "spanKind")) in _PHOENIX_KINDS:
        named = given
    if not named and attributes.get("span.type") == "tool":  # Claude Code's
        named = "tool"
    if not named and "gen_ai.request.model" in attributes:
        named = "" if "gen_ai.tool.call.id" in attributes else "llm"
    holder = next(iter(mappings(first(raw, "parent", "parentSpanContext", "references"))), {})
    parent = text(raw, "parentSpanId", "parent_span_id", "parent_id", "parentId")
    span = Span(
        id=_span_id(raw) or str(number),
        parent=parent or text(holder, *_ID_KEYS),
        name=text(raw, "name", "operationName", "span_name"),
        kind=conventions.kind_of(named),
        start=moment(first(raw, *_START_KEYS)),
        end=moment(first(raw, *_END_KEYS)),
    )
    return span, named


def _tool_run(span: Span, raw: Json, attributes: Json, inner_error: str) -> ToolRun:
    call = conventions.tool_call(attributes, span.name)
    error = _error(raw, attributes) or inner_error
    call.arguments = call.arguments or as_text(home_made.first_like(attributes, "arguments"))
    output = _output(attributes)
    for name, said in _events(raw) if output is None else []:
        if name.endswith(".tool.message"):
            call.arguments = call.arguments or text(said, "content")
        elif name == "tool.output":
            call.arguments = call.arguments or text(said, "bash_command", "file_path")
            output = first(said, "output", "content", "diff")
        elif name.endswith(".choice"):
            blocks = mappings(unpacked(said.get("message")))
            output = "\n\n".join(text(b, "text") or as_text(b) for b in blocks) or said.get(
                "message"
            )
    # BeeAI writes a span for every event of a run, and names the event in `target`.
    certain = span.kind == "tool" and "target" not in attributes
    return ToolRun(span.start, call, output or error or output, bool(error), certain)


def _may_be_a_call(attributes: Json) -> bool:
    return conventions.lists_messages(attributes) or home_made.is_model_call(attributes)


def read_spans_of_one_trace(found: list[Json], source: RecordContext) -> Trace:
    recording = Recording(source)
    agents: list[tuple[float, Json, Json]] = []
    described = [(raw, _attributes(raw)) for raw in _with_logs(found)]
    spans = [_span(raw, attributes, n) for n, (raw, attributes) in enumerate(described)]
    unmarked = not any(span.kind == "model" for span, _ in spans)
    failures = {  # Claude Code notes them on a span inside the tool's
        span.parent: _error(*own)
        for own, (span, _) in zip(described, spans, strict=True)
        if span.name.endswith(".tool.execution")
    }
    for (raw, attributes), (span, named) in zip(described, spans, strict=True):
        recording.add(span, named)
        if own := home_made.named_like(attributes, "speech"):
            recording.attributes(span, own)
        if span.kind == "model" or (unmarked and not span.kind and _may_be_a_call(attributes)):
            request, reply = _model_sides(raw, attributes)
            several = text(attributes, "gen_ai.request.choice.count") not in ("", "1")
            call = recording.model_call(
                span, request, reply, _error(raw, attributes), choices=several
            )
            call.input = conventions.system_prompt(attributes) + call.input
            call.model = conventions.model_name(attributes) or text(mapping(request), "model")
            call.tools = conventions.tool_definitions(attributes) or call.tools
        elif span.kind == "tool" or (not span.kind and conventions.tool_name(attributes)):
            span.event = _tool_run(span, raw, attributes, failures.get(span.id, ""))
            if not span.kind:
                recording.unmarked(span, span.event.output)
        elif span.kind == "retriever":
            recording.retrieved(span, conventions.nested(attributes, "retrieval.documents"))
        elif span.kind == "agent":
            agents.append((span.start, raw, attributes))
        elif not span.kind:
            recording.unmarked(span, _output(attributes))
    _, raw, attributes = min(agents, key=lambda agent: agent[0], default=(0, {}, {}))
    return recording.trace(_side(raw, attributes, "user"), _side(raw, attributes, "assistant"))


def _spans_in(value: Json) -> Iterator[Json]:
    if "SpanAttributes" in value:
        value = {name: value.get(column) for column, name in _CLICKHOUSE.items()}
    elif "_spanContext" in value:  # as JavaScript's SDK holds a span
        value = value | mapping(value["_spanContext"])
    if _is_span(value) or not value.keys().isdisjoint(_ID_KEYS):
        yield value
    for key in _INNER:
        for inner in mappings(value[key]) if key in value else ():
            yield from _spans_in(inner)


def _trace_id(span: Json) -> str:
    own = text(span, "traceId", "trace_id", "traceID", "context.trace_id")
    return own or as_text(dig(span, "context", "trace_id"))


def _is_span(value: Json) -> bool:
    """Traces of other formats can have tags and a trace id too."""
    if "attributes" in value or "span_attributes" in value or "context.span_id" in value:
        return True
    return "tags" in value and ("spanID" in value or "localEndpoint" in value)


def _traces(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    spans = (span for r in records for span in parts_of(r, list(_spans_in(r.value))))
    return grouped(((_trace_id(span.value), span) for span in spans), limits)


def _read(record: Json, source: RecordContext) -> Found:
    trace = read_spans_of_one_trace(record["items"], source)
    trace.id = record["key"]
    return trace, None


def _matches(record: Json) -> bool:
    return any(_is_span(span) and _trace_id(span) for span in _spans_in(record))


FORMAT = Format("OpenTelemetry", _matches, _read, _traces)
