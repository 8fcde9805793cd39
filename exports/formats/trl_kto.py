"""`trl_kto`: one labeled step, with all that came before it."""

from collections.abc import Iterator

from exports.writing import translatable as _
from exports.writing.cases import Row
from exports.writing.chat import tools_text
from exports.writing.dataset import PROVENANCE, Dataset, provenance
from exports.writing.examples import chat_of
from exports.writing.format import TRAINERS, Format
from exports.writing.histories import Histories
from exports.writing.options import Binary, Conversational, Stepwise
from exports.writing.output import Output

COLUMNS = PROVENANCE | {
    "step_index": "int64",
    "prompt": ["json"],
    "completion": ["json"],
    "label": "bool",
    "score": "float64",
    "tools": "string",
}
USAGE = "For `trl.KTOTrainer`, with a batch size of at least 2 per device."


class KtoOptions(Stepwise, Conversational, Binary):
    pass


def _write(rows: Iterator[Row], out: Output, options: KtoOptions) -> None:
    with Dataset(out, options, COLUMNS, "Labeled steps", USAGE) as dataset:
        for row in rows:
            if row.verdict.has_steps:
                _write_steps(row, dataset, options)


def _write_steps(row: Row, dataset: Dataset, options: KtoOptions) -> None:
    """Long rows are not kept: each repeats the last, so one trace could fill many gigabytes."""
    counts, chat, tools = dataset.out.counts, chat_of(row.trace, options), tools_text(row.trace)
    counts.update(chat.losses)
    histories = Histories(chat, options.max_history_bytes, counts)
    labels = {}
    for index, polarity in enumerate(row.verdict.polarities):
        if (good := options.is_good(polarity)) is None:
            counts["steps_without_label"] += 1
        elif chat.turns[index].is_blank:
            counts["blank_steps"] += 1
        elif not dataset.holds(histories.size(index) + len(tools or "")):
            dataset.drop_long(row)
        else:
            labels[index] = good
    for index, good in labels.items():
        record = {
            "step_index": index,
            "prompt": histories.before(index),
            "completion": [chat.turns[index].message],
            "label": good,
            "score": row.verdict.scores[index],
            "tools": tools,
        }
        dataset.add(provenance(row) | record, row, keep_long=False)


FORMAT = Format(
    TRAINERS,
    _("TRL: KTO"),
    _("A row per labeled step, with its history and true or false. It needs no pairs."),
    _write,
    KtoOptions,
    version=3,
)
