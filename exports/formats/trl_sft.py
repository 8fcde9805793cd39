"""`trl_sft`: corrected steps with their history, and whole traces without an error."""

from collections.abc import Iterator

from exports.writing import translatable as _
from exports.writing.cases import Row
from exports.writing.chat import tools_text
from exports.writing.dataset import PROVENANCE, Dataset, provenance
from exports.writing.examples import lessons
from exports.writing.format import TRAINERS, Format, always
from exports.writing.histories import Histories
from exports.writing.options import Stepwise, Supervised
from exports.writing.output import Output

COLUMNS = PROVENANCE | {
    "step_index": "int64",
    "prompt": ["json"],
    "completion": ["json"],
    "tools": "string",
}
USAGE = """For `trl.SFTTrainer`. The completion is one corrected step, or all of a trace without an
error. Set `assistant_only_loss=True` to keep the tool results of whole traces out of the loss."""


class SftOptions(Stepwise, Supervised):
    pass


def _write(rows: Iterator[Row], out: Output, options: SftOptions) -> None:
    with Dataset(out, options, COLUMNS, "Steps to imitate", USAGE) as dataset:
        for lesson in lessons(rows, out, options):
            row, chat = lesson.row, lesson.chat
            histories = Histories(chat, options.max_history_bytes, out.counts)
            completions = {index: [chat.turns[index].message] for index in lesson.corrected}
            for index, completion in (completions or {0: chat.after_opening()}).items():
                record = {
                    "step_index": index,
                    "prompt": histories.before(index),
                    "completion": completion,
                    "tools": tools_text(row.trace),
                }
                dataset.add(provenance(row) | record, row)


FORMAT = Format(
    TRAINERS,
    _("TRL: SFT"),
    _("Corrected steps with their history, and on request whole traces without an error."),
    _write,
    SftOptions,
    otherwise="unedited",
    takes_edits=always,
    version=3,
)
