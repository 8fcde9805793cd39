"""PRMBench: a solution into which errors were put. `error_steps` counts from 1."""

from traceformats.fields import describe
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Labels, Step, Trace
from traceformats.values import Json, listed, text, unpacked

# Each of these shows where the errors are, or of what kind.
_TRUTH = (
    *("question", "original_question", "original_process"),
    *("modified_steps", "error_steps", "reason", "classification"),
)


def _labels(record: Json, count: int, source: RecordContext) -> Labels:
    labels = Labels(scores=dict.fromkeys(range(count), 1.0))
    for place in listed(unpacked(record["error_steps"])):
        if type(place) is int and 1 <= place <= count:
            labels.scores[place - 1] = -1.0
        else:
            source.warn(f"error_steps has {as_text(place)[:40]}, but steps are 1 to {count}.")
    wrong = [index for index, score in labels.scores.items() if score < 0]
    if wrong and (reason := text(record, "reason")):
        labels.notes[wrong[0]] = reason
    # Without the errors that the file means, the solution would count as right.
    return labels if wrong or not source.warnings else Labels()


def _read(record: Json, source: RecordContext) -> Found:
    written = map(as_text, listed(unpacked(record.get("modified_process"))))
    steps = [Step(message=step, fields={"action": step}) for step in written]
    task = text(record, "modified_question", "question", "original_question")
    trace = Trace(id="", style="plain", task=task, steps=steps)
    trace.ground_truth = {key: record[key] for key in _TRUTH if key in record}
    source.id_prefix = text(record, "idx")  # it repeats for each kind of error
    describe(trace, record, source.options, ("modified_question", "modified_process", *_TRUTH))
    if record.get("error_steps") is None:
        return trace, None
    labels = _labels(record, len(steps), source)
    return trace, labels if labels.scores else None


FORMAT = Format("PRMBench", lambda record: "modified_process" in record, _read)
