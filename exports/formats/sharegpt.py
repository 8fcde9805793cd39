"""`sharegpt`: strictly alternating conversations for LLaMA-Factory."""

from collections.abc import Iterator
from itertools import groupby

from exports.writing import translatable as _
from exports.writing.cases import Row
from exports.writing.chat import Json
from exports.writing.dataset import PROVENANCE, Dataset, provenance
from exports.writing.examples import lessons
from exports.writing.format import TRAINERS, Format, always
from exports.writing.histories import Histories
from exports.writing.options import Reasoning, Stepwise, Supervised
from exports.writing.output import Output, encode

COLUMNS = PROVENANCE | {
    "conversations": [{"from": "string", "value": "string"}],
    "system": "string",
    "tools": "string",
}
USAGE = """For LLaMA-Factory: name this folder as `dataset_dir`, and `train` as `dataset`.
A corrected step is its row's last turn: set `mask_history: true` to train on it alone.
A `function_call` turn holds reasoning and calls. Any other text beside a call is dropped."""


class ShareGPTOptions(Stepwise, Supervised):
    reasoning: Reasoning = "inline"


def _said(message: Json) -> str:
    """The turns of several agents become one, so each starts with its speaker."""
    speaker = message.get("name") if message["role"] == "assistant" else None
    return f"{speaker}: {message['content']}" if speaker else str(message["content"])


def _turn(messages: list[Json]) -> dict[str, str]:
    """One side's consecutive messages as one turn."""
    speaker = {"assistant": "gpt", "tool": "observation"}.get(messages[0]["role"], "human")
    text = "\n\n".join(map(_said, messages))
    if calls := [call["function"] for m in messages for call in m.get("tool_calls", [])]:
        speaker, text = "function_call", encode(calls if len(calls) > 1 else calls[0]).decode()
    if thoughts := [m["reasoning_content"] for m in messages if "reasoning_content" in m]:
        # LLaMA-Factory cuts out one block, up to its first closing tag, and parses the rest.
        thought = "\n\n".join(thoughts).replace("</think>", "< /think>")
        text = f"<think>\n{thought}\n</think>\n\n{text}"
    return {"from": speaker, "value": text}


def _conversation(history: list[Json], step: Json, *, alone: bool) -> Json:
    """With `alone`, an empty turn keeps the last step apart from an agent's turn just before it."""
    messages = list(history)
    if alone and messages[-1]["role"] == "assistant":
        messages.append({"role": "tool" if "tool_calls" in messages[-1] else "user", "content": ""})
    messages.append(step)
    start = next(index for index, message in enumerate(messages) if message["role"] == "user")
    sides = groupby(messages[start:], lambda message: message["role"] == "assistant")
    return {
        "conversations": [_turn(list(side)) for _is_agent, side in sides],
        "system": "\n\n".join(message["content"] for message in messages[:start]),
    }


def _write(rows: Iterator[Row], out: Output, options: ShareGPTOptions) -> None:
    if options.reasoning != "omit":  # ShareGPT has no field for it, so `_turn` writes it inline
        options = options.model_copy(update={"reasoning": "field"})
    with Dataset(out, options, COLUMNS, "Conversations to imitate", USAGE) as dataset:
        for lesson in lessons(rows, out, options):
            row, chat = lesson.row, lesson.chat
            functions = [tool.get("function", tool) for tool in row.trace.tools]
            tools = encode(functions).decode() if functions else ""
            alone = bool(lesson.corrected)
            histories = Histories(chat, options.max_history_bytes if alone else None, out.counts)
            for last in lesson.corrected or [chat.last]:
                step, original = chat.turns[last].message, lesson.original.turns[last].message
                if alone and _turn([step]) == _turn([original]):
                    out.counts["edits_without_effect"] += 1
                    continue
                history = histories.before(last)
                out.counts["texts_beside_calls_dropped"] += sum(
                    bool(said["content"] and said.get("tool_calls")) for said in (*history, step)
                )
                record = _conversation(history, step, alone=alone)
                dataset.add(provenance(row) | record | {"tools": tools}, row)
    columns = {"messages": "conversations", "system": "system", "tools": "tools"}
    out.document(
        "dataset_info.json",
        {
            split: {"file_name": file.name, "formatting": "sharegpt", "columns": columns}
            for split, file in dataset.files.items()
        },
    )


FORMAT = Format(
    TRAINERS,
    _("ShareGPT"),
    _("Corrected conversations for LLaMA-Factory, with their dataset_info.json."),
    _write,
    ShareGPTOptions,
    otherwise="unedited",
    takes_edits=always,
    version=3,
)
