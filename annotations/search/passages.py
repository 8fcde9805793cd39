"""The texts that a search reads. Those of the trace itself are what any labeler of it sees."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from annotations.models import Annotation, Kind
from annotations.schemes.stored import notes_in
from traceformats.trace import Step, Trace

_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\[\\"/bfnrt]')
_COLOR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_JSON_START = re.compile(r'\s*[\[{"]')
_DECODE = json.JSONDecoder(parse_int=str, parse_float=str).decode  # numbers as they were written


class Passage(NamedTuple):
    step: int | None  # None outside the steps
    text: str
    is_note: bool = False


def passages_of(trace: Trace) -> Iterator[Passage]:
    yield Passage(None, trace.task)
    for index, step in enumerate(trace.steps):
        for message in step.context:
            if message.content != trace.task:
                yield Passage(index, _readable(message.content))
        for text in _texts(step):
            if text:
                yield Passage(index, _readable(text))
    closing = (message.content for message in trace.closing)
    for last in (*closing, trace.final_answer, trace.patch, trace.id, trace.task_id):
        if last:
            yield Passage(None, _readable(last))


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
    written = Annotation.objects.filter(trace_id__in=trace_pks).order_by("pk")
    written = written.exclude(kind__in=(Kind.MODEL, Kind.CONSENSUS))
    found = defaultdict(list)
    for pk, answer, reason in written.values_list("trace", "current__content", "current__reason"):
        for step, text in (*notes_in(answer), (None, reason)):
            if text:
                found[pk].append(Passage(step, text, is_note=True))
    return found
