"""Finds the messages in a recorded request or reply, in whichever framework's envelope."""

import re
from typing import Any

from traceformats.dialects.chat import is_message, role_of, unwrapped
from traceformats.dialects.chunks import assembled, is_chunk
from traceformats.dialects.items import is_item
from traceformats.dialects.printed import calls_in_text, from_python, is_call, transcript
from traceformats.steptext import as_text
from traceformats.values import Json, dig, first, listed, mapping, mappings, text, unpacked

_INNER = (
    "messages", "message", "contents", "output", "input", "content", "text", "new_message",
    "prompt", "gen_ai.event.content", "completion",
)  # fmt: skip
_SYSTEM = ("system", "instructions", "system_instruction", "systemInstruction")
# Gemini's SDKs can run the tools themselves, and then list the turns before the reply.
_EARLIER_TURNS = ("automatic_function_calling_history", "automaticFunctionCallingHistory")
_DEFINITIONS = ("function", "toolSpec", "function_declarations")
_PROSE = re.compile(r"[^\W\d] [^\W\d]")
_BLOCKS = ("tool_use", "thinking", "tool-call", "tool_result", "image", "image_url")
_BLOCK_FIELDS = ("toolUse", "function_call", "functionCall", "reasoningContent", "inline_data")


class Guessed(dict[str, Any]):
    """A message that was recorded as bare text. Another record of it may be more exact."""


def messages_in(value: Any, role: str) -> list[Json]:
    """`role` is that of a message which names none: "user" in a request, else "assistant"."""
    value = unpacked(value)
    if isinstance(value, list):
        if value and all(map(is_chunk, value)):
            return [assembled(value)]
        if value and all(map(is_call, value)) and not any(map(is_item, value)):
            return [{"role": "assistant", "tool_calls": value}]
        if any(map(_is_block, value)):
            return [{"role": role, "content": value}]
        return [message for item in value for message in _listed_message(item, role)]
    if isinstance(value, dict):
        return _in_object(value, role)
    if isinstance(value, str):
        if role == "user" and (lines := transcript(value)):
            return list(map(Guessed, lines))
        if "'role': " in value and isinstance(printed := from_python(value), dict | list):
            return messages_in(printed, role)
    return [] if value in (None, "") else [Guessed(role=role, content=value)]


def replies_in(value: Any) -> list[Json]:
    """An object with prose beside its text is no envelope: the model wrote all of it."""
    reply = mapping(value := unpacked(value))
    said = first(reply, *_INNER)
    if isinstance(said, str) and not (is_message(reply) or "tool_calls" in reply):
        others = [k for k, v in reply.items() if type(v) is str and v != said and _PROSE.search(v)]
        if others and set(others) <= {"reasoning", "reasoning_content", "thinking"}:
            return [reply | {"role": "assistant", "content": said}]
        if others and "gen_ai.event.content" not in reply:
            return [Guessed(role="assistant", content=as_text(reply))]
    replies = messages_in(value, "assistant")
    if "choices" in reply and len(replies) == 1 and role_of(replies[0]) == "user":
        return [replies[0] | {"role": "assistant"}]  # a choice is the model's, whatever it says
    return replies


def tool_definition(message: Json) -> Json:
    """LangChain's integrations list the tools as messages, each in its provider's shape."""
    content = mapping(message.get("content")) if message.get("role") == "tool" else {}
    has_schema = "name" in content and first(content, "input_schema", "parameters") is not None
    is_named = has_schema and "tool_call_id" not in message
    return content if is_named or first(content, *_DEFINITIONS) else {}


def _listed_message(item: Any, role: str) -> list[Json]:
    if isinstance(item, dict) and "content" in item and "additional_kwargs" in item:
        # With no role it may be a tool's answer, which only the conversation can tell.
        return [item if role == "user" or role_of(item) else item | {"role": role}]
    if isinstance(item, list) and len(item) == 2 and item[0] in ("system", "user", "human"):
        return [{"role": item[0], "content": item[1]}]
    return messages_in(item, role)


def _is_block(value: Any) -> bool:
    if not isinstance(value, dict) or "role" in value:
        return False
    return value.get("type") in _BLOCKS or bool(first(value, *_BLOCK_FIELDS))


def _in_object(value: Json, role: str) -> list[Json]:
    if "role" not in value and is_call(value) and not is_item(value):
        return [{"role": "assistant", "tool_calls": [value]}]
    if event := mapping(unpacked(value.get("gen_ai.event.content"))):
        return messages_in({"role": value["role"]} | event if "role" in value else event, role)
    if role_of(message := unwrapped(value)) or is_item(value) or is_message(value):
        return [_with_calls(message)]
    if replies := first(value, "choices", "generations", "candidates"):
        best = listed(replies)[0] if listed(replies) else None
        return mappings(first(value, *_EARLIER_TURNS)) + messages_in(listed(best)[:1], role)
    if "tool_calls" in value and "content" in (chosen := mapping(value.get("message"))):
        calls = chosen.get("tool_calls") or value["tool_calls"]
        return [{"role": role, **chosen, "tool_calls": calls}]
    if "tool_calls" in value or "toolCalls" in value or "parts" in value:
        return [value | {"role": role}]
    inner = _in_own_field(value, role) or first(value, *_INNER)
    if inner is None and value.keys() <= {"args", "kwargs"}:  # of a function that was traced
        given = [*listed(value.get("args")), *mapping(value.get("kwargs")).values()]
        inner = given[0] if len(given) == 1 and isinstance(given[0], str | list) else None
    if inner is None:
        return [Guessed(role=role, content=as_text(value))] if value else []
    return (system_in(value) if role == "user" else []) + messages_in(inner, role)


def _in_own_field(value: Json, role: str) -> Any:
    """These field names are too common to trust without the fields that stand beside them."""
    if "done" in value and "model" in value:  # Ollama's reply
        return value.get("response")
    if "json_dict" in value and "pydantic" in value:  # the output of a CrewAI task or crew
        tasks = mappings(value.get("tasks_output")) or [value]
        return [m for task in tasks for m in mappings(task.get("messages"))] or value.get("raw")
    if list(value) == ["request"]:  # the argument of an MLflow agent's `predict`
        return mapping(value["request"]) or None
    system, prompt = value.get("system_prompt"), first(value, "user_prompt", "prompt")
    if system and isinstance(prompt, str) and role == "user" and "messages" not in value:
        return [{"role": "system", "content": system}, {"role": role, "content": prompt}]
    if "stream" in value and "reset" in value:  # the arguments of a smolagents run
        return value.get("task")
    return value.get("prompts") if role == "user" and len(value) == 1 else None  # LangChain's


def _with_calls(message: Json) -> Json:
    """Some tracers write a reply's calls into its text, and repeat them as a tool's message."""
    if calls := calls_in_text(message.get("content")):
        has_own = "tool_call_id" in message or message.get("tool_calls")
        if role_of(message) in ("assistant", "tool") and not has_own:
            return {"role": "assistant", "tool_calls": calls}
    parts = listed(message.get("parts")) if message.get("role") == "assistant" else []
    written = [calls_in_text(mapping(part).get("content")) for part in parts]
    if not any(written):
        return message
    rest = [part for part, calls in zip(parts, written, strict=True) if not calls]
    return message | {"parts": rest, "tool_calls": [call for calls in written for call in calls]}


def system_in(request: Json) -> list[Json]:
    """The system prompt that stands beside a request's messages."""
    said = first(request, *_SYSTEM) or first(mapping(request.get("config")), *_SYSTEM)
    return [{"role": "system", "content": mapping(said).get("parts", said)}] if said else []


def tools_in(request: Any) -> list[Any]:
    holders = (request, dig(request, "config"), dig(request, "toolConfig"))
    return next((listed(tools) for h in holders if (tools := dig(h, "tools"))), [])


def first_choice(replies: list[Json]) -> list[Json]:
    """Replies that each ended by themselves are alternatives, and not parts of one reply."""
    are_choices = len(replies) > 1 and all(
        text(reply, "finish_reason").lower() in ("stop", "length", "content_filter")
        and _only_says(reply)
        for reply in replies
    )
    return replies[:1] if are_choices else replies


def _only_says(reply: Json) -> bool:
    body = first(reply, "content", "parts")
    kinds = {text(mapping(part), "type") or "text" for part in listed(body)}
    return "text" in kinds and kinds <= {"text", "reasoning"} and not reply.get("tool_calls")
