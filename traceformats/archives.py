"""Opens an upload, whether it is a bare file, gzip, Zstandard or a zip, as streams."""

import copy
import gzip
import io
import lzma
import posixpath
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import zstandard

from traceformats.bundles import bundled
from traceformats.limits import Limits, Refusal, too_much_unpacked

_DAMAGE = (
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zstandard.ZstdError,
)
# What zipfile raises for a password, an unknown compression method or impossible offsets.
_ZIP_DAMAGE = (*_DAMAGE, RuntimeError, ValueError, OSError)
_DAMAGED = "The archive is damaged, cut off or locked with a password. Pack it again."
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
# pzstd starts with a frame that holds no content.
_PACKED = {b"\x1f\x8b": ".gz", b"\x28\xb5\x2f\xfd": ".zst", b"\x50\x2a\x4d\x18": ".zst"}
_ZSTANDARD = 93  # the number of the method in a zip


@dataclass(frozen=True)
class Member:
    name: str
    file: IO[bytes]
    neighbour: Callable[[str], bytes | None] = lambda path: None
    in_zip: bool = False
    # The further files, each with its name, of a log that is spread over several.
    rest: Iterable[tuple[str, IO[bytes]]] = ()


class _Budget:
    """The bytes that an upload may still unpack to."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._left = limits, limits.unpacked_bytes

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise too_much_unpacked(self._limits)


class _Unpacking(io.RawIOBase):
    def __init__(self, packed: Any, budget: _Budget | None = None) -> None:
        self._packed, self._budget = packed, budget

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size: int = self._packed.readinto(buffer)
        except _DAMAGE:
            raise Refusal(_DAMAGED) from None
        if self._budget:
            self._budget.spend(size)
        return size


class _ZstandardFile(io.RawIOBase):
    """The library's own reader takes a file that was cut off for a whole one."""

    def __init__(self, file: IO[bytes]) -> None:
        self._pieces, self._piece = self._unpack(file), io.BytesIO()

    def readinto(self, buffer: Any) -> int:
        while not (size := self._piece.readinto(buffer)):
            if (piece := next(self._pieces, None)) is None:
                break
            self._piece = io.BytesIO(piece)
        return size

    @staticmethod
    def _unpack(file: IO[bytes]) -> Iterator[bytes]:
        decompressor, frame, packed = zstandard.ZstdDecompressor(), None, b""
        while packed := packed or file.read(1024):  # which can unpack to 32 MB
            frame = frame or decompressor.decompressobj()
            yield frame.decompress(packed)
            frame, packed = (None, frame.unused_data) if frame.eof else (frame, b"")
        if frame:
            raise EOFError


def _unpacked(file: IO[bytes], ending: str, budget: _Budget) -> IO[bytes]:
    packed = gzip.GzipFile(fileobj=file, mode="rb") if ending == ".gz" else _ZstandardFile(file)
    return io.BufferedReader(_Unpacking(packed, budget), 1 << 16)


def members(file: IO[bytes], name: str, limits: Limits) -> Iterator[Member]:
    """The files that may hold traces. `file` must be seekable."""
    file.seek(0)
    start = file.read(4)
    file.seek(0)
    if ending := next((end for sign, end in _PACKED.items() if start.startswith(sign)), ""):
        yield Member(name.removesuffix(ending), _unpacked(file, ending, _Budget(limits)))
    elif start in (b"PK\x03\x04", b"PK\x05\x06"):
        yield from _zip_members(file, limits)
    else:
        yield Member(name, file)


def _zip_members(file: IO[bytes], limits: Limits) -> Iterator[Member]:
    try:
        archive = zipfile.ZipFile(file)
    except _ZIP_DAMAGE:
        raise Refusal(_DAMAGED) from None
    if len(archive.infolist()) > limits.zip_entries:
        raise Refusal(f"The zip has more than the limit of {limits.zip_entries:,} files. Split it.")
    budget = _Budget(limits)
    # zipfile never reads past an entry's stated size, so the stated sizes can be trusted.
    budget.spend(sum(entry.file_size for entry in archive.infolist()))
    entries = {
        _inside(entry.filename): entry
        for entry in archive.infolist()
        if not entry.filename.endswith(("/", "\\"))
    }
    if "xl/workbook.xml" in entries or {"mimetype", "content.xml"} <= entries.keys():
        raise Refusal('This is a spreadsheet file. Save its table as "CSV UTF-8" and upload that.')

    def neighbour(folder: str, path: str) -> bytes | None:
        path = path.replace("\\", "/").lstrip("/")
        for place in (posixpath.join(folder, path), path):
            if entry := entries.get(posixpath.normpath(place)):
                return _open(archive, entry).read(limits.image_bytes + 1)
        return None

    for path, parts in bundled(set(filter(_may_hold_traces, entries))).items():
        content = _open(archive, entries[path])
        name, ending = posixpath.splitext(path)
        if ending in _PACKED.values():
            path, content = name, _unpacked(content, ending, budget)
        beside = partial(neighbour, posixpath.dirname(path))
        rest = ((part, _open(archive, entries[part])) for part in parts[1:])
        yield Member(path, content, beside, in_zip=True, rest=rest)


def _may_hold_traces(path: str) -> bool:
    base = posixpath.basename(path)
    return not (base.startswith("._") or base == ".DS_Store" or base.lower().endswith(_PICTURES))


def _open_zstandard(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    """zipfile lacks this method before Python 3.14, but can still check the size and checksum."""
    packed, plain = copy.copy(entry), copy.copy(entry)
    packed.compress_type = plain.compress_type = zipfile.ZIP_STORED
    packed.file_size, plain.compress_size = entry.compress_size, entry.file_size
    del packed.CRC
    frames = zstandard.ZstdDecompressor().stream_reader(
        archive.open(packed), read_across_frames=True
    )
    return zipfile.ZipExtFile(frames, "r", plain)  # type: ignore[return-value]


def _open(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    try:
        is_zstandard = entry.compress_type == _ZSTANDARD
        content = _open_zstandard(archive, entry) if is_zstandard else archive.open(entry)
        return io.BufferedReader(_Unpacking(content), 1 << 16)
    except _ZIP_DAMAGE:
        raise Refusal(_DAMAGED) from None


def _inside(name: str) -> str:
    path = posixpath.normpath(name.replace("\\", "/"))
    if path.startswith(("/", "../")) or path[1:3] == ":/":
        raise Refusal(f'The zip names a file outside its own folder: "{name[:200]}".')
    return path
