"""Langfuse's ingestion events, as an SDK sends them: in batches, in a list or one to a line."""

import re
from collections import OrderedDict
from collections.abc import Iterable, Iterator

from traceformats.grouping import grouped, parts_of
from traceformats.jsonstream import Record
from traceformats.limits import Limits
from traceformats.readers import langfuse
from traceformats.source import Format, Found, RecordContext
from traceformats.trace import Problem
from traceformats.values import Json, mapping, mappings, text

_TYPE = re.compile(r"([a-z]{1,20})-(create|update)")
_REMEMBERED = 200_000  # observations, for the updates that do not name their trace


def _events(record: Json) -> list[Json]:
    return mappings(record["batch"]) if "batch" in record else [record]


def _subject(event: Json) -> str:
    """Such as "trace", "score" or "generation". Nothing for an SDK's own log."""
    found = _TYPE.fullmatch(text(event, "type")) if mapping(event.get("body")) else None
    return found[1] if found else ""


def _keyed(records: Iterable[Record]) -> Iterator[tuple[str, Record]]:
    trace_of: OrderedDict[str, str] = OrderedDict()
    for record in records:
        for event in parts_of(record, [e for e in _events(record.value) if _subject(e)]):
            body, subject = event.value["body"], _subject(event.value)
            own, named = text(body, "id"), text(body, "traceId", "trace_id")
            if subject == "trace":
                yield own, event
            elif subject != "score":
                trace_of[own] = named or trace_of.get(own, own)
                yield trace_of[own], event
            elif named:
                yield named, event
            if len(trace_of) > _REMEMBERED:
                trace_of.popitem(last=False)


def _traces(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    return grouped(_keyed(records), limits)


def _read(record: Json, source: RecordContext) -> Found:
    """An update sets only the fields that it has, and may arrive before what it updates."""
    header: Json = {"id": record["key"]}
    observations: dict[str, Json] = {}
    scores = []
    events = sorted(record["items"], key=lambda event: event["type"].endswith("update"))
    for number, event in enumerate(events):
        subject = _subject(event)
        body = {key: value for key, value in event["body"].items() if value is not None}
        if subject == "trace":
            header |= body
        elif subject == "score":
            scores.append(body)
        else:
            new = {"type": subject.upper(), "startTime": event.get("timestamp")}
            observations.setdefault(text(body, "id") or f"#{number}", new).update(body)
    whole = {"trace": header | {"scores": scores}, "observations": list(observations.values())}
    return langfuse.FORMAT.read({"key": record["key"], "items": [whole]}, source)


def _matches(record: Json) -> bool:
    return any(_subject(event) in ("trace", "generation", "span") for event in _events(record))


FORMAT = Format("Langfuse ingestion events", _matches, _read, _traces)
