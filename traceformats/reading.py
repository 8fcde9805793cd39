"""Reads an upload as traces, in whichever format it turns out to have."""

import hashlib
import io
import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

import msgspec

from traceformats import loss
from traceformats.archives import Member, members
from traceformats.detection import Items, Start, UnknownFormat, detect, format_of, plain_layout
from traceformats.grouping import with_broken
from traceformats.jsonstream import Record
from traceformats.limits import BadRecord, Limits, Refusal, check_steps
from traceformats.mapping.advice import advice, wrong_file_advice
from traceformats.mapping.applying import parts_of_log, read_run
from traceformats.mapping.mapper import Choice, Mapper
from traceformats.mapping.options import LAYOUT_KEYS, Names
from traceformats.mapping.runs import runs_of
from traceformats.mapping.shape import suggested
from traceformats.records import Allowance, Records
from traceformats.registry import FORMATS
from traceformats.source import Format, RecordContext
from traceformats.trace import Parsed, Problem, Trace

__all__ = ["Limits", "Reading", "Refusal", "read_record", "read_traces"]

MAX_ID_LENGTH = 255
_USUAL_LIMITS = Limits()
_BESIDE_EXPORTS = ("manifest.json", "dataset_info.json", "README.md")
_MOST_ADVISED = 5  # files of one zip: each piece of advice is tried out first


class Reading:
    """Iterates once over an upload's traces and problems. May raise `Refusal` at any point.

    Several files can share one `mapper`. Its owner then calls `check` after the last of them.
    """

    def __init__(
        self,
        file: IO[bytes],
        name: str,
        format: str | None,
        options: Any,
        limits: Limits,
        mapper: Mapper | None = None,
    ) -> None:
        if format and format not in FORMATS:
            raise Refusal(f'There is no format "{format}". Choose from: {", ".join(FORMATS)}.')
        self.formats: list[str] = []
        self.skipped: list[Problem] = []  # files of a zip that hold no traces
        self.format_by_file: dict[str, str] = {}  # by the path in the zip; "" without one
        self.used_saved_mapping = False
        self._chosen, self._limits = format, limits
        self._mapper, self._checks_names = mapper or Mapper(options), mapper is None
        items = self._read_upload(file, name)
        self._items = chain(iter([next(items)]), items)  # The format is known from the start.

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
                if not is_beside_export(member):
                    self.skipped.append(Problem(file=member.name, line=1, message=str(error)))
                    unknown = unknown if unknown and unknown.fields else error
        if not found:
            raise unknown or Refusal("The file holds no traces.")
        if self._checks_names:
            self.skipped += [Problem(line=1, message=text) for text in self._mapper.check()]

    def _read_member(self, member: Member) -> Iterator[Parsed | Problem]:
        advises = len(self.skipped) < _MOST_ADVISED and not is_beside_export(member)
        reader = FileReader(member, self._chosen, self._mapper, self._limits)
        format, items = reader.start(advises=advises)
        reader.first.forget()
        if format not in self.formats:
            self.formats.append(format)
        self.format_by_file[member.name if member.in_zip else ""] = format
        self.used_saved_mapping |= reader.choice.is_saved
        return items


def is_beside_export(member: Member) -> bool:
    return member.in_zip and member.name.endswith(_BESIDE_EXPORTS)


class FileReader:
    """Reads one file: the upload itself, or a file of its zip."""

    def __init__(
        self,
        member: Member,
        format: str | None,
        mapper: Mapper,
        limits: Limits,
        allowance: Allowance | None = None,
    ) -> None:
        self._member, self._chosen, self._mapper, self._limits = member, format, mapper, limits
        self.records = Records(member, limits, allowance)
        self.first = Start(map(_named_list, self.records))
        self.choice = Choice()
        self._plain_layout: object = None  # of the last record, if it had the plain format

    def start(self, *, advises: bool = True) -> tuple[str, Iterator[Parsed | Problem]]:
        """The file's format, and its traces and problems. Raises `UnknownFormat`."""
        name, limits = self._member.name, self._limits
        if text := wrong_file_advice(name, next(iter(self.first), {})):
            raise UnknownFormat(text)
        self.choice = self._mapper.choose(self.first, self.records.is_table, self._chosen, limits)
        items = self.first.items()
        if self.choice.names:
            items = runs_of(items, self.choice.mapping, limits)
        try:
            format, items = detect(items, name, self._chosen, self.choice.mapping)
        except UnknownFormat as error:
            if not error.fields:
                raise
            working = self.suggestion(self._mapper.given) if advises else None
            missing = self._mapper.missing(self.first, limits)
            text = advice(str(error), self.first.values(), missing, working)
            raise UnknownFormat(text, error.fields, working) from None
        return format, self._traces(FORMATS[format], items)

    def suggestion(self, given: Names) -> Names:
        """A mapping that has been seen to give traces from the file's first records."""
        names = suggested(self.first, given, self._limits)
        if not names:
            return {}
        trial = FileReader(self._member, None, Mapper(names), self._limits)
        trial.first = Start(Record(value, 1) for value in self.first)
        try:
            found = islice(trial.start(advises=False)[1], 5)
            return names if any(isinstance(item, Parsed) for item in found) else {}
        except Refusal:
            return {}

    def better_mapping(self) -> Names:
        """For a file that can be read: a suggestion that names more of its fields, if any."""
        names = self.suggestion(self.choice.names)
        return names if names.keys() - self.choice.names.keys() - set(LAYOUT_KEYS) else {}

    def _traces(self, format: Format, items: Items) -> Iterator[Parsed | Problem]:
        if format.gather is None:
            for item in items:
                yield item if isinstance(item, Problem) else self._read(item, format)
            return
        problems: list[Problem] = []
        records = _objects(with_broken(items) if format.whole else items, problems)
        for record in format.gather(records, self._limits):
            yield from problems
            problems.clear()
            yield record if isinstance(record, Problem) else self._read(record, format)
        yield from problems

    def _own_format(self, record: Record, usual: Format) -> Format:
        """One file can mix formats whose records are whole traces."""
        if usual is not FORMATS["plain"] and usual.matches(record.value):
            return usual
        layout = plain_layout(record.value)
        if layout and layout == self._plain_layout:
            return FORMATS["plain"]
        own = FORMATS.get(format_of(record.value, self.choice.mapping) or "")
        self._plain_layout = layout if own is FORMATS["plain"] else None
        return own if own and not own.gather else usual

    def _read(self, record: Record, format: Format) -> Parsed | Problem:
        if not isinstance(record.value, dict):
            return _not_an_object(record)
        if not (self._chosen or format.gather):
            format = self._own_format(record, format)
        member = self._member
        source = RecordContext(
            member.name, record.line, self.choice.mapping, self._limits, member.neighbour
        )
        if self._mapper.is_looking:
            self._mapper.see(parts_of_log(record.value, format) or [record.value])
        try:
            trace, reference = read_run(record.value, format, self.choice, source)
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
    mapper: Mapper | None = None,
) -> Reading:
    """Starts to read a seekable file. Raises `Refusal` if it is nothing that we can read."""
    return Reading(file, name, format, options, limits, mapper)


def read_record(record: dict[str, Any], **options: str) -> Parsed:
    """The one trace that a record holds. Raises `Refusal`."""
    file = io.BytesIO(json.dumps(record).encode())
    item, *_ = read_traces(file, "record.json", options=options)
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
    check_steps(len(trace.steps), limits)
    if len(trace.id) > MAX_ID_LENGTH or "\0" in trace.id:
        raise BadRecord(f"An id can have at most {MAX_ID_LENGTH} characters, and no NUL.")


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
