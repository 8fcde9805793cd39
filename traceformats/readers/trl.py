"""Rows for TRL's trainers, this platform's own exports among them, with their labels."""

from collections.abc import Iterable, Iterator
from typing import Any

from traceformats.dialects.chat import read_messages
from traceformats.dialects.conversation import joined
from traceformats.fields import describe
from traceformats.jsonstream import Record
from traceformats.limits import BadRecord, Limits, check_steps
from traceformats.mapping.labels import people_only, score_of
from traceformats.mapping.names import TASKS
from traceformats.readers import plain
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Labels, Step, Trace
from traceformats.values import Json, mapping, mappings, number, text, unpacked, without

_FINAL_ORIGINS = ("agreed", "adjudicated", "reference")
_OF_THE_LABELS = ("source", "origin", "step_index", "label", "labels", "score", "scores")
_SIDES = ("chosen", "rejected")
# What gathering adds to a row: its labels by message, and that other traces share its id.
_MARKS, _SEVERAL = "\0marks", "\0several"


def _is_own(row: Json) -> bool:
    return "trace_id" in row and "source" in row and "origin" in row


def _described(
    trace: Trace, row: Json, used: Iterable[str], labels: Labels | None, source: RecordContext
) -> Found:
    row = {key: value for key, value in row.items() if value is not None}
    if not _is_own(row):
        return describe(trace, row, source.options, (*used, "step_index")), labels
    trace = describe(trace, row, source.options, (*used, *_OF_THE_LABELS))
    origin = text(row, "origin")
    if trace.id and origin not in _FINAL_ORIGINS:  # a row for each source's labels
        trace.id += f":{text(row, 'source')}"
    return trace, people_only(labels, row, source)


def _score(label: Any, exact: Any, zero_means: str = "wrong") -> float | None:
    """Our exports have the label's own score beside true or false."""
    return score_of(label, zero_means) if number(exact) is None else number(exact)


def _read_stepwise(row: Json, source: RecordContext) -> Found:
    texts, labels = unpacked(row.get("completions")), unpacked(row.get("labels"))
    if not (isinstance(texts, list) and isinstance(labels, list) and len(texts) == len(labels)):
        raise BadRecord('"completions" and "labels" must be lists of the same length.')
    check_steps(len(texts), source.limits)
    exact = row.get("scores") if _is_own(row) else None
    if not isinstance(exact, list) or len(exact) != len(labels):
        exact = [None] * len(labels)
    zero_means = "neutral" if -1 in labels else "wrong"
    scores = enumerate(_score(*pair, zero_means) for pair in zip(labels, exact, strict=True))
    reference = Labels(scores={index: score for index, score in scores if score is not None})
    task = text(row, "prompt")
    if asked := [m for m in mappings(row.get("prompt")) if "role" in m]:
        task = joined(*(m.content for m in read_messages(asked, source).pending)) or task
    elif _is_own(row):
        source.skipped.append(task)
        task = task.removeprefix("User: ").removesuffix("\n")
    trace = Trace(id="", task=task, style="plain", steps=[_plain_step(one) for one in texts])
    used = ("prompt", "completions")
    return _described(trace, row, used, reference if reference.scores else None, source)


def _plain_step(written: Any) -> Step:
    return Step(message=as_text(written), fields={"action": as_text(written)})


def _messages(value: Any, role: str) -> list[Any]:
    if isinstance(value, list):
        return value
    return [{"role": role, "content": value}] if value else []


def _conversation(row: Json) -> tuple[list[Any], int]:
    """The row's messages, and where its completion starts."""
    prompt = _messages(unpacked(row.get("prompt")), "user")
    completion = _messages(row.get("completion"), "assistant")
    if prompt and mapping(completion[0] if completion else None).get("role") in ("user", "system"):
        return completion, len(completion) - 1  # it repeats the prompt
    return prompt + completion, len(prompt)


def _marks(row: Json) -> Json:
    """The row's label and score, by the index of each message of its completion."""
    messages, start = _conversation(row)
    said = [row.get("label"), row.get("score") if _is_own(row) else None]
    return dict.fromkeys(map(str, range(start, len(messages))), said)


def _read_completion(row: Json, source: RecordContext) -> Found:
    source.id_prefix = text(row, "trace_id")
    if _SEVERAL in row:
        row = without(row, (_SEVERAL,)) | ({"trace_id": ""} if "trace_id" in row else {})
    if isinstance(whole := row.get("completion"), dict):
        rest = without(row, ("prompt", "completion", _MARKS, *_OF_THE_LABELS))
        return plain.FORMAT.read(whole | rest, source)
    trace = read_messages(_conversation(row)[0], source).trace()
    marks, scores = mapping(row.get(_MARKS)), {}
    for index, step in enumerate(trace.steps):
        if (mark := marks.get(str(step.message_index))) and (score := _score(*mark)) is not None:
            scores[index] = score
    labels = Labels(scores=scores) if scores else None
    used = ("prompt", "completion", _MARKS, *(() if row.get("trace_id") else ("trace_id",)))
    return _described(trace, row, used, labels, source)


def _joined(records: Iterable[Record], limits: Limits) -> Iterator[Record]:
    """An export has a row for each labeled step, with all before it: the last row is the trace."""
    last: Record | None = None
    for record in records:
        row = record.value
        marks = _marks(row)
        if last and _continues(row, last.value):
            marks, record.line = last.value[_MARKS] | marks, last.line
        elif last:
            yield last
        # Only an export's labeled steps are sure to come together, and so to be the whole trace.
        several = {} if _is_own(row) and "label" in row else {_SEVERAL: True}
        last, record.value = record, row | {_MARKS: marks} | several
    if last:
        yield last


def _continues(row: Json, earlier: Json) -> bool:
    if "trace_id" not in row or any(row.get(k) != earlier.get(k) for k in ("trace_id", "source")):
        return False
    before = _conversation(earlier)[0]
    return bool(before) and _conversation(row)[0][: len(before)] == before != _conversation(row)[0]


def _both_sides(records: Iterable[Record], limits: Limits) -> Iterator[Record]:
    """A pair is two traces. Only where one step differs does the preference label that step."""
    for record in records:
        pair = _as_pair(record.value)
        shared = {k: v for k, v in pair.items() if not k.startswith(_SIDES)}
        for side in _SIDES:
            prefix = f"{side}_"
            own = {k.removeprefix(prefix): v for k, v in pair.items() if k.startswith(prefix)}
            row = without(shared | own, ("id", "label")) | {"completion": pair.get(side)}
            row |= {"ground_truth": {"preference": side}, _SEVERAL: True}
            row[_MARKS] = _marks(row | {"label": side == "chosen"}) if "step_index" in pair else {}
            yield Record(row, record.line, warnings=record.warnings, size=record.size // 2)


def _as_pair(row: Json) -> Json:
    """OpenAI's preference lines have the same parts under other names."""
    if "preferred_output" not in row:
        return row
    request = mapping(row.get("input"))
    sides = {"chosen": row["preferred_output"], "rejected": row.get("non_preferred_output")}
    rest = without(request | row, ("input", "messages", "preferred_output", "non_preferred_output"))
    return rest | sides | {"prompt": request.get("messages")}


def _is_pair(row: Json) -> bool:
    sides = [_as_pair(row).get(side) for side in _SIDES]
    if all(isinstance(side, str) and side for side in sides):
        return not row.keys().isdisjoint(TASKS)
    return all(map(mappings, sides))


def _is_stepwise(row: Json) -> bool:
    return "prompt" in row and all(isinstance(row.get(k), list) for k in ("completions", "labels"))


def _is_completion(row: Json) -> bool:
    is_said = isinstance(row.get("completion"), str) or bool(mappings(row.get("completion")))
    return "prompt" in row and is_said


STEPWISE = Format("TRL: process rewards", _is_stepwise, _read_stepwise)
COMPLETION = Format("TRL: prompt and completion", _is_completion, _read_completion, _joined)
PREFERENCE = Format("TRL: preference pairs", _is_pair, _read_completion, _both_sides)
