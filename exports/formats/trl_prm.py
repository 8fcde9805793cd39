"""`trl_prm`: a trace as plain text, cut into labeled steps."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from exports.writing import translatable as _
from exports.writing.cases import Row
from exports.writing.chat import opening
from exports.writing.dataset import PROVENANCE, Dataset, provenance
from exports.writing.format import TRAINERS, Format
from exports.writing.options import Binary, Training
from exports.writing.output import Output
from exports.writing.shortening import with_short_results
from traceformats.trace import Message, Trace

COLUMNS = PROVENANCE | {
    "prompt": "string",
    "completions": ["string"],
    "labels": ["bool"],
    "scores": ["float64"],
}
USAGE = """For `trl.experimental.prm.PRMTrainer` (TRL up to 1.13) and Axolotl's stepwise trainer.
A step opens with the results of the one before, so that its score cannot depend on its own result.
A step without a label is part of the next that has one."""


class PrmOptions(Training, Binary):
    pass


def _said(messages: Iterable[Message]) -> list[str]:
    return [f"{message.role.capitalize()}: {message.content}" for message in messages]


def _texts(trace: Trace) -> Iterator[str]:
    for index, step in enumerate(trace.steps):
        results = trace.steps[index - 1].results if index else []
        lines = [f"Result: {result.content}" for result in results]
        lines += _said(step.context if index else [])
        if step.reasoning:
            lines.append(f"Thought: {step.reasoning}")
        if step.message or not step.calls:
            lines.append(f"{step.speaker or 'Assistant'}: {step.message}")
        yield "\n".join([*lines, *(f"Call: {call.name} {call.arguments}" for call in step.calls)])


def stepwise_text(trace: Trace) -> tuple[str, list[str]]:
    """The prompt and each step, as a reward model reads them in training and in scoring."""
    said = _said(opening(trace)) if trace.steps else []
    return "\n".join(said) + "\n", list(_texts(trace))


def _write(rows: Iterator[Row], out: Output, options: PrmOptions) -> None:
    with Dataset(out, options, COLUMNS, "Process rewards", USAGE) as dataset:
        for row in rows:
            if record := _record(row, options, out):
                dataset.add(provenance(row) | record, row, forget=True)
            del record  # before the next trace is read: both can be many megabytes


def _record(row: Row, options: PrmOptions, out: Output) -> dict[str, Any] | None:
    cuts: Counter[str] = Counter()
    trace = with_short_results(row.trace, options.max_result_chars, cuts)
    prompt, texts = stepwise_text(trace)
    if not (steps := options.labeled_steps(row.verdict.polarities, texts)):
        return None
    out.counts.update(cuts)
    out.counts["steps_without_label"] += len(trace.steps) - len(steps)
    return {
        "prompt": prompt,
        "completions": [step.text for step in steps],
        "labels": [step.good for step in steps],
        "scores": [row.verdict.scores[step.number] for step in steps],
    }


FORMAT = Format(
    TRAINERS,
    _("TRL: process rewards"),
    _("A row per trace, with true or false for each step. For TRL up to 1.13, and Axolotl."),
    _write,
    PrmOptions,
    version=3,
)
