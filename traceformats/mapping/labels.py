"""Labels in a file of one's own shape, which become the trace's reference."""

from typing import Any

from traceformats.limits import BadRecord
from traceformats.mapping.options import Mapping
from traceformats.source import RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Labels, Trace
from traceformats.values import Json, mapping, mappings

_SCORES = {
    **dict.fromkeys(("1", "+1", "+", "true", "yes", "correct", "good", "positive", "ok"), 1.0),
    **dict.fromkeys(("-1", "-", "false", "no", "incorrect", "wrong", "bad", "negative"), -1.0),
    "error": -1.0,
    "neutral": 0.0,
}


def score_of(label: Any, zero_means: str) -> float | None:
    """None for a step without a label."""
    written = as_text(label).strip().lower().removesuffix(".0")
    if written == "0" and not zero_means:
        raise BadRecord(
            'A step has the label 0, which can mean wrong or neutral. Set zero_means to "wrong"'
            ' or to "neutral".'
        )
    if written and (written := zero_means if written == "0" else written) not in _SCORES:
        raise BadRecord(
            f'The step label "{written[:40]}" is not known. Labels can be 1, 0 and -1, true and'
            " false, or correct, neutral and incorrect."
        )
    return _SCORES.get(written)


def step_labels(written: list[Any], trace: Trace, names: Mapping) -> Labels | None:
    """`written` holds the trace's steps, or all of its messages, as the reader got them."""
    scores = {}
    for index, step in enumerate(trace.steps):
        place = index if step.message_index is None else step.message_index
        label = mapping(written[place]).get(names.label_key) if place < len(written) else None
        if (score := score_of(label, names.zero_means)) is not None:
            scores[index] = score
    return Labels(scores=scores) if scores else None


def people_only(labels: Labels | None, row: Json, source: RecordContext) -> Labels | None:
    """A reference counts as a final label, which a model's labels must never pass for."""
    if labels and row.get("origin") in ("model", "panel"):
        source.warn("A model gave these labels, so the trace was imported without them.")
        return None
    return labels


def exported_labels(run: Json, trace: Trace, source: RecordContext) -> Labels | None:
    """The labels in our `prm` and `openai_sft` exports, which general readers read."""
    columns = run.keys() - {"trace_id", "source", "origin", "tools"}
    if columns == {"steps"} and "trace_id" in run:
        written, key = mappings(run["steps"]), "label"
        if not all(step.keys() == {"content", key} and step[key] in (1, -1) for step in written):
            return None
    elif columns == {"messages"}:
        written, key = mappings(run["messages"]), "weight"
        weights = [turn.get(key) for turn in written if turn.get("role") == "assistant"]
        if 0 not in weights or not all(weight in (0, 1) for weight in weights):
            return None
        source.warn('The "weight" of each step became its label: 0 is wrong and 1 is correct.')
    else:
        return None
    labels = step_labels(written, trace, Mapping(label_key=key, zero_means="wrong"))
    return people_only(labels, run, source)
