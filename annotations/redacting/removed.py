"""Recognizing a removed value without keeping it.

A mark is a text's length, a 16-bit sum of its bytes and its keyed hash. The sum can be had for
every place in a text at once, so that only a few places need hashing.
"""

import hashlib
import json
import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, quote_plus

from annotations.redacting.spans import Span, Spans

_CHUNK = 1 << 20
_UNICODE = re.compile(rb"(?:\\u[0-9a-fA-F]{4})+")
_BACKSLASHES = re.compile(rb"\\{2,}")
_AS_LETTERS = bytes.maketrans(b"\n\r\t\b\f", b"nrtbf")

Mark = tuple[int, int, str]


class Removed(NamedTuple):
    name: str  # a keyed hash of the value
    spellings: Sequence[Mark]
    flat: Sequence[Mark]  # of the spellings after `flattened`


def describe(key: bytes, value: str) -> Removed:
    value = value.replace("\r\n", "\n")
    texts = {value, value.replace("\n", "\r\n"), quote(value, safe=""), quote_plus(value)}
    with suppress(ValueError):  # it may have been copied out of JSON
        texts.add(json.loads(f'"{value}"'))
    escaped = {json.dumps(t, ensure_ascii=only)[1:-1] for t in texts for only in (True, False)}
    spellings = {t.encode(errors="replace") for t in texts | escaped | {value.replace("/", r"\/")}}
    return Removed(
        _digest(key, value.encode(errors="replace")),
        sorted(_mark(key, text) for text in spellings),
        sorted({_mark(key, flattened(text)) for text in spellings}),
    )


def flattened(data: bytes) -> bytes:
    """The same bytes for a text however often it was quoted as JSON or CSV."""
    if b"\\u" in data:
        data = _UNICODE.sub(
            lambda run: json.loads(b'"%s"' % run[0]).encode(errors="replace"),
            _BACKSLASHES.sub(rb"\\", data),
        )
    return data.translate(_AS_LETTERS, b'\\"')


def may_hold(key: bytes, values: Iterable[Removed], data: bytes) -> bool:
    """For stored bytes and files, whose format need not be known."""
    return any(_places(key, [mark for value in values for mark in value.flat], flattened(data)))


def find(key: bytes, values: Sequence[Removed], text: bytes) -> Spans:
    names = {mark[2]: value.name for value in values for mark in value.spellings}
    marks = [mark for value in values for mark in value.spellings]
    for start, end, digest in _places(key, marks, text):
        yield Span(start, end, "removed", names[digest].encode())


def _places(key: bytes, marks: Sequence[Mark], text: bytes) -> Iterator[tuple[int, int, str]]:
    import numpy as np  # the models import this module, and most processes never get here

    digests, weights = {mark[2] for mark in marks}, np.array(_weights(key), np.uint16)
    wanted = {(length, total) for length, total, _digest in marks}
    longest = max((length for length, _total in wanted), default=0)
    for offset in range(0, len(text), _CHUNK):
        part = np.frombuffer(b"\0" + text[offset : offset + _CHUNK + longest - 1], np.uint8)
        sums = np.cumsum(weights[part], dtype=np.uint16)
        for length, total in wanted:
            for place in np.flatnonzero(sums[length:] - sums[:-length] == total).tolist():
                start = offset + place
                if (digest := _digest(key, text[start : start + length])) in digests:
                    yield start, start + length, digest


def _weights(key: bytes) -> tuple[int, ...]:
    return struct.unpack("<256H", hashlib.shake_256(key).digest(512))


def _mark(key: bytes, text: bytes) -> Mark:
    total = sum(map(_weights(key).__getitem__, text)) % 2**16
    return len(text), total, _digest(key, text)


def _digest(key: bytes, text: bytes) -> str:
    return hashlib.blake2s(text, key=key, person=b"removed", digest_size=12).hexdigest()
