"""ProcessBench: solution steps, with the first wrong one from 0, or -1 for none."""

from traceformats.fields import first_error_labels
from traceformats.readers import plain
from traceformats.source import Format, Found, RecordContext
from traceformats.values import Json, without


def _read(record: Json, source: RecordContext) -> Found:
    model = {"agent_model": record["generator"]} if "generator" in record else {}
    trace, _ = plain.FORMAT.read(model | without(record, ("generator",)), source)
    if record.get("label") is None:
        return trace, None
    labels = first_error_labels(record["label"], trace)
    if isinstance(right := record.get("final_answer_correct"), bool):
        labels.outcome = 1.0 if right else -1.0
    return trace, labels


def _matches(record: Json) -> bool:
    is_solution = {"problem", "steps", "label"} <= record.keys()
    return is_solution and ("generator" in record or type(record["label"]) in (int, float))


FORMAT = Format("ProcessBench", _matches, _read)
