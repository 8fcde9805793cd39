"""The texts that a search reads. Those of the trace itself are what any labeler of it sees."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from annotations.schemes.stored import notes_in
from annotations.search.words import holds_any
from tenants.prepared import AMONG, run_among
from traceformats.trace import Step, Trace

_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\[\\"/bfnrt]')
_COLOR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_JSON_START = re.compile(r'\s*[\[{"]')
_DECODE = json.JSONDecoder(parse_int=str, parse_float=str).decode  # numbers as they were written
_WRITTEN = f"""
    SELECT a.trace_id, r.content, r.reason
    FROM annotations_annotation a JOIN annotations_revision r ON r.id = a.current_id
    WHERE a.trace_id = {AMONG} AND a.kind NOT IN ('model', 'consensus') ORDER BY a.id"""


class Passage(NamedTuple):
    step: int | None  # None outside the steps
    text: str
    is_note: bool = False


def passages_of(trace: Trace, wanted: Callable[[str], bool] = bool) -> Iterator[Passage]:
    """`wanted` gets each text as it was written, before the cost of making it readable."""
    yield Passage(None, trace.task)
    for index, step in enumerate(trace.steps):
        told = (message.content for message in step.context if message.content != trace.task)
        for text in (*told, *_texts(step)):
            if text and wanted(text):
                yield Passage(index, _readable(text))
    closing = (message.content for message in trace.closing)
    for last in (*closing, trace.final_answer, trace.patch, trace.id, trace.task_id):
        if last and wanted(last):
            yield Passage(None, _readable(last))


def may_hold(words: Sequence[str], written: str) -> bool:
    """False only if none of the words is in the text, once that is readable."""
    return "\\u" in written or "\x1b" in written or holds_any(written, words)


def _texts(step: Step) -> Iterator[str]:
    yield from (step.reasoning, step.message)
    for call in step.calls:
        yield from (call.name, call.arguments)
    for result in step.results:
        yield result.content
    if step.web:
        yield from (step.web.element, step.web.url)
    if step.fields is not None:
        yield from _strings(step.metadata)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


def _readable(text: str) -> str:
    """Without JSON's escapes and a terminal's colors, which would stick to the next word."""
    if "\\" in text and _JSON_START.match(text):
        try:
            text = "\n".join(_leaves(_DECODE(text), []))
        except (ValueError, RecursionError):
            text = _ESCAPE.sub(lambda found: json.loads(f'"{found[0]}"'), text)
    return _COLOR.sub("", text) if "\x1b" in text else text


def _leaves(value: Any, found: list[str]) -> list[str]:
    if isinstance(value, str):
        found.append(_readable(value))
    elif isinstance(value, dict):
        for key, inner in value.items():
            found.append(f"{key}:")
            _leaves(inner, found)
    elif isinstance(value, list):
        for inner in value:
            _leaves(inner, found)
    else:
        found.append(json.dumps(value))
    return found


def notes_on(trace_pks: Collection[int]) -> defaultdict[int, list[Passage]]:
    """What people wrote in their current answers: notes, text answers and reasons."""
    found = defaultdict(list)
    for pk, *written in run_among(_WRITTEN, list(trace_pks)) if trace_pks else ():
        answer, reason = map(json.loads, written)
        for step, text in (*notes_in(answer), (None, reason)):
            if text:
                found[pk].append(Passage(step, text, is_note=True))
    return found
