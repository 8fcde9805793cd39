"""OpenTelemetry spans, with the attributes of the GenAI conventions or of OpenInference."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from traceformats.dialects.spans import (
    ModelCall,
    ToolRun,
    messages_in,
    moment,
    read_spans,
    request_in,
)
from traceformats.grouping import grouped, parts_of
from traceformats.jsonstream import Record
from traceformats.limits import Limits
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Call, Problem
from traceformats.values import Json, dig, first, listed, mapping, mappings, text, unpacked

_ENVELOPES = ("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans")
_INNER = (*_ENVELOPES, "instrumentationLibrarySpans", "spans")
_MODEL_CALLS = ("llm", "chat", "completion", "text_completion", "generate_content")
_KIND_KEYS = ("openinference.span.kind", "gen_ai.operation.name", "llm.request.type")
_SIDE_KEYS = {
    "user": ("gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt", "input.value"),
    "assistant": (
        "gen_ai.output.messages",
        "llm.output_messages",
        "gen_ai.completion",
        "output.value",
    ),
}
_WRAPPERS = ("message", "message_content", "tool_call")  # OpenInference's, around each list item


def _value(wrapped: Any) -> Any:
    """OTLP's `{"stringValue": …}` and its kin as a plain value."""
    if not isinstance(wrapped, dict):
        return wrapped
    if "kvlistValue" in wrapped:
        return _attributes(dig(wrapped, "kvlistValue", "values"))
    if "arrayValue" in wrapped:
        return [_value(item) for item in listed(dig(wrapped, "arrayValue", "values"))]
    return next(iter(wrapped.values()), None)


def _attributes(given: Any) -> Json:
    if isinstance(given, list):
        return {text(pair, "key"): _value(pair.get("value")) for pair in mappings(given)}
    return mapping(given)


def _nested(attributes: Json, prefix: str) -> Any:
    """The value under `prefix`, which may be flattened into keys like `prefix.0.role`."""
    tree: Json = {}
    for key, value in attributes.items():
        if key.startswith(f"{prefix}.") and key.count(".") < 20:
            *path, last = [p for p in key[len(prefix) :].split(".") if p not in _WRAPPERS]
            branch = tree
            for part in path:
                branch[part] = branch = mapping(branch.get(part))
            branch[last] = value
    return _with_lists(tree.get("")) or attributes.get(prefix)


def _with_lists(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if all(key.isdecimal() for key in tree):
        return [_with_lists(tree[key]) for key in sorted(tree, key=lambda key: (len(key), key))]
    return {("content" if k == "contents" else k): _with_lists(v) for k, v in tree.items()}


@dataclass
class _Span:
    raw: Json
    attributes: Json

    @property
    def id(self) -> str:
        return text(self.raw, "spanId", "span_id") or as_text(dig(self.raw, "context", "span_id"))

    @property
    def parent(self) -> str:
        return text(self.raw, "parentSpanId", "parent_span_id", "parent_id")

    @property
    def start(self) -> float:
        return moment(first(self.raw, "startTimeUnixNano", "start_time_unix_nano", "start_time"))

    @property
    def kind(self) -> str:
        named = text(self.attributes, *_KIND_KEYS, "traceloop.span.kind").lower()
        return named or ("llm" if "gen_ai.request.model" in self.attributes else "")

    @property
    def error(self) -> str:
        status = mapping(self.raw.get("status"))
        failed = text(status, "code", "status_code").endswith(("2", "ERROR"))
        return text(status, "message", "description") or "error" if failed else ""

    def messages(self, role: str) -> list[Json]:
        found = (_nested(self.attributes, key) for key in _SIDE_KEYS[role])
        return messages_in(next(filter(None, found), None), role) or self._in_events(role)

    def _in_events(self, role: str) -> list[Json]:
        """Older conventions put each message into an event of the span."""
        messages = []
        for event in mappings(self.raw.get("events")):
            name, said = text(event, "name"), _attributes(event.get("attributes"))
            if whole := first(said, *_SIDE_KEYS[role]):
                messages += messages_in(whole, role)
            elif name.endswith(".choice" if role == "assistant" else ".message"):
                speaker = role if role == "assistant" else name.split(".")[-2]
                content = unpacked(first(said, "content", "message"))
                messages.append(said | {"role": speaker, "content": content})
        return messages

    def model_call(self) -> ModelCall:
        given = self.attributes
        system = unpacked(given.get("gen_ai.system_instructions"))
        opening = [{"role": "system", "content": system}] if system else []
        schemas = [dig(tool, "tool", "json_schema") for tool in listed(_nested(given, "llm.tools"))]
        tools = schemas or unpacked(given.get("gen_ai.tool.definitions"))
        return ModelCall(
            self.start,
            opening + self.messages("user"),
            self.messages("assistant"),
            text(given, "llm.model_name", "gen_ai.response.model", "gen_ai.request.model"),
            listed(tools),
            self.error,
        )

    def tool_run(self) -> ToolRun:
        given = self.attributes
        call = Call(
            name=text(given, "gen_ai.tool.name", "tool.name")
            or text(self.raw, "name")
            or "unnamed",
            arguments=text(
                given, "gen_ai.tool.call.arguments", "input.value", "traceloop.entity.input"
            ),
            id=text(given, "gen_ai.tool.call.id", "tool_call.id", "tool.id"),
        )
        keys = ("gen_ai.tool.call.result", "output.value", "traceloop.entity.output")
        output = first(given, *keys, "gcp.vertex.agent.tool_response")
        return ToolRun(self.start, call, output or self.error or output, bool(self.error))


def _spans_in(value: Json) -> Iterator[Json]:
    if "attributes" in value or "spanId" in value or "span_id" in value:
        yield value
    for key in _INNER:
        for inner in mappings(value.get(key)):
            yield from _spans_in(inner)


def _trace_id(span: Json) -> str:
    return text(span, "traceId", "trace_id") or as_text(dig(span, "context", "trace_id"))


def _traces(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    spans = (span for r in records for span in parts_of(r, list(_spans_in(r.value))))
    return grouped(((_trace_id(span.value), span) for span in spans), limits)


def _without_wrappers(spans: dict[str, _Span]) -> list[ModelCall]:
    """Where the spans of one call are nested, the innermost that has the messages counts."""
    calls = {key: span.model_call() for key, span in spans.items() if span.kind in _MODEL_CALLS}
    for key, call in list(calls.items()):
        above = spans[key].parent
        for _ in range(len(spans)):
            if above not in spans or spans[above].kind not in ("", *_MODEL_CALLS):
                break
            if above != key and (wrapper := calls.pop(above, None)) and not call.output:
                call.input, call.output = call.input or wrapper.input, wrapper.output
            above = spans[above].parent
    return list(calls.values())


def _read(record: Json, source: RecordContext) -> Found:
    found = [_Span(raw, _attributes(raw.get("attributes"))) for raw in record["items"]]
    spans = {span.id or str(number): span for number, span in enumerate(found)}
    runs = [span.tool_run() for span in spans.values() if span.kind in ("tool", "execute_tool")]
    agents = [span for span in spans.values() if span.kind in ("agent", "invoke_agent", "chain")]
    outermost = min(agents, key=lambda span: span.start, default=None)
    task = request_in(outermost.messages("user"), source) if outermost else ""
    trace = read_spans(_without_wrappers(spans), runs, source, task)
    trace.id = record["key"]
    return trace, None


def _matches(record: Json) -> bool:
    return any(_trace_id(span) and "attributes" in span for span in _spans_in(record))


FORMAT = Format("OpenTelemetry", _matches, _read, _traces)
