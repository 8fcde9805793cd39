"""AgentProcessBench: OpenAI chat, with labels that are keyed by the index of the message."""

from collections.abc import Sequence
from typing import Any

from traceformats.limits import BadRecord
from traceformats.readers import openai_chat
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Labels, Step
from traceformats.values import Json, mapping, number, text, without

_ID_KEYS = ("data_source", "query_index", "sample_index")
_LABEL_KEYS = ("step_labels", "final_label", "explanations")


def record_id(record: Json) -> str:
    if all(key in record for key in _ID_KEYS):
        return ":".join(text(record, key) for key in _ID_KEYS)
    return text(record, "record_id", "id")


def read_labels(record: Json, steps: Sequence[Step]) -> Labels:
    """The labels of a trace record or of a label line. Null is no answer."""
    places = {
        str(index if step.message_index is None else step.message_index): index
        for index, step in enumerate(steps)
    }
    given = record.get("step_labels")
    if not isinstance(given, dict | None):
        raise BadRecord("step_labels must be an object that is keyed by message index.")
    labels = Labels(outcome=_score(record.get("final_label"), "final_label"))
    for key, value in mapping(given).items():
        if (score := _score(value, f"The label of message {key[:20]}")) is None:
            continue
        if key not in places:
            raise BadRecord(f"There is a label for message {key[:20]}, which is not an agent step.")
        labels.scores[places[key]] = score
    explanations = mapping(record.get("explanations"))
    for key, note in mapping(explanations.get("steps", explanations)).items():
        if key in places and note:
            labels.notes[places[key]] = as_text(note)
    return labels


def _score(value: Any, name: str) -> float | None:
    if value in ("1", "+1", "0", "-1"):
        return float(value)
    score = None if isinstance(value, bool) else number(value)
    if score is None and value is not None:
        raise BadRecord(f"{name} must be a number or null, not {as_text(value)[:40]}.")
    return score


def _matches(record: Json) -> bool:
    known = all(key in record for key in _ID_KEYS) or isinstance(record.get("step_labels"), dict)
    return known and isinstance(record.get("messages"), list)


def _read(record: Json, source: RecordContext) -> Found:
    # The benchmark's labels are about the messages exactly as they stand, tags and all.
    unlabeled = without(record, (*_LABEL_KEYS, "record_id"))
    trace, _ = openai_chat.read(unlabeled, source, verbatim=True)
    own_id = record_id(record)
    if not source.options.id_key:
        trace.id = own_id
    if all(key in record for key in _ID_KEYS):
        trace.task_id = own_id.rpartition(":")[0]
    labels = read_labels(record, trace.steps)
    return trace, labels if labels.scores or labels.outcome is not None else None


FORMAT = Format("AgentProcessBench", _matches, _read)
