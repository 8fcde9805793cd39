"""`agentprocessbench`: OpenAI chat, with labels keyed by the index of the message."""

from collections.abc import Iterator

from annotations.schemes import OUTCOME_SCORES
from exports.writing import translatable as _
from exports.writing.cases import Row
from exports.writing.chat import Chat, Json, context_message
from exports.writing.format import BENCHMARKS, Format
from exports.writing.options import Options
from exports.writing.output import Output

_OWN_FIELDS = ("total_index", "query_index", "sample_index", "data_source", "answer_text")


def _record(row: Row) -> Json:
    trace, verdict = row.trace, row.verdict
    chat = Chat(trace, "field", verbatim=True)
    messages: list[Json] = []
    labels, notes = {}, {}
    for index, polarity in enumerate(verdict.polarities):
        turn = chat.turns[index]
        messages += turn.before
        labels[str(len(messages))] = polarity
        if note := row.mark.details(index).get("notes"):
            notes[str(len(messages))] = note
        messages += [turn.message, *turn.results]
    return {
        "record_id": trace.id,
        "question": trace.task,
        "ground_truth": trace.ground_truth,
        "answer_text": trace.final_answer or trace.steps[-1].message,
        **{key: trace.metadata[key] for key in _OWN_FIELDS if key in trace.metadata},
        "messages": [*messages, *map(context_message, trace.closing)],
        "tools": trace.tools,
        "step_labels": labels,
        "final_label": OUTCOME_SCORES.get(verdict.outcome or ""),
        **({"explanations": {"steps": notes}} if notes else {}),
    }


def _write(rows: Iterator[Row], out: Output, options: Options) -> None:
    file = out.stream("agentprocessbench.jsonl")
    for row in rows:
        if row.verdict.has_steps:
            file.line(_record(row) | (row.provenance() if options.marks_origin else {}))
            out.ledger.use(row)


FORMAT = Format(
    BENCHMARKS,
    _("AgentProcessBench"),
    _("Messages in that benchmark's format, with 1, 0 or -1 for each step."),
    _write,
    version=2,
)
