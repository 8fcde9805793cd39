"""`trl_dpo`: a corrected step against the original, or a better trace against a worse."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from exports.writing import translatable as _
from exports.writing.cases import Row
from exports.writing.chat import Json, context_message, opening, tools_text
from exports.writing.dataset import PROVENANCE, Dataset, provenance
from exports.writing.examples import chat_of, corrections
from exports.writing.format import TRAINERS, Format
from exports.writing.histories import Histories
from exports.writing.options import Conversational, Paired, Stepwise
from exports.writing.output import Output
from exports.writing.pairs import pair_by_score

_PAIR = {"prompt": ["json"], "chosen": ["json"], "rejected": ["json"], "tools": "string"}
BY_EDITS = PROVENANCE | {"step_index": "int64"} | _PAIR
BY_SCORES = PROVENANCE | {f"rejected_{name}": kind for name, kind in PROVENANCE.items()} | _PAIR
USAGE = "For `trl.DPOTrainer` and `trl.RewardTrainer`."
WHOLE = " Each side is a whole trace, and DPO scores its tool results as if the model wrote them."


class _Choice(Conversational):
    pairs: Literal["edits", "scores"] = Field(
        "edits",
        title=_("Make pairs from"),
        description=_("Choose scores if labelers do not edit steps in this project."),
    )


class DpoOptions(Paired, Stepwise, _Choice):
    pass


def _by_edits(rows: Iterator[Row], out: Output, options: DpoOptions) -> None:
    with Dataset(out, options, BY_EDITS, "Corrected and original steps", USAGE) as dataset:
        for row in rows:
            if not (lesson := corrections(row, out, options)):
                continue
            histories = Histories(lesson.chat, options.max_history_bytes, out.counts)
            for index in lesson.corrected:
                record = {
                    "step_index": index,
                    "prompt": histories.before(index),
                    "chosen": [lesson.chat.turns[index].message],
                    "rejected": [lesson.original.turns[index].message],
                    "tools": tools_text(row.trace),
                }
                dataset.add(provenance(row) | record, row)


def _by_scores(rows: Iterator[Row], out: Output, options: DpoOptions) -> None:
    def render(row: Row) -> list[Json]:
        chat = chat_of(row.trace, options)
        if not row.was_rendered:
            out.counts.update(chat.losses)
        return chat.after_opening()

    with Dataset(out, options, BY_SCORES, "Better and worse traces", USAGE + WHOLE) as dataset:
        for chosen, rejected, (better, worse) in pair_by_score(rows, out, options, render):
            if better != worse:
                record = {
                    **provenance(chosen),
                    **{f"rejected_{name}": value for name, value in provenance(rejected).items()},
                    "prompt": list(map(context_message, opening(chosen.trace))),
                    "chosen": better,
                    "rejected": worse,
                    "tools": tools_text(chosen.trace),
                }
                dataset.add(record, chosen, rejected)


def _write(rows: Iterator[Row], out: Output, options: DpoOptions) -> None:
    (_by_edits if options.pairs == "edits" else _by_scores)(rows, out, options)


FORMAT = Format(
    TRAINERS,
    _("TRL: DPO"),
    _("Pairs: a corrected step and the original, or a better and a worse trace of one task."),
    _write,
    DpoOptions,
    otherwise="unedited",
    takes_edits=lambda options: options.pairs == "edits",
    pairs_traces=lambda options: options.pairs == "scores",
    version=3,
)
