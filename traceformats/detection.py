"""Tells a file's format from its first records."""

from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from typing import Any

from traceformats.grouping import parts_of
from traceformats.jsonstream import Record
from traceformats.limits import MB, NotTraces, Refusal
from traceformats.mapping.options import Names, as_mapping
from traceformats.mapping.steps import is_conversation
from traceformats.registry import FORMATS
from traceformats.source import Options
from traceformats.trace import Problem
from traceformats.values import Json, mappings, unpacked

Items = Iterator[Record | Problem]

_SAMPLE = 200  # records: session logs can open with many lines of bookkeeping
_SAMPLE_SIZE = 32 * MB
_WRAPPERS = ("traces", "data", "records", "items", "results", "rows", "examples")
# Told by a few common field names, which a file with named steps may have by chance.
_NAMED_STEPS_WIN = (
    *(None, "plain", "langfuse-traces", "verl-generation"),
    *("trl-stepwise", "trl-completion", "trl-preference"),
)


class UnknownFormat(Refusal):
    """No reader knows the file. `fields` are those of its first record, for the user to name."""

    def __init__(
        self, message: str, fields: list[str] | None = None, suggestion: Names | None = None
    ) -> None:
        super().__init__(message)
        self.fields = fields or []
        self.suggestion = suggestion or {}  # a mapping that was tried, and reads the file


class Start:
    """A file's first objects. They are read when asked for, and can be looked at many times."""

    def __init__(self, items: Iterable[Record | Problem]) -> None:
        self._items = iter(items)
        self._seen: list[Record | Problem] = []
        self._size = 0
        self._refusal: Refusal | None = None

    def __iter__(self) -> Iterator[Json]:
        for place in count():
            if place == len(self._seen) and not self._read_one():
                return
            if isinstance(item := self._seen[place], Record) and isinstance(item.value, dict):
                yield item.value

    def values(self) -> list[Json]:
        return list(self)

    def items(self) -> Items:
        """The whole file, from its start."""
        yield from self._seen
        if self._refusal:
            raise self._refusal
        yield from self._items

    def forget(self) -> None:
        """Frees the records, which can be very large, once `items` has passed them."""
        self._seen = []

    def _read_one(self) -> bool:
        if self._refusal or len(self._seen) >= _SAMPLE or self._size > _SAMPLE_SIZE:
            return False
        try:
            item = next(self._items, None)
        except Refusal as refusal:  # it is raised where the reading itself comes to this place
            self._refusal, item = refusal, None
        if item is not None:
            self._seen.append(item)
            self._size += item.size if isinstance(item, Record) else 0
        return item is not None


def format_of(record: Any, options: Options) -> str | None:
    if not isinstance(record, dict):
        return None
    found = next((name for name, format in FORMATS.items() if format.matches(record)), None)
    if not options.steps_key or options.steps_key not in record:
        return found
    turns = mappings(unpacked(record[options.steps_key]))
    if found == "openai-chat":
        return found if any(turn.keys() & {"role", "type", "lc"} for turn in turns) else "plain"
    if found not in _NAMED_STEPS_WIN:
        return found
    if any("speaker" in turn for turn in turns):
        return "potato"
    are_messages = as_mapping(options).speaker_key and any("role" in turn for turn in turns)
    return "openai-chat" if are_messages or is_conversation(turns) else "plain"


def plain_layout(record: Json) -> object:
    """What a record of only steps and single values is told by. None for any other record.

    The plain format comes last, so without this every other one is tried on each of its records.
    """
    steps = record.get("steps")
    if type(steps) is not list:
        return None
    names = [(key, type(value)) for key, value in record.items()]
    if any(kind in (dict, list) and key not in ("steps", "metadata") for key, kind in names):
        return None
    fields = set().union(*(step for step in steps if type(step) is dict))
    return None if "role" in fields or "type" in record else (names, fields)


def is_known(record: Json, options: Options) -> str | None:
    """The format of the record, or of those that it wraps."""
    wrapped = _unwrapped(Record(record, 1), options)
    return format_of(wrapped[0].value if wrapped else record, options)


def detect(items: Items, name: str, chosen: str | None, options: Options) -> tuple[str, Items]:
    """The format's name, and the records again from the start."""
    seen: list[Record | Problem] = []
    size = 0
    for item in _sample(items):
        if isinstance(item, Record) and not seen and (inner := _unwrapped(item, options)):
            return detect(chain(inner, items), name, chosen, options)
        seen.append(item)
        if isinstance(item, Record):
            if found := chosen or format_of(item.value, options):
                return found, chain(iter(seen), items)  # An iterator lets go of its list.
            if (size := size + item.size) > 2 * _SAMPLE_SIZE:
                break
    raise _unknown(seen, name)


def _sample(items: Items) -> Items:
    try:
        yield from islice(items, _SAMPLE)
    except NotTraces as refusal:  # in a zip, such a file is passed over like any unknown one
        raise UnknownFormat(str(refusal)) from None


def _unwrapped(record: Record, options: Options) -> list[Record]:
    """The records of a file like {"traces": [...]}."""
    if isinstance(record.value, dict):
        if rows := _data_frame_rows(record.value, options):
            return list(parts_of(record, rows))
        for key in _WRAPPERS:
            inner = record.value.get(key)
            if isinstance(inner, list) and inner and format_of(inner[0], options):
                return [] if format_of(record.value, options) else list(parts_of(record, inner))
    return []


def _data_frame_rows(frame: Json, options: Options) -> list[Any]:
    """Unless told otherwise, pandas writes JSON by column, with each cell under its row's name."""
    columns = list(frame.values())
    if len(columns) < 2 or not all(
        isinstance(column, dict) and column and column.keys() == columns[0].keys()
        for column in columns
    ):
        return []
    rows = [{name: column[row] for name, column in frame.items()} for row in columns[0]]
    return rows if format_of(rows[0], options) else []


def _unknown(seen: list[Record | Problem], name: str) -> UnknownFormat:
    if not seen:
        return UnknownFormat(f"{name} is empty: it holds no traces.")
    objects = mappings([item.value for item in seen if isinstance(item, Record)])
    if objects:
        fields = [key[:60] for key in objects[0]][:40]
        return UnknownFormat(f"{name} is not in a known trace format.", fields)
    cause = seen[0].message if isinstance(seen[0], Problem) else "It holds no JSON objects."
    if "JSON" in cause:
        cause += " Traces are read from JSON or JSON Lines, CSV and Parquet."
    return UnknownFormat(f"{name} could not be read. {cause}")
