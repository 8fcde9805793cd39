"""Putting placeholders in the place of what the detectors find."""

import hashlib
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, chain
from typing import Any, TypeVar

import re2

from annotations.redacting import patterns, removed
from annotations.redacting.removed import Removed
from annotations.redacting.spans import END_OF_KEY, END_OF_TEXT, TITLES, Span, Spans
from annotations.redacting.texts import rewritten

T = TypeVar("T")

PLACEHOLDER = re.compile(rf"\[(?:{'|'.join(TITLES).upper()})_[0-9a-f]{{8}}\]")
_PLACEHOLDER = re.compile(PLACEHOLDER.pattern.encode())
# Escapes in code and in JSON that was cut off, and a terminal's colors, would stick to a value.
_NOISE = re.compile(rb"\\{1,4}(?:[nrt]|u00[0-7][0-9a-fA-F])|\x1b\[[0-9;]{0,20}m")
_ESCAPED_QUOTE = re.compile(rb"""\\{1,7}["']""")
_MOST_SPREAD, _LONGEST_SPREAD, _SHORTEST_SPREAD = 500, 300, 6


@cache
def _detectors() -> dict[str, Callable[[bytes], Spans]]:
    # Their libraries take half a second to load, and most processes never need them.
    from annotations.redacting import personal, secrets

    return {
        "secret": secrets.find,
        "email": personal.emails,
        "phone": personal.phones,
        "card": personal.cards,
        "iban": personal.ibans,
    }


@dataclass(frozen=True)
class Redactor:
    """What a project replaces. It is false if that is nothing."""

    key: bytes = b""
    kinds: Sequence[str] = ()
    patterns: Sequence[str] = ()
    removed: Sequence[Removed] = ()

    def __bool__(self) -> bool:
        return self.detects or bool(self.removed)

    @property
    def detects(self) -> bool:
        return bool(self.kinds or self.patterns)

    @property
    def of_removed(self) -> "Redactor":
        return replace(self, kinds=(), patterns=())

    def placeholder(self, kind: str, value: bytes) -> str:
        """The same for a value throughout a project. Without the key it tells nothing about it."""
        digest = hashlib.blake2s(value, key=self.key, person=b"redact", digest_size=4)
        return f"[{kind.upper()}_{digest.hexdigest()}]"

    def may_hold_removed(self, data: bytes) -> bool:
        return bool(self.removed) and removed.may_hold(self.key, self.removed, data)

    def redact(self, value: T, found: Counter[str] | None = None, *, numbers: bool = True) -> T:
        """A copy of a text, a trace or JSON values; `value` itself if nothing is found.

        `found` counts the different values of each kind. Raises `patterns.TooSlow`.
        """
        if self.detects:
            value = self._pass(value, self._detect, found, numbers)
        if self.removed:
            value = self._pass(value, self._find_removed, found, numbers)
        return value

    def message(self, text: str) -> str:
        """For a problem or a warning, which may quote a trace."""
        try:
            return self.redact(text)
        except patterns.TooSlow as error:
            return str(error)

    def _find_removed(self, text: bytes) -> Iterable[Span]:
        return removed.find(self.key, self.removed, text)

    def _detect(self, text: bytes) -> Iterable[Span]:
        own = list(patterns.find(self.patterns, text))
        text = _ESCAPED_QUOTE.sub(lambda quote: quote[0][-1:].rjust(len(quote[0])), text)
        text = _NOISE.sub(_blank, text)
        spans = [span for kind in sorted(set(self.kinds)) for span in _detectors()[kind](text)]
        return chain(spans, _elsewhere(spans, text), own)

    def _pass(
        self,
        value: T,
        find: Callable[[bytes], Iterable[Span]],
        found: Counter[str] | None,
        numbers: bool,
    ) -> T:
        """All texts are searched as one, which is faster and shows a value beside its key."""
        parts: list[bytes] = []

        def gather(text: str, is_key: bool) -> str:
            end = END_OF_KEY if is_key else END_OF_TEXT
            parts.append(text.encode(errors="surrogatepass") + end)
            return text

        rewritten(value, gather, numbers=numbers)
        starts, whole = [0, *accumulate(map(len, parts))], b"".join(parts)
        parts.clear()
        by_text = _by_text(find(_PLACEHOLDER.sub(_blank, whole)), starts)
        if not by_text:
            return value
        if found is not None:
            values = {(span.kind, span.value) for spans in by_text.values() for span in spans}
            found.update(kind for kind, _value in values)
        places = iter(range(len(starts)))

        def put(text: str, is_key: bool) -> str:
            if (place := next(places)) not in by_text:
                return text
            pieces, done = [], starts[place]
            for span in by_text[place]:
                pieces += whole[done : span.start], self.placeholder(span.kind, span.value).encode()
                done = span.end
            pieces.append(whole[done : starts[place + 1] - len(END_OF_TEXT)])
            return b"".join(pieces).decode(errors="replace")

        changed: Any = rewritten(value, put, numbers=numbers)
        return changed


def _blank(match: re.Match[bytes]) -> bytes:
    return b"\n" * len(match[0])


def _elsewhere(spans: list[Span], text: bytes) -> Spans:
    """A password that was found beside its name is also replaced where it stands alone."""
    known = {
        text[span.start : span.end]: span
        for span in spans
        if span.spreads and _SHORTEST_SPREAD <= span.end - span.start <= _LONGEST_SPREAD
    }
    if not known:
        return
    options = re2.Options()
    options.longest_match, options.encoding = True, re2.Options.Encoding.LATIN1
    literals = b"|".join(map(re2.escape, list(known)[:_MOST_SPREAD]))
    try:
        for match in re2.compile(literals, options).finditer(text):
            start, end = match.span()
            if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
                yield known[match[0]]._replace(start=start, end=end)
    finally:
        re2.purge()  # or its cache would keep the values, and megabytes for each trace


def _by_text(spans: Iterable[Span], starts: list[int]) -> dict[int, list[Span]]:
    """Each within its text. Those that overlap become one."""
    found: dict[int, list[Span]] = defaultdict(list)
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        place = bisect_right(starts, span.start) - 1
        end = min(span.end, starts[place + 1] - len(END_OF_TEXT))
        if end <= span.start:
            continue
        earlier = found[place]
        if not earlier or earlier[-1].end <= span.start:
            earlier.append(span._replace(end=end))
        elif earlier[-1].end < end:
            earlier[-1] = earlier[-1]._replace(end=end)
    return found
