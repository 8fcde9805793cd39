"""The records of one file, whether it holds JSON, CSV or Parquet."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO, Any

from traceformats.archives import Member
from traceformats.jsonstream import Record, read_records
from traceformats.limits import Limits, NotTraces
from traceformats.tables.csv_rows import looks_like_table, read_csv
from traceformats.tables.parquet_rows import read_parquet
from traceformats.trace import Problem

Items = Iterator[Record | Problem]

_START = 1 << 16
_TABLE_NAMES = (".csv", ".tsv", ".tab")
_NOT_TABLE_NAMES = (".json", ".jsonl", ".ndjson", ".traj", ".md", ".log", ".py", ".yaml", ".yml")
# By where a signature stands in the file, and its bytes.
_OTHER_FILES = {
    (0, b"PK\x03\x04"): "is a zip inside another archive. Unpack the outer one and upload this.",
    (257, b"ustar"): "is a tar archive. Unpack it and upload its files, or pack them as a zip.",
    (0, b"BZh"): "is packed with bzip2. Unpack it, or pack it as .gz, .zst or a zip.",
    (0, b"\xfd7zXZ"): "is packed with xz. Unpack it, or pack it as .gz, .zst or a zip.",
    (0, b"7z\xbc\xaf"): "is a 7z archive. Unpack it, or pack its files as a zip.",
    (0, b"\xd0\xcf\x11\xe0"): 'is an Office file. Save its table as "CSV UTF-8" and upload that.',
    (0, b"ARROW1"): "is an Arrow file. Save its table as Parquet and upload that.",
    (0, b"\xff\xff\xff\xff"): "is an Arrow file. Save its table as Parquet and upload that.",
    (0, b"version https://git-lfs"): "only points to a file in Git LFS. Download the file itself.",
}


class Allowance:
    """How much of each file is read. This one, for imports, has no end."""

    def is_spent(self, size: int) -> bool:
        """Called with the number of bytes that were just read."""
        return False


class _Enough(Exception):
    pass


class _Stream(io.RawIOBase):
    """A file from its start again. Closing this leaves the file open."""

    def __init__(self, start: bytes, rest: IO[bytes], allowance: Allowance) -> None:
        self._start, self._rest, self._allowance = io.BytesIO(start), rest, allowance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (data := self._start.read(len(buffer))):
            data = self._rest.read(len(buffer))
            if data and self._allowance.is_spent(len(data)):
                raise _Enough
        buffer[: len(data)] = data
        return len(data)


class Records:
    """Iterates once. `is_table` and `is_whole` are known as soon as they can be."""

    def __init__(self, member: Member, limits: Limits, allowance: Allowance | None = None) -> None:
        self._member, self._limits, self._allowance = member, limits, allowance or Allowance()
        self.is_table = False
        self.is_whole = True  # false once the allowance has ended the reading

    def __iter__(self) -> Items:
        try:
            yield from self._read(self._member.name, self._member.file)
            for name, file in self._member.rest:
                for item in self._read(name, file):
                    if isinstance(item, Problem):
                        item.file = name
                    yield item
        except _Enough:
            self.is_whole = False

    def _read(self, name: str, file: IO[bytes]) -> Items:
        start = file.read(_START)
        if self._allowance.is_spent(len(start)) and file is not self._member.file:
            raise _Enough
        content = io.BufferedReader(_Stream(start, file, self._allowance), _START)
        if start.startswith(b"PAR1"):
            self.is_table = True
            return self._parquet(file if file.seekable() else None, content)
        for (place, signature), advice in _OTHER_FILES.items():
            if start.startswith(signature, place) and not start.startswith((b"{", b"[")):
                raise NotTraces(f"{name} {advice}")
        if _is_csv(name.lower(), start):
            self.is_table = True
            return read_csv(content, start, self._limits)
        return read_records(content, self._limits)

    def _parquet(self, seekable: IO[bytes] | None, content: IO[bytes]) -> Items:
        """Parquet is read from its end, so a packed one is first unpacked to a nameless file."""
        with io.BytesIO() if seekable else tempfile.TemporaryFile() as copy:
            if not seekable:
                shutil.copyfileobj(content, copy)
            for item in read_parquet(seekable or copy, self._limits):
                yield item
                if self._allowance.is_spent(item.size if isinstance(item, Record) else 0):
                    raise _Enough


def _is_csv(name: str, start: bytes) -> bool:
    if start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith((b"{", b"[")):
        return False
    if name.endswith(_TABLE_NAMES):
        return True
    return not name.endswith(_NOT_TABLE_NAMES) and looks_like_table(start)
