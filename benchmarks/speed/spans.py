"""Real traces as OTLP requests, in files that every tool is sent."""

import json
import time
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks.speed.work import Record
from traceformats.reading import read_record
from traceformats.steptext import content_text, observation_text

Attributes = dict[str, str]
KIND, TRACES_PER_REQUEST = "openinference.span.kind", 50


def without_history(record: Record) -> Iterator[Attributes]:
    """A span for the task and one for each step. No text is repeated, as a tracer's would be."""
    trace = read_record(record).trace
    yield {KIND: "AGENT", "input.value": trace.task}
    for step in trace.steps:
        yield {
            KIND: "TOOL",
            "input.value": content_text(step),
            "output.value": observation_text(step),
        }


def as_traced(record: Record) -> Iterator[Attributes]:
    """As OpenInference records an agent: each model call has the whole history as its input."""
    yield {KIND: "AGENT", "input.value": record["question"]}
    history: Attributes = {}
    for number, message in enumerate(record["messages"]):
        if message["role"] == "assistant":
            yield {KIND: "LLM", "llm.model_name": "m"} | history | _message("output", 0, message)
        history |= _message("input", number, message)


def _message(side: str, number: int, message: Record) -> Attributes:
    values = {key: message.get(key) for key in ("role", "content", "tool_call_id")}
    for place, call in enumerate(message.get("tool_calls") or ()):
        named = {"id": call.get("id")} | {f"function.{k}": v for k, v in call["function"].items()}
        values |= {f"tool_calls.{place}.tool_call.{key}": value for key, value in named.items()}
    return {
        f"llm.{side}_messages.{number}.message.{key}": v if isinstance(v, str) else json.dumps(v)
        for key, v in values.items()
        if v
    }


def write_requests(folder: Path, traces: Iterable[Iterable[Attributes]]) -> int:
    """Returns the number of spans. Each trace's first span is the parent of the others."""
    folder.mkdir()
    left, numbers, total = iter(traces), count(1), 0
    while batch := list(islice(left, TRACES_PER_REQUEST)):
        request = ExportTraceServiceRequest()
        spans = request.resource_spans.add().scope_spans.add().spans
        for trace in batch:
            _add(spans, trace, numbers)
        (folder / f"{total:09}").write_bytes(request.SerializeToString())
        total += len(spans)
    return total


def _add(spans: Any, trace: Iterable[Attributes], numbers: Iterator[int]) -> None:
    trace_id, root = next(numbers).to_bytes(16), b""
    for attributes in trace:
        span = spans.add(trace_id=trace_id, span_id=next(numbers).to_bytes(8), parent_span_id=root)
        span.name, span.start_time_unix_nano, root = "step", time.time_ns(), root or span.span_id
        span.end_time_unix_nano = span.start_time_unix_nano + 1000
        for key, text in attributes.items():
            span.attributes.add(key=key).value.string_value = text
