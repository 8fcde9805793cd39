"""Cline's CLI, desktop app and SDK: a session's `<id>.messages.json`."""

import re
from typing import Any

from traceformats.dialects.chat import add_message
from traceformats.dialects.content import read_content
from traceformats.dialects.conversation import Conversation
from traceformats.fields import describe
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.values import Json, dig, listed, mapping, mappings, text

_TYPED = re.compile(r"<user_input\b[^<>]{0,100}>(.*)</user_input>\s*", re.DOTALL)


def _outcomes(block: Json) -> Json:
    """One call can run several commands, and has an entry for each."""
    entries = listed(block.get("content"))
    if not entries or not all({"query", "success"} <= mapping(e).keys() for e in entries):
        return block
    parts: list[Any] = []
    for entry in entries:
        parts += [entry["query"]] if len(entries) > 1 else []
        parts += [*listed(entry.get("result")), entry.get("error")]
    blocks = [p if "type" in mapping(p) else {"type": "text", "text": as_text(p)} for p in parts]
    failed = block.get("is_error") is True or any(e["success"] is False for e in entries)
    return block | {"content": blocks, "is_error": failed}


def _block(block: Any) -> Any:
    if typed := _TYPED.fullmatch(text(mapping(block), "text")):
        return typed[1].strip()
    return _outcomes(block) if mapping(block).get("type") == "tool_result" else block


def _is_notice(message: Json) -> bool:
    return dig(message, "metadata", "displayOnly") is True


def _read(record: Json, source: RecordContext) -> Found:
    conversation, model = Conversation(source), ""
    conversation.say("system", text(record, "system_prompt"))
    for index, message in enumerate(mappings(record.get("messages"))):
        content = listed(message.get("content"))
        if _is_notice(message):  # such as a failed request, which the model did not write
            kind = text(message["metadata"], "displayRole")
            conversation.say("system", read_content(content, source).text, kind)
        elif add_message(conversation, message | {"content": [*map(_block, content)]}, index):
            model = model or as_text(dig(message, "modelInfo", "id"))
    trace = conversation.trace()
    trace.agent_model, source.id_prefix = model, text(record, "sessionId")
    return describe(trace, record, source.options, ("messages", "system_prompt")), None


def _matches(record: Json) -> bool:
    return "sessionId" in record and any(
        _is_notice(message)
        or any(_block(block) is not block for block in mappings(message.get("content")))
        for message in mappings(record.get("messages"))
    )


FORMAT = Format("Cline session", _matches, _read)
