"""Putting placeholders in the place of what the detectors find."""

import hashlib
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import TypeVar

import re2

from annotations.redacting import patterns, removed
from annotations.redacting.removed import Removed
from annotations.redacting.spans import END_OF_KEY, END_OF_TEXT, TITLES, CannotRedact, Span, Spans
from annotations.redacting.texts import rewritten

T = TypeVar("T")

PLACEHOLDER = re.compile(rf"\[(?:{'|'.join(TITLES).upper()})_[0-9a-f]{{8}}\]")
_PLACEHOLDER = re.compile(PLACEHOLDER.pattern.encode())
# Escapes in code and in JSON that was cut off, and a terminal's colors, would stick to a value.
_NOISE = re.compile(rb"\\{1,4}(?:[nrt]|u00[0-7][0-9a-fA-F])|\x1b\[[0-9;]{0,20}m")
_ESCAPING_A_QUOTE = re.compile(rb"""\\{1,7}(?=["'])""")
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

        `found` counts the different values of each kind. Raises `CannotRedact`.
        """
        try:
            if self.detects:
                value = self._pass(value, self._detect, found, numbers)
            if self.removed:
                value = self._pass(value, self._find_removed, found, numbers)
        except RecursionError:
            raise CannotRedact("This is nested too deeply to be redacted.") from None
        return value

    def message(self, text: str) -> str:
        """For a problem or a warning, which may quote a trace."""
        try:
            return self.redact(text)
        except CannotRedact as error:
            return str(error)

    def _find_removed(self, text: bytearray) -> Iterable[Span]:
        return removed.find(self.key, self.removed, bytes(text))

    def _detect(self, whole: bytearray) -> Iterable[Span]:
        own = list(patterns.find(self.patterns, bytes(whole))) if self.patterns else []
        _blank(whole, _ESCAPING_A_QUOTE, b" ")
        _blank(whole, _NOISE)
        text = bytes(whole)
        whole.clear()
        spans = [span for kind in sorted(set(self.kinds)) for span in _detectors()[kind](text)]
        return chain(spans, _elsewhere(spans, text), own)

    def _pass(
        self,
        value: T,
        find: Callable[[bytearray], Iterable[Span]],
        found: Counter[str] | None,
        numbers: bool,
    ) -> T:
        """All texts are searched as one, which is faster and shows a value beside its key."""
        whole, starts = bytearray(), [0]

        def gather(text: str, is_key: bool) -> str:
            whole.extend(text.encode(errors="surrogatepass"))
            whole.extend(END_OF_KEY if is_key else END_OF_TEXT)
            starts.append(len(whole))
            return text

        rewritten(value, gather, numbers=numbers)
        _blank(whole, _PLACEHOLDER)
        by_text = _by_text(find(whole), starts)
        whole.clear()
        if not by_text:
            return value
        if found is not None:
            values = {(span.kind, span.value) for spans in by_text.values() for span in spans}
            found.update(kind for kind, _value in values)
        places = iter(range(len(starts)))

        def put(text: str, is_key: bool) -> str:
            if (place := next(places)) not in by_text:
                return text
            old, new, done = text.encode(errors="surrogatepass"), bytearray(), 0
            for span in by_text[place]:
                new += old[done : span.start - starts[place]]
                new += self.placeholder(span.kind, span.value).encode()
                done = span.end - starts[place]
            new += old[done:]
            return new.decode(errors="replace")

        changed: T = rewritten(value, put, numbers=numbers)
        return changed


def _blank(text: bytearray, pattern: re.Pattern[bytes], filler: bytes = b"\n") -> None:
    """In place, since a trace can be large, and so that all else stays where it is."""
    for match in pattern.finditer(text):
        start, end = match.span()
        text[start:end] = filler * (end - start)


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
