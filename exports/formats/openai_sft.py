"""`openai_sft`: fine-tuning lines for OpenAI-compatible services."""

from collections.abc import Iterator

from exports.writing import translatable as _
from exports.writing.cases import Row
from exports.writing.chat import Json
from exports.writing.dataset import PROVENANCE, Dataset, provenance
from exports.writing.examples import TrainingExample, lessons
from exports.writing.format import TRAINERS, Format, always
from exports.writing.options import Reasoning, Supervised
from exports.writing.output import Output

COLUMNS = {"messages": ["json"], "tools": ["json"]}
USAGE = """For OpenAI-compatible fine-tuning services, which take JSON Lines and at least 10 rows.
A step that is labeled as an error, and was not corrected, has `weight` 0."""


class OpenAIOptions(Supervised):
    reasoning: Reasoning = "inline"


def _messages(lesson: TrainingExample) -> Iterator[Json]:
    polarities = dict(enumerate(lesson.row.verdict.polarities))
    corrected = set(lesson.corrected)
    last = max(corrected, default=lesson.chat.last)
    for index, turn in enumerate(lesson.chat.turns[: last + 1]):
        yield from (m | {"weight": 0} if m["role"] == "assistant" else m for m in turn.before)
        bad = polarities.get(index) == -1 and index not in corrected
        yield turn.message | {"weight": int(not bad)}
        if index < last:
            # The services refuse a conversation that goes on past an unanswered call.
            answered = {result.get("tool_call_id") for result in turn.results}
            for call in turn.message.get("tool_calls", []):
                if call["id"] not in answered:
                    yield {"role": "tool", "tool_call_id": call["id"], "content": ""}
            yield from turn.results


def _write(rows: Iterator[Row], out: Output, options: OpenAIOptions) -> None:
    # Some services refuse keys that they do not know, so a row has no more than it must.
    columns = COLUMNS | (PROVENANCE if options.marks_origin else {})
    with Dataset(out, options, columns, "Conversations to imitate", USAGE) as dataset:
        for lesson in lessons(rows, out, options, verbatim=True):
            row = lesson.row
            record: Json = {"messages": list(_messages(lesson))}
            if row.trace.tools:
                record["tools"] = row.trace.tools
            dataset.add(record | (provenance(row) if options.marks_origin else {}), row)


FORMAT = Format(
    TRAINERS,
    _("OpenAI fine-tuning"),
    _("Corrected conversations for OpenAI-compatible services. Wrong steps get weight 0."),
    _write,
    OpenAIOptions,
    otherwise="unedited",
    takes_edits=always,
    version=3,
)
