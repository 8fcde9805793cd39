"""Checks a trace against the record that it was read from, and warns of what looks misread."""

import re
from collections import Counter, defaultdict
from typing import Any

from traceformats.lost_text import Search
from traceformats.source import RecordContext
from traceformats.trace import Message, Step, Trace
from traceformats.values import Json, mapping, mappings, unpacked

_LISTED = 5
_BASE64 = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[A-Za-z0-9+/_-]+", re.ASCII)
# An agent may well answer in JSON. These fields mark a message or a call that was not unpacked.
_MESSAGE_FIELDS = frozenset({
    "role", "parts", "tool_calls", "toolCalls", "toolCallId", "tool_call_id", "function_call",
    "functionCall", "toolUse", "choices", "candidates", "kwargs", "block_type", "$type",
})  # fmt: skip
_PRINTED_OBJECT = re.compile(
    r"\[?(?=[A-Z])\w{0,40}(Message|Response|Completion|Call)\w{0,40}\(\w+=|\[?\{'role': "
)
_CLOSING = frozenset("}])")
_FAULTS = {
    "empty": "No text and no tool call: {}. The file may not have recorded the reply.",
    "raw": "A message or tool call is shown as raw data, because its shape is not known: {}.",
    "base64": "Base64 data is shown as text, not as a picture or file: {}.",
    "twice": "The same message or tool call appears twice in a row: {}.",
    "unanswered": "No tool call has a result: {}. The results are missing or were not recognized.",
}


def check(record: Json, trace: Trace, source: RecordContext) -> None:
    """Adds a warning to `source` for each kind of fault, with the steps or fields that have it."""
    texts = _texts(trace)
    for fault, numbers in _faults(trace, texts).items():
        source.warn(_FAULTS[fault].format(_steps(numbers)))
    search = Search(texts, lambda: _kept(trace), source.skipped)
    if source.spoken is None:
        search.look_through(_not_kept_whole(record, trace))
    for place, value in source.spoken or []:
        search.look_through(value, place, any_field=True)
    for place, value in source.outputs:
        search.look_for_output(value, place)
    for place, text in search.lost[:_LISTED]:
        start = " ".join(text[:200].split())
        quoted = start if len(start) <= 60 else f"{start[:60]}…"
        source.warn(f'Text in the file is not in the trace, at {_readable(place)}: "{quoted}"')
    if len(search.lost) > _LISTED:
        source.warn("More text than is listed here was left out of this trace.")


def _not_kept_whole(record: Json, trace: Trace) -> Json:
    """Metadata, ground truth and plain steps are stored as they were written."""
    hidden, written = mapping(trace.ground_truth), [step.fields for step in trace.steps]
    return {
        key: value
        for key, value in record.items()
        if type(value) is not int
        and value is not trace.task
        and value is not trace.ground_truth
        and value != written
        and value != (trace.metadata[key] if key in trace.metadata else hidden.get(key))
    }


def _kept(trace: Trace) -> list[Any]:
    return [trace.metadata, trace.ground_truth, *((s.fields, s.metadata) for s in trace.steps)]


def _readable(place: str) -> str:
    """The lines of a log are gathered under `items`, which is no name that the file has."""
    gathered = re.match(r"items\[(\d+)\]\.?", place)
    return f"entry {int(gathered[1]) + 1}, {place[gathered.end() :]}" if gathered else place


def _texts(trace: Trace) -> list[str]:
    texts = [trace.task, trace.final_answer or "", trace.patch or ""]
    add = texts.append
    for step in trace.steps:
        for message in step.context:
            add(message.content)
        add(step.reasoning)
        add(step.message)
        for call in step.calls:
            add(call.arguments)
            if call.result:
                add(call.result.content)
        for result in step.observations:
            add(result.content)
    return texts + [message.content for message in trace.closing]


def _faults(trace: Trace, texts: list[str]) -> dict[str, list[int]]:
    """The numbers of the steps that have each fault."""
    faults: dict[str, list[int]] = defaultdict(list)
    before = None
    for number, step in enumerate(trace.steps, 1):
        if not (step.message or step.calls or step.reasoning or step.observations or step.web):
            faults["empty"].append(number)
        elif step.message[-1:] in _CLOSING and _is_raw(step.message):
            faults["raw"].append(number)
        if step.fields is None and _repeats(step, before):
            faults["twice"].append(number)
        before = step
    if [text for text in texts if len(text) > 600 and text.find(" ", 300, 600) < 0]:
        for number, step in enumerate(trace.steps, 1):
            shown = [
                step.message,
                *(m.content for m in step.context),
                *(r.content for r in step.results),
            ]
            if any(map(_is_base64, shown)):
                faults["base64"].append(number)
    if not any(step.results for step in trace.steps):
        calling = [number for number, step in enumerate(trace.steps, 1) if step.calls]
        if calling and calling[0] < len(trace.steps):  # a run may well be cut off at its last call
            faults["unanswered"] = calling
    return faults


def _is_base64(text: str) -> bool:
    sample = text[300:600]
    return len(sample) == 300 and " " not in sample and bool(_BASE64.fullmatch(sample))


def _steps(numbers: list[int]) -> str:
    more = f" and {len(numbers) - _LISTED:,} more" if len(numbers) > _LISTED else ""
    return f"step{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:_LISTED]))}{more}"


def _is_raw(message: str) -> bool:
    if _PRINTED_OBJECT.match(message):
        return True
    return message[0] in "[{" and any(
        not _MESSAGE_FIELDS.isdisjoint(value) or "name" in mapping(value.get("function"))
        for value in mappings(unpacked(message))
    )


def _repeats(step: Step, before: Step | None) -> bool:
    """An agent that loops gets an answer in between. A misreading leaves none."""
    if len(step.calls) > 1:
        answered = {(call.name, call.arguments) for call in step.calls if call.result}
        if any((c.name, c.arguments) in answered for c in step.calls if not (c.result or c.id)):
            return True
    # A call without an id may be the program's, which hands the reply on to a tool.
    if len(step.message) > 2 and any(c.id and c.arguments == step.message for c in step.calls):
        return True
    if step.context:
        return _retells(step.context, before)
    if before is None or step.message != before.message:
        return False
    same = (step.reasoning, step.calls) == (before.reasoning, before.calls)
    return same and bool(step.message or step.calls) and not before.results


def _retells(context: list[Message], before: Step | None) -> bool:
    said = before.message if before else ""
    for place, message in enumerate(context):
        if place and message == context[place - 1]:
            return True
        if said and message.role == "assistant" and message.content == said:
            return True
    return False


def what_was_found(record: Json) -> str:
    """The speakers of a record in which no agent speaks, as a sentence for its refusal."""
    found: Counter[str] = Counter()
    lists: list[Any] = [value for value in record.values() if isinstance(value, list)]
    for entry in (entry for value in lists for entry in mappings(value)):
        key = next((k for k in ("role", "from", "type", "kind") if type(entry.get(k)) is str), None)
        if key:
            found[f'{key} "{entry[key][:40]}"'] += 1
    return f" Its entries have: {counted(found)}." if found else ""


def counted(found: Counter[str]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in found.most_common(8))
