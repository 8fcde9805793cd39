"""What a framework saves of a conversation: ADK's sessions, AutoGen's and LangChain's states."""

from typing import Any

from traceformats.dialects.chat import is_message
from traceformats.dialects.frameworks import model_of
from traceformats.readers import openai_chat
from traceformats.source import Format, Found, RecordContext
from traceformats.values import Json, dig, listed, mapping, mappings, without

# The field of the record that holds the messages, and the way on from there.
_PLACES = (
    ("events",),
    ("all_messages",),
    ("chat_history",),
    ("clientHistory",),
    ("conversation",),
    ("llm_context", "messages"),
    ("agent_state", "llm_context", "messages"),
    ("values", "messages"),
    ("channel_values", "messages"),
    ("checkpoint", "channel_values", "messages"),
)


def _messages(record: Json) -> tuple[str, list[Any]]:
    for agent in mapping(record.get("agent_states")).values():
        if thread := mappings(dig(agent, "message_thread")):  # the team's, which every agent heard
            return "agent_states", thread
    for path in _PLACES:
        found = mappings(dig(record, *path)) if path[0] in record else []
        if any(map(is_message, found[:3])):
            return path[0], found
    history = mappings(record.get("history"))
    if any(is_message(message) and message.get("role") == "user" for message in history[:3]):
        return "history", history
    if "input" in record and (turns := _executor_turns(record)):
        return "intermediate_steps", turns
    return "", []


def _executor_turns(record: Json) -> list[Json]:
    """LangChain's `AgentExecutor` returns each action in a pair with its result."""
    turns: list[Json] = []
    for pair in listed(record.get("intermediate_steps")):
        action = mapping(pair[0]) if isinstance(pair, list) and len(pair) == 2 else {}
        if "tool" not in (action := mapping(action.get("kwargs")) or action):
            return []
        call = {"name": action["tool"], "arguments": action.get("tool_input")}
        turns.append({"role": "assistant", "reasoning": action.get("log"), "tool_calls": [call]})
        turns.append({"role": "tool", "content": pair[1]})
    answer = [{"role": "assistant", "content": record["output"]}] if record.get("output") else []
    return [{"role": "user", "content": record["input"]}, *turns, *answer] if turns else []


def _read(record: Json, source: RecordContext) -> Found:
    key, messages = _messages(record)
    if source.options.steps_key in record:
        return openai_chat.read(record, source)
    used = (key, "input", "output") if key == "intermediate_steps" else (key,)
    chat = without(record, used) | {"messages": messages}
    if key == "values":
        chat |= without(record[key], ("messages",))
    source.spoken = [(key, messages)]
    trace, reference = openai_chat.read(chat, source)
    trace.agent_model = trace.agent_model or model_of(messages)
    return trace, reference


def _matches(record: Json) -> bool:
    return bool(_messages(record)[0])


FORMAT = Format("Saved session (ADK, AutoGen, LangGraph)", _matches, _read)
