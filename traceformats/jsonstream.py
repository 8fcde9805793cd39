"""Streams the values of a JSON file: lines, array items, or objects one after another."""

import gc
import io
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import IO, Any

import msgspec

from traceformats.limits import BadRecord, Limits, NotTraces, size_text
from traceformats.trace import Problem

_CHUNK = 1 << 18
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_CONTAINER = re.compile(r'"(?:[^"\\]++|\\.)*+"?|([\[{])|([\]}])', re.DOTALL)
# What OpenCode, Gemini CLI and Codex print before their JSON, and a redirection catches with it.
_NOTICES = (
    r"Exporting session: ses_[A-Za-z0-9_]+|Loaded cached credentials\."
    r"|YOLO mode is enabled\. All tool calls will be automatically approved\."
    r"|Reading (?:prompt|additional input) from stdin\.\.\."
)
_GAP = re.compile(rf"(?:[\s,\ufeff]++|{_NOTICES})*+")  # a BOM is left where files were joined


class NotUtf8(NotTraces):
    def __init__(self, line: int) -> None:
        super().__init__(
            f"The file is not UTF-8 (see line {line}). Save it as UTF-8 and try again."
        )


@dataclass(slots=True)
class Record:
    value: Any
    line: int
    array: int = 0  # which of the file's top-level arrays held it, from 1
    warnings: list[str] = field(default_factory=list)
    size: int = 0  # in characters


class Decoder:
    """Decodes JSON as programs really write it into values that strict JSON can hold."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._warnings: list[str] = []
        self._json = json.JSONDecoder(parse_constant=self._number, parse_float=self._number)

    def _number(self, text: str) -> float | None:
        number = float(text)
        if math.isfinite(number):
            return number
        self._warnings.append(f"{text[:20]} is not a number that JSON can hold and became null.")
        return None

    def decode(self, text: str, start: int = 0) -> tuple[Any, int, list[str]]:
        """The value at `start`, where it ends, and what had to be repaired."""
        self._warnings = []
        _check_containers(text, start, self._limits.containers)
        too_deep = f"The record is nested more than {self._limits.nesting} levels deep."
        try:
            value, end = self._json.raw_decode(text, start)
        except RecursionError:
            raise BadRecord(too_deep) from None
        except json.JSONDecodeError:
            raise
        except ValueError:
            raise BadRecord("The record has a number with thousands of digits.") from None
        if _deeper_than(value, self._limits.nesting):
            raise BadRecord(too_deep)
        try:
            msgspec.json.encode(value)  # the quickest way to find a lone surrogate
        except UnicodeEncodeError:
            text[start:end].encode()  # fails only where the file's own bytes were not UTF-8
            value = json.loads(_HALF_CHARACTER.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
            self._warnings.append("Half of a character, such as a cut emoji, became \ufffd.")
        return value, end, list(dict.fromkeys(self._warnings))


def _check_containers(text: str, start: int, limit: int) -> None:
    """Counts the lists and objects of the value at `start`, before memory is spent on them."""
    if len(text) - start <= 2 * limit or text.count("{", start) + text.count("[", start) <= limit:
        return
    opened = depth = 0
    for found in _CONTAINER.finditer(text, start):
        if found.lastindex == 1:
            opened, depth = opened + 1, depth + 1
        elif found.lastindex == 2:
            depth -= 1
        if depth <= 0:
            return
        if opened > limit:
            raise BadRecord(f"The record holds more than the limit of {limit:,} lists and objects.")


def _deeper_than(value: Any, limit: int) -> bool:
    level = [value]
    for _ in range(limit):
        # The items of all lists and objects of a level, without a loop in Python.
        if not (level := gc.get_referents(*level)):
            return False
    return any(type(item) in (dict, list) for item in level)


class _Rejoined(io.RawIOBase):
    """The rest of a file, after what was read of it already. Closing it leaves the file open."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._start.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class _Window:
    """The part of a text file that is being read, and the line that it has come to."""

    def __init__(self, file: IO[bytes], line: int) -> None:
        # Bytes that are not UTF-8 are carried along, so that a line cut mid-character is only that.
        self.source = io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape")
        self.text = ""
        self.at = 0
        self.line = line
        self.column = 0

    def extend(self) -> bool:
        more = self.source.read(max(_CHUNK, len(self.text) - self.at))
        if more:
            self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)

    def move(self, to: int) -> None:
        last_break = self.text.rfind("\n", self.at, to)
        if last_break < 0:
            self.column += to - self.at
        else:
            self.line += self.text.count("\n", self.at, last_break + 1)
            self.column = to - last_break - 1
        self.at = to

    def peek(self) -> str:
        """Moves to the next value and gives its first character; nothing at the end."""
        while True:
            gap = _GAP.match(self.text, self.at)
            self.move(gap.end() if gap else self.at)
            if self.at < len(self.text) or not self.extend():
                return self.text[self.at : self.at + 1]

    def skip_record(self) -> None:
        """Moves past a broken record, to the next line that is indented no further than it."""
        indent = min(self.column, 16)
        start = re.compile(rf"\n(?=[ \t]{{0,{indent}}}[^\s\]}}])")
        while not (found := start.search(self.text, self.at)):
            self.move(max(self.at, len(self.text) - indent - 2))
            if not self.extend():
                self.move(len(self.text))
                return
        self.move(found.end())


def read_records(file: IO[bytes], limits: Limits) -> Iterator[Record | Problem]:
    """Lines of strict JSON go straight from bytes, up to the first line that is anything else."""
    for line in count(1):
        if (data := file.read(1)) == b"{":
            data += file.readline(limits.record_bytes)
        elif not data:
            return
        if (value := _strict_object(data, limits)) is None:
            break
        yield Record(value, line, size=len(data))
    window = _Window(io.BufferedReader(_Rejoined(data, file)), line)
    window.extend()
    if line == 1 and "\0" in window.text[:4]:  # UTF-16 or UTF-32
        raise NotUtf8(1)
    yield from _values(window, limits)


def _strict_object(line: bytes, limits: Limits) -> Any:
    if not line.startswith(b"{") or len(line) > limits.record_bytes:
        return None
    if len(line) > 2 * limits.containers and sum(map(line.count, b"{[")) > limits.containers:
        return None
    try:
        value = msgspec.json.decode(line)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None
    return None if _deeper_than(value, limits.nesting) else value


def _values(window: _Window, limits: Limits) -> Iterator[Record | Problem]:
    decoder = Decoder(limits)
    arrays, array, array_line = 0, 0, 0
    while first := window.peek():
        line = window.line
        if first == ("]" if array else "["):
            arrays += not array
            array, array_line = (0 if array else arrays), line
            window.move(window.at + 1)
            continue
        try:
            value, warnings, size = _next_value(window, decoder, limits)
        except BadRecord as error:
            window.skip_record()
            ended = not window.peek()
            yield Problem(line=line, message=f"{error}{_lost(window, line, array_line, array)}")
            if ended or line == array_line:
                array = 0
        else:
            yield Record(value, line, array, warnings, size)
    if array:
        message = "The file ends before its list is closed, so it may have been cut off."
        yield Problem(line=window.line, message=message)


def _lost(window: _Window, line: int, array_line: int, array: int) -> str:
    if array and line == array_line:
        return " The rest of the list on this line could not be read."
    return f" Reading went on at line {window.line}." if window.line > line + 1 else ""


def _next_value(window: _Window, decoder: Decoder, limits: Limits) -> tuple[Any, list[str], int]:
    too_large = f"The record is larger than the limit of {size_text(limits.record_bytes)}."
    while True:
        try:
            value, end, warnings = decoder.decode(window.text, window.at)
        except UnicodeEncodeError:
            raise NotUtf8(window.line) from None
        except json.JSONDecodeError as error:
            if error.msg.startswith("Unterminated") or error.pos > len(window.text) - 16:
                if len(window.text) - window.at > limits.record_bytes:
                    raise BadRecord(too_large) from None
                if window.extend():
                    continue
            raise BadRecord(_syntax_message(window, error)) from None
        if (size := end - window.at) > limits.record_bytes:
            raise BadRecord(too_large)
        window.move(end)
        return value, warnings, size


def _syntax_message(window: _Window, error: json.JSONDecodeError) -> str:
    line = window.line + window.text.count("\n", window.at, error.pos)
    column = error.colno if line > window.line else window.column + error.pos - window.at + 1
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    if window.text.startswith("\n", error.pos):
        cause = "The line ends in the middle of a text"
    return f"Not valid JSON: {cause} (line {line}, column {column})."
