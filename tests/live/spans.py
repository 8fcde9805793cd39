"""Spans of a small agent, as OTLP's JSON has them."""

import json
from base64 import b64encode

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

OTLP = "projects/p/otlp/v1/traces"


def pairs(values):
    return [{"key": key, "value": {"stringValue": value}} for key, value in values.items()]


def spans_of(number, steps=2, earlier=(), start=0, **root):
    """A model call for each step, and last the span of the whole run."""

    def span(n, name, attributes, parent):
        ids = {"traceId": f"{number:032x}", "spanId": f"{n:016x}", "parentSpanId": parent}
        times = {"startTimeUnixNano": str(start + n), "endTimeUnixNano": str(start + n + 1)}
        return ids | times | {"name": name, "attributes": pairs(attributes)}

    said, spans = list(earlier), []
    for step in range(steps):
        said.append({"role": "user", "content": f"Question {number}.{step}"})
        reply = {"role": "assistant", "content": f"Answer {number}.{step}"}
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": "m",
            "gen_ai.input.messages": json.dumps(said),
            "gen_ai.output.messages": json.dumps([reply]),
        }
        spans.append(span(step + 2, "chat", attributes, f"{1:016x}"))
        said.append(reply)
    return [*spans, span(1, "run", root, "")]


def request_of(spans, **resource):
    sender = {"resource": {"attributes": pairs(resource)}, "scopeSpans": [{"spans": spans}]}
    return {"resourceSpans": [sender]}


def as_protobuf(spans, **resource):
    ids = ("traceId", "spanId", "parentSpanId")
    spans = [s | {key: b64encode(bytes.fromhex(s[key])).decode() for key in ids} for s in spans]
    return ParseDict(request_of(spans, **resource), ExportTraceServiceRequest()).SerializeToString()
