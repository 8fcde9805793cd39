"""The platform's own `annotations` export: a line per annotation, each with its whole trace."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, TypeVar

import msgspec

from traceformats.jsonstream import Record
from traceformats.limits import BadRecord
from traceformats.source import Format, Found, RecordContext
from traceformats.trace import Exported, Problem, Trace, from_json
from traceformats.values import Json, mapping, text

Item = TypeVar("Item", bound=Record | Problem)


def with_schemes(items: Iterable[Item]) -> Iterator[Item]:
    """Gives every line its scheme, which only the first line of each version has."""
    schemes: dict[str, str] = {}
    for item in items:
        if isinstance(item, Record) and "scheme_version" in mapping(item.value):
            version = text(item.value, "scheme_version")
            schemes[version] = text(item.value, "scheme") or schemes.get(version, "")
            item.value["scheme"] = schemes[version]
        yield item


def _read(record: Json, source: RecordContext) -> Found:
    """Where the line has no trace, the result has its id and no steps."""
    try:
        trace = from_json(record["trace"]) if record.get("trace") else Trace(id=text(record, "id"))
    except msgspec.ValidationError as error:
        raise BadRecord(f"The trace is not as an export writes it: {error}.") from None
    source.spoken = []  # the trace is taken over as it is
    for data in mapping(record.get("images")).values():
        source.image(f"data:;base64,{data}")
    if record.get("annotations") or record.get("source"):
        said = Exported(
            line=source.line,
            source=text(record, "source"),
            kind=text(record, "kind"),
            annotations=record.get("annotations"),
            current_annotations=record.get("current_annotations"),
            counts=record.get("counts") is not False,
            reason=text(record, "reason"),
            suggestion_shown=record.get("suggestion_shown") is True,
            scheme=text(record, "scheme"),
            labeled_at=_time(record.get("labeled_at")),
        )
        source.annotations.append(said)
    source.purpose, source.flagged = text(record, "purpose"), record.get("status") == "flagged"
    return trace, None


def _time(value: object) -> datetime | None:
    """A time that is not as an export writes it is left for the import's own."""
    with suppress(ValueError, OverflowError):
        time = msgspec.convert(value, Annotated[datetime, msgspec.Meta(tz=True)])
        if datetime.fromtimestamp(0, UTC) < time < datetime.now(UTC):
            return time.astimezone(UTC)
    return None


def _matches(record: Json) -> bool:
    return isinstance(record.get("trace"), dict) and {"annotations", "source"} <= record.keys()


FORMAT = Format("Annotations export", _matches, _read, lambda records, _: with_schemes(records))
