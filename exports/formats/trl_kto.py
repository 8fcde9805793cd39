"""`trl_kto`: one labeled step, with all that came before it."""

from collections.abc import Iterator

from exports.writing import translatable as _
from exports.writing.cases import Row
from exports.writing.chat import Chat, tools_text
from exports.writing.dataset import PROVENANCE, Dataset, provenance
from exports.writing.format import TRAINERS, Format
from exports.writing.options import Binary, Conversational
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


class KtoOptions(Conversational, Binary):
    pass


def _write(rows: Iterator[Row], out: Output, options: KtoOptions) -> None:
    with Dataset(out, options, COLUMNS, "Labeled steps", USAGE) as dataset:
        for row in rows:
            if not row.verdict.has_steps:
                continue
            chat, tools = Chat(row.trace, options.reasoning), tools_text(row.trace)
            out.counts.update(chat.losses)
            for index, polarity in enumerate(row.verdict.polarities):
                if (good := options.is_good(polarity)) is None:
                    out.counts["steps_without_label"] += 1
                elif chat.turns[index].is_blank:
                    out.counts["blank_steps"] += 1
                else:
                    record = {
                        "step_index": index,
                        "prompt": chat.history(index),
                        "completion": [chat.turns[index].message],
                        "label": good,
                        "score": row.verdict.scores[index],
                        "tools": tools,
                    }
                    dataset.add(provenance(row) | record, row)


FORMAT = Format(
    TRAINERS,
    _("TRL: KTO"),
    _("A row per labeled step, with its history and true or false. It needs no pairs."),
    _write,
    KtoOptions,
    version=2,
)
