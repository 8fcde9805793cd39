"""Whether a stored trace was read from an upload, told from the words that both hold."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from django.conf import settings

from annotations.importing.uploads import Upload
from traceformats.archives import Member, members
from traceformats.jsonstream import Record
from traceformats.limits import MB, Refusal
from traceformats.records import Records
from traceformats.steptext import as_text
from traceformats.trace import Trace

Phrase = tuple[str, ...]

_WORD = re.compile(r"\\+[nrt]|(\w+)")  # an escaped line break is no part of the next word
_UNESCAPED = re.compile(r"[A-Za-z0-9 ._-]{12,200}")  # the same in JSON as in the text itself
_CONTENT_HASH = re.compile(r"(^|:)[0-9a-f]{10,16}\Z")
_PHRASES_OF_A_TEXT, _TEXTS, _START, _OVERLAP = 6, 40, 4 * MB, 1000


def _texts(trace: Trace) -> Iterator[str]:
    """What the agent wrote comes first, since many traces share a task and a system prompt."""
    steps = trace.steps if len(trace.steps) < 10 else [*trace.steps[:5], *trace.steps[-5:]]
    for step in steps:
        yield from (step.reasoning, step.message, *(call.arguments for call in step.calls[:3]))
        yield from (result.content for result in step.results[:3])
    yield trace.task


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if word]


def phrases_of(trace: Trace) -> set[Phrase]:
    """Some runs of three words from all over the trace, and its id if a file gave it one."""
    found: set[Phrase] = {(word,) for word in _words(_CONTENT_HASH.sub("", trace.id))}
    for text in islice(filter(None, _texts(trace)), _TEXTS):
        lines = [_words(line) for line in text[:20_000].splitlines() if "[picture" not in line]
        runs = [run for words in lines for run in _runs(words) or [(word,) for word in words]]
        found.update(runs[:: len(runs) // _PHRASES_OF_A_TEXT + 1], runs[-1:])
    return found


def _runs(words: list[str]) -> list[Phrase]:
    return list(zip(words, words[1:], words[2:], strict=False))


def _members(upload: Upload) -> Iterator[Member]:
    for file in upload.files:
        with file.open() as content, suppress(Refusal):
            yield from members(content, file.name, settings.IMPORT_LIMITS)


def start_of(upload: Upload) -> bytes:
    start = b""
    with suppress(Refusal):
        for member in _members(upload):
            if len(start := start + member.file.read(_START - len(start))) >= _START:
                break
    return start


def may_come_from(start: bytes, first: Trace) -> bool:
    """A quick look for an earlier import's first trace. It spares most uploads a second reading."""
    pieces = (piece for text in _texts(first) for piece in _UNESCAPED.findall(text[:2000]))
    return all(piece.strip().encode() in start for piece in islice(pieces, 3))


def missing_from(upload: Upload, phrases: Iterable[Phrase]) -> set[Phrase]:
    missing = set(phrases)
    for member in _members(upload):
        missing.difference_update((word,) for word in _words(member.name))
        with suppress(Refusal):
            for record in Records(member, settings.IMPORT_LIMITS):
                text = as_text(record.value) if isinstance(record, Record) else ""
                for start in range(0, len(text), MB):
                    words = _words(text[start : start + MB + _OVERLAP])
                    missing.difference_update(_runs(words), zip(words))
                if not missing:
                    return missing
    return missing
