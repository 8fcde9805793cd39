"""What a trace teaches: its corrected steps or, where it has no error, all of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from annotations.schemes import apply_edits, first_edited_call
from exports.writing.cases import Row
from exports.writing.chat import Chat
from exports.writing.options import Conversational, Supervised
from exports.writing.output import Output
from traceformats.trace import Trace


@dataclass
class TrainingExample:
    row: Row
    chat: Chat  # with the edits applied
    original: Chat
    # The corrected turns that can be trained on. There are none in a whole trace.
    corrected: list[int]


def chat_of(trace: Trace, options: Conversational, *, verbatim: bool = False) -> Chat:
    limit = options.max_result_chars
    return Chat(trace, options.reasoning, verbatim=verbatim, max_result_chars=limit)


def corrections(
    row: Row, out: Output, options: Conversational, *, verbatim: bool = False
) -> TrainingExample | None:
    """Ends at the first edited call: the recorded results after it answer the old one."""
    trace, edits = row.trace, row.mark.edits
    if not edits:
        return None
    original = chat_of(trace, options, verbatim=verbatim)
    final_answer = len(original.turns) - 1
    turns = [final_answer if edit["step_index"] is None else edit["step_index"] for edit in edits]
    end = first_edited_call(trace, edits)
    usable = [turn for turn in turns if end is None or turn <= end]
    out.counts["edits_after_an_edited_call"] += len(turns) - len(usable)
    chat = chat_of(apply_edits(trace, edits), options, verbatim=verbatim)
    corrected = [
        turn
        for turn in sorted(set(usable))
        if chat.turns[turn].message != original.turns[turn].message
        and not chat.turns[turn].is_blank
    ]
    changed = set(corrected)
    out.counts["edits_without_effect"] += sum(turn not in changed for turn in usable)
    out.ledger.leave(row.case, "no_usable_edit")
    if not corrected:
        return None
    out.counts.update(original.losses)
    return TrainingExample(row, chat, original, corrected)


def lessons(
    rows: Iterator[Row], out: Output, options: Supervised, *, verbatim: bool = False
) -> Iterator[TrainingExample]:
    for row in rows:
        if lesson := corrections(row, out, options, verbatim=verbatim):
            yield lesson
        elif options.whole_traces and not row.mark.edits:
            if _is_faultless(row):
                chat = chat_of(row.trace, options, verbatim=verbatim)
                out.counts.update(chat.losses)
                yield TrainingExample(row, chat, chat, [])
            else:
                out.ledger.leave(row.case, "has_error")


def _is_faultless(row: Row) -> bool:
    verdict = row.verdict
    if verdict.first_error is not None or verdict.outcome == "failure":
        return False
    if verdict.polarities:
        return verdict.is_complete
    # Without step labels: someone could have edited it, and saw no need.
    return verdict.outcome == "success" or any("edits" in s for s in row.mark.content.values())
