"""Reads a run with its format's reader, and then sets what the mapping names."""

from typing import Any

from traceformats.fields import first_error_labels
from traceformats.mapping.labels import exported_labels, step_labels
from traceformats.mapping.mapper import Choice
from traceformats.mapping.names import STEP_LISTS
from traceformats.mapping.paths import MISSING, pick
from traceformats.mapping.steps import check_length, steps_key
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Labels
from traceformats.values import Json, listed, mappings, unpacked

_EXPORTED_COLUMNS = 5
_FIELDS = {
    "id_key": "id",
    "task_key": "task",
    "task_id_key": "task_id",
    "model_key": "agent_model",
    "final_answer_key": "final_answer",
}


def parts_of_log(run: Json, format: Format) -> list[Json]:
    """The lines that a trace was gathered from. A name may stand in any of them."""
    return mappings(run.get("items")) if format.gather else []


def read_run(run: Json, format: Format, choice: Choice, source: RecordContext) -> Found:
    for key in run.keys() & STEP_LISTS:
        check_length(run[key], source.limits)
    trace, reference = format.read(run, source)
    if reference is None and len(run) <= _EXPORTED_COLUMNS:
        reference = exported_labels(run, trace, source)
    if not (names := choice.names):
        return trace, reference
    holders = parts_of_log(run, format) or [run]
    for option, part in _FIELDS.items():
        if option in names and (value := _value(holders, names[option])) not in (MISSING, None, ""):
            setattr(trace, part, as_text(value))
            trace.metadata.pop(names[option], None)
    labels = None
    if "label_key" in names:
        written = listed(unpacked(run.get(steps_key(run, choice.mapping))))
        labels = step_labels(written, trace, choice.mapping)
    if path := names.get("first_error_key"):
        if trace.steps and (index := _value(holders, path)) is not MISSING:
            labels = first_error_labels(index, trace, int(choice.mapping.count_from or 0))
        trace.metadata.pop(path, None)
    if labels and reference:
        labels = Labels(scores=labels.scores, outcome=reference.outcome, notes=reference.notes)
    return trace, labels or reference


def _value(holders: list[Json], path: str) -> Any:
    found = (pick(holder, path) for holder in holders)
    return next((value for value in found if value is not MISSING), MISSING)
