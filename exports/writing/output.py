"""The folder that a format writes into."""

import hashlib
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, TypedDict

import msgspec

from exports.writing.changes import Withdrawal
from exports.writing.ledger import Ledger
from exports.writing.pieces import Pieces

_ENCODER = msgspec.json.Encoder()
# JSON allows these in a string, and many readers of lines take them for line ends.
_LINE_BREAKS = {char.encode(): b"\\u%04x" % ord(char) for char in "\x85\u2028\u2029"}


class File(TypedDict):
    name: str
    bytes: int
    sha256: str
    rows: int


def encode(value: Any) -> bytes:
    """Strict JSON on one line."""
    data = _ENCODER.encode(value)
    if not data.isascii():
        for char, escape in _LINE_BREAKS.items():
            # One byte is found much faster than three.
            first, last = data.find(char[-1]), data.rfind(char[-1])
            if first >= 0 and data.find(char, max(first - 2, 0), last + 1) >= 0:
                data = data.replace(char, escape)
    return data


class Stream:
    """A file that is written piece by piece, and counts its rows."""

    def __init__(self, out: "Output", name: str, file: Pieces) -> None:
        self.out, self.name, self.file = out, name, file

    def line(self, record: Any) -> None:
        self.encoded_line(encode(record))

    def encoded_line(self, line: bytes) -> None:
        self.file.write(line)
        self.file.write(b"\n")
        self.out.rows[self.name] += 1

    def open_list(self, key: str) -> None:
        """Begins a JSON object with a list of any length; `close_list` adds its other keys."""
        self.file.write(b'{"%s":[' % key.encode())

    def item(self, record: Any) -> None:
        self.file.write((b",\n" if self.out.rows[self.name] else b"\n") + encode(record))
        self.out.rows[self.name] += 1

    def close_list(self, rest: dict[str, Any]) -> None:
        self.file.write(b"\n]," + encode(rest)[1:] + b"\n")


class Output(ExitStack):
    def __init__(self, folder: Path, schemes: dict[int, str], *, trial: bool = False) -> None:
        super().__init__()
        self.trial = trial  # a preview: its files are all text, and need not reach the disk
        self.sides: dict[int, str] | None = None  # by task, in a named dataset
        self.folder = folder
        self.schemes = schemes  # YAML by version
        self.ledger = Ledger()
        self.rows: dict[str, int] = {}  # by file, in the order in which they are listed
        self.counts: Counter[str] = Counter()  # what a format changed or dropped within traces
        self.withdrawn: list[Withdrawal] = []
        self.stats: dict[str, Any] = {}
        self._streamed: dict[str, Pieces] = {}

    def path(self, name: str) -> Path:
        self.rows.setdefault(name, 0)
        return self.folder / name

    def stream(self, name: str) -> Stream:
        self._streamed[name] = pieces = Pieces(self.path(name), synced=not self.trial)
        return Stream(self, name, self.enter_context(closing(pieces)))

    def document(self, name: str, value: Any) -> None:
        self.path(name).write_bytes(msgspec.json.format(encode(value)) + b"\n")

    def describe(self, name: str) -> File:
        path = self.folder / name
        if pieces := self._streamed.get(name):
            digest = pieces.digest.hexdigest()
        else:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        return File(name=name, bytes=path.stat().st_size, sha256=digest, rows=self.rows[name])
