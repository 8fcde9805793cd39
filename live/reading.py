"""A group's spans, or a record, through the readers that files go through."""

import io
import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.conf import settings

from live.grouping import Group
from live.models import Piece
from live.otlp import Sent
from traceformats.limits import Refusal, size_text
from traceformats.mapping.mapper import Mapper
from traceformats.reading import read_traces
from traceformats.trace import Parsed, Problem

log = logging.getLogger(__name__)


@dataclass
class Contents:
    """What the pieces of a group hold. A span that came twice is there once."""

    pieces: list[int] = field(default_factory=list)
    spans: dict[int, dict[str, Sent]] = field(default_factory=dict)  # by arrival and span id
    about: dict[str, str] = field(default_factory=dict)
    size: int = 0

    @property
    def is_too_large(self) -> bool:
        return bool(self.size > settings.IMPORT_LIMITS.record_bytes)


def contents_of(group: Group) -> Contents:
    found = Contents(spans={arrival.pk: {} for arrival in group.arrivals})
    pieces = Piece.objects.filter(arrival__in=group.arrivals).order_by("pk")
    for pk, arrival, data in pieces.values_list("pk", "arrival", "data"):
        found.pieces.append(pk)
        sent, spans = Sent.unpacked(data), found.spans[arrival]
        found.about = sent.about | found.about
        for id in sent.parts.keys() - spans.keys():
            found.size += len(sent.parts[id])
            spans[id] = Sent(sent.encoding, {} if found.is_too_large else {id: sent.parts[id]})
    return found


def read(group: Group, contents: Contents, mapper: Mapper) -> Parsed:
    """Raises `Refusal`."""
    limits, first = settings.IMPORT_LIMITS, group.arrivals[0]
    if contents.is_too_large:
        raise Refusal(f"The trace is larger than the limit of {size_text(limits.record_bytes)}.")
    try:
        if first.is_record:
            (sent,) = contents.spans[first.pk].values()
            file = io.BytesIO(*sent.parts.values())
            items = list(read_traces(file, "record.json", limits=limits, mapper=mapper))
        else:
            file = io.BytesIO(b"\n".join(_lines(group, contents)))
            items = list(read_traces(file, "spans.jsonl", format="otel", limits=limits))
    except Refusal:
        raise
    except Exception as error:  # One trace must not hold up those behind it.
        log.exception("Arrival %s could not be read", first.pk)
        raise Refusal(f"An internal error ({type(error).__name__}).") from None
    match sorted(items, key=lambda item: isinstance(item, Parsed)):
        case [Parsed() as item]:
            return item
        case [Problem(message=message), *_]:
            raise Refusal(message)
    raise Refusal("The record holds several traces. Log each one by itself.")


def _lines(group: Group, contents: Contents) -> Iterator[bytes]:
    """In an order that does not depend on how they came, and all under one trace id."""
    id = group.stored.external_id if group.stored else group.arrivals[0].key
    for arrival in group.arrivals:
        for span_id, sent in sorted(contents.spans[arrival.pk].items()):
            line = sent.as_json(span_id)
            yield line if arrival.key == id else _moved(line, id)


def _moved(line: bytes, trace_id: str) -> bytes:
    """A span's id is unique only within its own trace."""
    span = json.loads(line)
    ids = {key: span["traceId"] + span[key] for key in ("spanId", "parentSpanId") if span[key]}
    return json.dumps(span | ids | {"traceId": trace_id}).encode()
