"""OTLP over HTTP, as protobuf and as JSON: a request sorted by trace, and the replies."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec
import zstandard
from google.protobuf.json_format import MessageToDict, MessageToJson
from google.protobuf.message import DecodeError, Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from traceformats.values import Json, dig, mappings, text

PROTOBUF, JSON = "application/x-protobuf", "application/json"
MAX_SPANS = 50_000
# Attributes of the sender or of a span that become a trace's metadata.
_ABOUT = {
    "service.name": "service",
    "service.version": "version",
    "deployment.environment": "environment",
    "deployment.environment.name": "environment",
    "session.id": "conversation",
    "gen_ai.conversation.id": "conversation",
}
_MAX_ABOUT = 500
_TRACE_ID, _SPAN_ID = re.compile("(?!0+$)[0-9a-f]{32}"), re.compile("(?!0+$)[0-9a-f]{16}")


class BadRequest(ValueError):
    pass


class Sent(msgspec.Struct):
    """One trace's part of a request, as it is stored: spans by their id, or one record."""

    encoding: Literal["protobuf", "json"]
    parts: dict[str, bytes] = {}
    about: dict[str, str] = {}

    @property
    def size(self) -> int:
        return sum(map(len, self.parts.values()))

    def packed(self) -> bytes:
        return zstandard.compress(msgspec.msgpack.encode(self), 1)

    @classmethod
    def unpacked(cls, data: bytes | memoryview) -> "Sent":
        return msgspec.msgpack.decode(zstandard.decompress(data), type=cls)

    def as_json(self, id: str) -> bytes:
        """A part as a file would have it."""
        if self.encoding == "json":
            return self.parts[id]
        span = Span.FromString(self.parts[id])
        # Protobuf's own JSON has ids in Base64, and OTLP's has them in hex.
        ids = {
            "traceId": span.trace_id,
            "spanId": span.span_id,
            "parentSpanId": span.parent_span_id,
        }
        found = MessageToDict(span) | {name: value.hex() for name, value in ids.items()}
        return msgspec.json.encode({"attributes": []} | found)


@dataclass
class Batch:
    traces: dict[str, Sent] = field(default_factory=dict)
    rejected: int = 0


_Found = tuple[str, str, bytes, dict[str, str]]


def parse(body: bytes, media_type: str) -> Batch:
    """Raises `BadRequest`."""
    batch, is_json = Batch(), media_type == JSON
    try:
        spans = _in_json(body) if is_json else _in_protobuf(body)
        for count, (trace_id, span_id, span, about) in enumerate(spans):
            if count == MAX_SPANS:
                raise ValueError(f"it has more than {MAX_SPANS:,} spans")
            if not (_TRACE_ID.fullmatch(trace_id) and _SPAN_ID.fullmatch(span_id)):
                batch.rejected += 1
                continue
            sent = batch.traces.setdefault(trace_id, Sent("json" if is_json else "protobuf"))
            sent.parts[span_id] = span
            sent.about = about | sent.about
    except (DecodeError, ValueError, RecursionError) as error:
        raise BadRequest(f"The body is not an OTLP request in {media_type}: {error}") from None
    return batch


def _in_protobuf(body: bytes) -> Iterator[_Found]:
    def about(attributes: Iterable[Any]) -> dict[str, str]:
        return _named(
            (pair.key, pair.value.string_value or pair.value.int_value)
            for pair in attributes
            if pair.key in _ABOUT
        )

    for sender in service.ExportTraceServiceRequest.FromString(body).resource_spans:
        shared = about(sender.resource.attributes)
        for span in (span for scope in sender.scope_spans for span in scope.spans):
            own = shared | about(span.attributes)
            yield span.trace_id.hex(), span.span_id.hex(), span.SerializeToString(), own


def _in_json(body: bytes) -> Iterator[_Found]:
    def about(holder: Any) -> dict[str, str]:
        return _named(
            (pair["key"], dig(pair, "value", "stringValue") or dig(pair, "value", "intValue"))
            for pair in mappings(dig(holder, "attributes"))
            if text(pair, "key") in _ABOUT
        )

    request = json.loads(body)
    if isinstance(request, dict) and request and "resourceSpans" not in request:
        raise ValueError("it has no resourceSpans")
    for sender in _objects(request, "resourceSpans"):
        shared = about(sender.get("resource"))
        for span in (
            s for scope in _objects(sender, "scopeSpans") for s in _objects(scope, "spans")
        ):
            ids = {name: text(span, name).lower() for name in ("traceId", "spanId", "parentSpanId")}
            encoded = json.dumps({"attributes": []} | span | ids).encode()
            yield ids["traceId"], ids["spanId"], encoded, shared | about(span)


def _objects(holder: Any, key: str) -> list[Json]:
    found = (holder.get(key) or []) if isinstance(holder, dict) else None
    if not isinstance(found, list) or not all(isinstance(item, dict) for item in found):
        raise ValueError(f"{key} must be a list of objects")
    return found


def _named(pairs: Iterable[tuple[str, Any]]) -> dict[str, str]:
    return {
        _ABOUT[key]: str(value)[:_MAX_ABOUT].encode(errors="replace").decode()
        for key, value in pairs
        if value
    }


def success(rejected: int, media_type: str) -> bytes:
    reply = service.ExportTraceServiceResponse()
    if rejected:
        reply.partial_success.rejected_spans = rejected
        reply.partial_success.error_message = (
            "A span needs a trace id of 16 bytes and a span id of 8, not all zero. "
            "JSON has them in hex."
        )
    return _encoded(reply, media_type)


def failure(message: str, media_type: str) -> bytes:
    return _encoded(Status(message=message), media_type)


def _encoded(message: Message, media_type: str) -> bytes:
    if media_type == JSON:
        return str(MessageToJson(message, indent=None)).encode()
    return bytes(message.SerializeToString())
