"""Reads an upload as traces, in whichever format it turns out to have."""

import hashlib
import io
import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

import msgspec

from traceformats import loss
from traceformats.archives import Member, members
from traceformats.detection import Items, UnknownFormat, detect, format_of
from traceformats.grouping import with_broken
from traceformats.jsonstream import Record, read_records
from traceformats.limits import BadRecord, Limits, Refusal
from traceformats.registry import FORMATS
from traceformats.source import Format, RecordContext, parse_options
from traceformats.trace import Parsed, Problem, Trace

__all__ = ["Limits", "Reading", "Refusal", "read_record", "read_traces"]

MAX_ID_LENGTH = 255
_USUAL_LIMITS = Limits()


class Reading:
    """Iterates once over an upload's traces and problems. May raise `Refusal` at any point."""

    def __init__(
        self, file: IO[bytes], name: str, format: str | None, options: Any, limits: Limits
    ) -> None:
        if format and format not in FORMATS:
            raise Refusal(f'There is no format "{format}". Choose from: {", ".join(FORMATS)}.')
        self.formats: list[str] = []
        self.skipped: list[Problem] = []  # files of a zip that hold no traces
        self._chosen, self._options, self._limits = format, parse_options(options), limits
        items = self._read_upload(file, name)
        self._items = chain([next(items)], items)  # so that the format is known from the start

    @property
    def format(self) -> str:
        """The format's name; for a zip of several formats, those met so far."""
        return ", ".join(self.formats)

    def __iter__(self) -> Iterator[Parsed | Problem]:
        return self._items

    def _read_upload(self, file: IO[bytes], name: str) -> Iterator[Parsed | Problem]:
        unknown, found, last_id = None, False, ""
        for member in members(file, name, self._limits):
            try:
                for item in self._read_member(member):
                    item.file, found = item.file or (member.name if member.in_zip else ""), True
                    if isinstance(item, Parsed) and item.annotations:
                        item.repeated, last_id = item.trace.id == last_id, item.trace.id
                    yield item
            except UnknownFormat as error:
                if not member.name.endswith("manifest.json"):  # as beside our own exports
                    self.skipped.append(Problem(file=member.name, line=1, message=str(error)))
                unknown = unknown if unknown and unknown.fields else error
        if not found:
            raise unknown or Refusal("The file holds no traces.")

    def _read_member(self, member: Member) -> Iterator[Parsed | Problem]:
        items: Items = map(_named_list, _records(member, self._limits))
        name, items = detect(items, member.name, self._chosen, self._options)
        if name not in self.formats:
            self.formats.append(name)
        format = FORMATS[name]
        if format.gather is None:
            for item in items:
                yield item if isinstance(item, Problem) else self._read(item, format, member)
            return
        problems: list[Problem] = []
        records = _objects(with_broken(items) if format.whole else items, problems)
        for record in format.gather(records, self._limits):
            yield from problems
            problems.clear()
            yield record if isinstance(record, Problem) else self._read(record, format, member)
        yield from problems

    def _own_format(self, record: Record, usual: Format) -> Format:
        """One file can mix formats whose records are whole traces."""
        if usual is not FORMATS["plain"] and usual.matches(record.value):
            return usual
        own = FORMATS.get(format_of(record.value, self._options) or "")
        return own if own and not own.gather else usual

    def _read(self, record: Record, format: Format, member: Member) -> Parsed | Problem:
        if not isinstance(record.value, dict):
            return _not_an_object(record)
        if not (self._chosen or format.gather):
            format = self._own_format(record, format)
        source = RecordContext(
            member.name, record.line, self._options, self._limits, member.neighbour
        )
        try:
            trace, reference = format.read(record.value, source)
            _check(trace, self._limits, record.value)
            loss.check(record.value, trace, source)
        except BadRecord as error:
            return Problem(line=record.line, message=str(error))
        trace.id = trace.id or content_id(trace, source.id_prefix or trace.instance_id)
        return source.parsed(record, trace, reference)


def read_traces(
    file: IO[bytes],
    name: str,
    *,
    format: str | None = None,
    options: dict[str, Any] | None = None,
    limits: Limits = _USUAL_LIMITS,
) -> Reading:
    """Starts to read a seekable file. Raises `Refusal` if it is nothing that we can read."""
    return Reading(file, name, format, options, limits)


def read_record(record: dict[str, Any], **options: str) -> Parsed:
    """The one trace that a record holds. Raises `Refusal`."""
    file = io.BytesIO(json.dumps(record).encode())
    item = next(iter(read_traces(file, "record.json", options=options)))
    if isinstance(item, Problem):
        raise Refusal(item.message)
    return item


def content_id(trace: Trace, prefix: str = "") -> str:
    """An id that depends on the trace alone, so that importing it again finds it again."""
    digest = hashlib.sha256(msgspec.json.encode(trace, order="deterministic")).hexdigest()
    # A name such as an instance id is shared by every attempt at that task, so it is no id alone.
    return f"{prefix[:200]}:{digest[:10]}" if prefix else digest[:16]


def _check(trace: Trace, limits: Limits, record: dict[str, Any]) -> None:
    if not trace.steps:
        found = loss.what_was_found(record)
        raise BadRecord(f"The trace has no agent steps, so there is nothing to label.{found}")
    if len(trace.steps) > limits.steps:
        raise BadRecord(f"The trace has {len(trace.steps):,} steps; the limit is {limits.steps:,}.")
    if len(trace.id) > MAX_ID_LENGTH or "\0" in trace.id:
        raise BadRecord(f"An id can have at most {MAX_ID_LENGTH} characters, and no NUL.")


def _records(member: Member, limits: Limits) -> Items:
    yield from read_records(member.file, limits)
    for name, file in member.rest:
        for item in read_records(file, limits):
            if isinstance(item, Problem):
                item.file = name
            yield item


def _named_list(item: Record | Problem) -> Record | Problem:
    """A list inside the file's list is one conversation."""
    if isinstance(item, Record) and isinstance(item.value, list):
        item.value = {"messages": item.value}
    return item


def _not_an_object(record: Record) -> Problem:
    return Problem(line=record.line, message="The record is not a JSON object.")


def _objects(items: Iterable[Record | Problem], problems: list[Problem]) -> Iterator[Record]:
    for item in items:
        if isinstance(item, Problem):
            problems.append(item)
        elif isinstance(item.value, dict):
            yield item
        else:
            problems.append(_not_an_object(item))
