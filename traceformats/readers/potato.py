"""Potato's data files: `structured_turns` with tool calls, or a `conversation` of speakers."""

import re

from traceformats.dialects.chat import add_message
from traceformats.dialects.content import read_result
from traceformats.dialects.conversation import Conversation
from traceformats.fields import describe
from traceformats.limits import BadRecord
from traceformats.source import Format, Found, RecordContext
from traceformats.trace import Call, Result, Step
from traceformats.values import Json, mappings, text

_CALL = re.compile(r"([\w.-]+)\((.*)\)", re.DOTALL)
_AGENTS = ("agent", "assistant")
_ENVIRONMENTS = ("environment", "observation", "tool")


def _speakers_key(record: Json, named: str = "") -> str | None:
    keys = (named, "conversation", "trace", "steps")
    return next((k for k in keys if any("speaker" in t for t in mappings(record.get(k)))), None)


def _add_structured(conversation: Conversation, turns: list[Json]) -> None:
    for index, turn in enumerate(turns):
        if add_message(conversation, turn, index):
            written = mappings(turn.get("tool_calls"))
            for call, given in zip(conversation.steps[-1].calls, written, strict=False):
                if given.get("output") is not None:
                    call.result = read_result(given["output"], conversation.source)


def _agent_part(speaker: str, said: str) -> Step:
    if "thought" in speaker or "reason" in speaker:
        return Step(reasoning=said)
    if "action" in speaker and (call := _CALL.fullmatch(said.strip())):
        return Step(calls=[Call(name=call[1], arguments=call[2])])
    return Step(message=said)


def _add_spoken(conversation: Conversation, turns: list[Json]) -> None:
    """A thought and what the agent does next are one step."""
    thinking: Step | None = None
    for turn in turns:
        name, said = text(turn, "speaker"), text(turn, "text")
        speaker, into, thinking = name.lower(), thinking, None
        if speaker.startswith(_AGENTS):
            conversation.turn(part := _agent_part(speaker, said), into=into)
            thinking = conversation.steps[-1] if part.reasoning else None
        elif speaker.startswith(_ENVIRONMENTS):
            conversation.result(Result(content=said))
        elif speaker.startswith("system"):
            conversation.say("system", said)
        else:
            conversation.say("user", said, "" if speaker == "user" else name)


def _read(record: Json, source: RecordContext) -> Found:
    conversation, key = Conversation(source), _speakers_key(record, source.options.steps_key)
    if turns := mappings(record.get("structured_turns")):
        _add_structured(conversation, turns)
    elif key:
        _add_spoken(conversation, mappings(record[key]))
    else:
        raise BadRecord("The record has neither structured_turns nor a conversation of speakers.")
    trace = conversation.trace()
    trace.agent_model = text(record, "agent_name")
    return describe(trace, record, source.options, ("structured_turns", key or "")), None


def _matches(record: Json) -> bool:
    return "structured_turns" in record or bool(_speakers_key(record))


FORMAT = Format("Potato", _matches, _read)
