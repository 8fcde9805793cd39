"""Formats in which one trace is spread over many records: events, session lines, spans."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from traceformats.jsonstream import Record
from traceformats.limits import Limits, size_text
from traceformats.trace import Problem
from traceformats.values import Json

_SPOILED = "No part of its trace was imported. Correct this line, then import the file again."


@dataclass(slots=True, kw_only=True)
class Broken(Record):
    """Stands in a log for a line that could not be read."""

    problem: Problem


def with_broken(items: Iterable[Record | Problem]) -> Iterator[Record]:
    for item in items:
        if isinstance(item, Record) and not isinstance(item.value, dict):
            item = Problem(line=item.line, message="The record is not a JSON object.")
        if isinstance(item, Problem):
            item = Broken({}, item.line, size=len(item.message), problem=item)
        yield item


def grouped(keyed: Iterable[tuple[str, Record]], limits: Limits) -> Iterator[Record | Problem]:
    """One record `{"key", "items"}` per key, within bounded memory.

    Traces may be interleaved. When too much is held, the one untouched for longest is complete.
    """
    groups: dict[str, Record] = {}
    too_large: set[str] = set()
    held = 0
    for key, record in keyed:
        if key in too_large:
            continue
        group = groups.pop(key, None) or Record({"key": key, "items": []}, record.line)
        if isinstance(record, Broken):
            group.value.setdefault("problems", []).append(record.problem)
        else:
            group.value["items"].append(record.value)
        group.warnings += [f"Line {record.line}: {warning}" for warning in record.warnings]
        group.size += record.size
        held += record.size
        if group.size > limits.record_bytes:
            too_large.add(key)
            held -= group.size
            message = f"The trace is larger than the limit of {size_text(limits.record_bytes)}."
            yield Problem(line=group.line, message=message)
            continue
        groups[key] = group
        while held > limits.record_bytes:
            oldest = groups.pop(next(iter(groups)))
            held -= oldest.size
            yield from _whole(oldest)
    for group in sorted(groups.values(), key=lambda group: group.line):
        yield from _whole(group)


def _whole(group: Record) -> list[Record] | list[Problem]:
    """A trace never changes, so one with a gap could not be corrected once it is stored."""
    problems: list[Problem] = group.value.get("problems", [])
    if problems and group.value["items"]:
        problems[0].message += f" {_SPOILED}"
    return problems or [group]


def array_keys(records: Iterable[Record]) -> Iterator[tuple[str, Record]]:
    """Each record with the number of its top-level list, which is 0 in a file of lines."""
    start: Record | None = None  # of the list that is being read
    leading: list[Record] = []
    is_one_line = False
    for record in records:
        if not isinstance(record, Broken):
            yield from ((str(min(record.array, 1)), broken) for broken in leading)
            leading.clear()
            if start and start.array == record.array:
                is_one_line = bool(record.array) and record.line == start.line
            else:
                start, is_one_line = record, False
            yield str(record.array), record
        elif start is None:
            leading.append(record)
        else:
            has_ended = is_one_line and record.line > start.line
            yield f"line {record.line}" if has_ended else str(start.array), record
    yield from (("0", broken) for broken in leading)


def by_array(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    """Each top-level list is one trace; so is a whole file of lines."""
    return grouped(array_keys(records), limits)


def by_session(
    records: Iterable[Record],
    limits: Limits,
    session_of: Callable[[Json], str],
    stands_alone: Callable[[Json], bool] = lambda line: False,
) -> Iterator[Record | Problem]:
    """A line that names no session belongs to the last one that was named."""

    def keyed() -> Iterator[tuple[str, Record]]:
        session = ""
        leading: list[Record] = []
        for number, record in enumerate(records):
            if stands_alone(record.value):
                yield f"record {number}", record
            elif session := session_of(record.value) or session:
                yield from ((session, earlier) for earlier in (*leading, record))
                leading.clear()
            elif isinstance(record, Broken):
                leading.append(record)
            else:
                yield "", record
        yield from (("", record) for record in leading)

    return grouped(keyed(), limits)


def parts_of(record: Record, values: list[object]) -> Iterator[Record]:
    """The things inside an envelope, as records of their own."""
    for number, value in enumerate(values):
        warnings = [] if number else record.warnings
        yield Record(value, record.line, record.array, warnings, record.size // len(values))
