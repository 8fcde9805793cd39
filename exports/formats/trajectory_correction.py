"""`trajectory_correction`: original and corrected traces, whole."""

from collections.abc import Iterator
from typing import Any

from annotations.schemes import apply_edits
from annotations.schemes.stored import StoredEdit
from exports.writing import translatable as _
from exports.writing.cases import Row
from exports.writing.format import OWN_CODE, Format, always
from exports.writing.options import Options
from exports.writing.output import Output
from traceformats.steptext import action_text, observation_text
from traceformats.trace import Step, Trace


def _step(step: Step) -> dict[str, Any]:
    if step.fields is not None:
        return dict(step.fields)
    return {
        "thought": step.reasoning,
        "action": action_text(step),
        "observation": observation_text(step),
    }


def _trace(trace: Trace, edits: list[StoredEdit]) -> dict[str, Any]:
    trace = apply_edits(trace, edits)
    steps, answer = list(map(_step, trace.steps)), trace.final_answer
    for edit in edits:
        # An edit can name a part that a plain step's own keys lack.
        if (index := edit["step_index"]) is not None and trace.style == "plain":
            steps[index].setdefault(edit["field"], edit["edited_text"])
    if trace.style == "chat" and answer is None:
        answer = trace.steps[-1].message or None
    return {"task": trace.task, "steps": steps, "final_answer": answer}


def _write(rows: Iterator[Row], out: Output, options: Options) -> None:
    audit = out.stream("trajectory_corrections.json")
    sft, dpo = out.stream("trajectory_sft.jsonl"), out.stream("trajectory_dpo.jsonl")
    audit.open_list("records")
    for row in rows:
        if not (edits := row.mark.edits):
            continue
        trace = row.trace
        original, corrected = _trace(trace, []), _trace(trace, edits)
        if corrected == original:
            out.ledger.leave(row.case, "no_usable_edit")
            continue
        both = {"original_trace": original, "corrected_trace": corrected}
        audit.item({"trace_id": trace.id, **both, "edits": edits, **row.provenance()})
        line = {"trace_id": trace.id, "prompt": trace.task}
        if options.marks_origin:
            line |= row.provenance()
        sft.line({**line, "completion": corrected})
        dpo.line({**line, "chosen": corrected, "rejected": original})
        out.ledger.use(row)
    edited, unedited = out.rows[audit.name], out.ledger.fates["unedited"]
    audit.close_list({"n_total": edited + unedited, "n_edited": edited, "n_unedited": unedited})


FORMAT = Format(
    OWN_CODE,
    _("Corrected traces"),
    _("Whole traces before and after each labeler's edits, with distances and reasons."),
    _write,
    otherwise="unedited",
    takes_edits=always,
)
