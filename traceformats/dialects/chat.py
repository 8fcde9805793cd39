"""Messages with a role: OpenAI's and Anthropic's, and the spellings of LangChain and Gemini."""

from collections.abc import Iterable
from typing import Any

from traceformats.dialects.content import ANSWER_KEYS, read_call, read_content, read_result
from traceformats.dialects.conversation import Conversation, Role, joined
from traceformats.dialects.tags import cut, lift_tags
from traceformats.limits import BadRecord
from traceformats.source import RecordContext
from traceformats.trace import Result, Step
from traceformats.values import Json, dig, first, listed, mapping, mappings, text, unpacked

ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "agent": "assistant",
    "ai": "assistant",
    "gpt": "assistant",
    "model": "assistant",
    "tool": "tool",
    "function": "tool",
    "ipython": "tool",
    "observation": "tool",
    "environment": "tool",
}


def unwrapped(message: Json) -> Json:
    """A message out of the envelope that LangChain stores it in."""
    if "lc" in message and "kwargs" in message:
        kind = str(listed(message.get("id"))[-1:]).strip("[]'").partition("Message")[0]
        return {"role": kind, **mapping(message["kwargs"])}
    if "role" not in message and "content" in mapping(message.get("data")):
        return {"role": message.get("type"), **message["data"]}
    return message


def role_of(message: Json) -> Role | None:
    return ROLES.get(text(message, "role", "type").strip().lower())


def read_messages(
    messages: Iterable[Any], source: RecordContext, *, system: Any = None, verbatim: bool = False
) -> Conversation:
    conversation = Conversation(source, verbatim=verbatim)
    conversation.say("system", read_content(system, source).text)
    for index, message in enumerate(messages):
        if not isinstance(message, dict):
            raise BadRecord(f"Message {index + 1} is not an object with a role and content.")
        add_message(conversation, message, index)
    return conversation


def add_message(
    conversation: Conversation, message: Json, index: int | None = None, *, into: Step | None = None
) -> bool:
    """Says whether the message was the agent's."""
    if "role" not in message:
        message = unwrapped(message)
    role, name = role_of(message), text(message, "name")
    body = first(message, "content", "parts")
    if role == "tool" and not (isinstance(body, list) and _holds_results(body)):
        failed = message.get("status") == "error" or True in (
            message.get("is_error"),
            message.get("error"),
        )
        ids = listed(message.get("tool_call_ids"))
        call_id = str(ids[0]) if ids else text(message, "tool_call_id", "call_id", "id")
        conversation.result(read_result(body, conversation.source, is_error=failed), call_id, name)
        return False
    content = read_content(body, conversation.source)
    if role == "assistant":
        step = Step(
            reasoning=joined(_reasoning(message), content.reasoning),
            message=joined(content.text, text(message, "refusal")),
            calls=[read_call(call) for call in _calls(message)] or content.calls,
            observations=[Result(images=content.images)] if content.images else [],
            message_index=index,
        )
        wrote_calls = not conversation.verbatim and lift_tags(step)
        conversation.turn(step, into=into)
        conversation.user_is_environment = wrote_calls
    for result, call_id, tool in content.results:
        conversation.result(result, call_id, tool)
    if role == "assistant":
        return True
    said = content.text
    if role is None:
        unknown = text(message, "role")[:40]
        conversation.source.warn(f'The role "{unknown}" is unknown, so its messages are context.')
    if role == "user" and said.startswith("<tool_response>"):
        said, answers = cut(said, "tool_response")
        for answer in answers:
            conversation.result(Result(content=answer))
    elif role == "user" and conversation.user_is_environment:
        conversation.result(Result(content=said, images=content.images))
        return False
    conversation.say(role or "user", said, name if role else text(message, "role"), content.images)
    return False


def _holds_results(body: list[Any]) -> bool:
    kinds = ("tool_result", "tool-result", "tool_call_response")
    return any(
        block.get("type") in kinds or not block.keys().isdisjoint(ANSWER_KEYS)
        for block in mappings(body)
    )


def _reasoning(message: Json) -> str:
    return text(message, "reasoning_content", "reasoning", "thinking") or text(
        mapping(message.get("additional_kwargs")), "reasoning_content"
    )


def _calls(message: Json) -> list[Json]:
    calls = (
        message.get("tool_calls")
        or message.get("function_call")
        or dig(message, "additional_kwargs", "tool_calls")
    )
    if not calls and not message.get("invalid_tool_calls"):
        return []
    found = [*listed(unpacked(calls)), *listed(message.get("invalid_tool_calls"))]
    return [call if isinstance(call, dict) else {"arguments": call} for call in found]


def read_tools(tools: Any) -> list[Json]:
    """Tool definitions in OpenAI's chat shape, from any of the usual ones."""
    found = []
    for tool in mappings([unpacked(tool) for tool in listed(unpacked(tools))]):
        if not isinstance(tool.get("function"), dict):
            function = {"name": text(tool, "name", "type"), **tool}
            function.pop("type", None)
            if "input_schema" in function:
                function["parameters"] = function.pop("input_schema")
            tool = {"function": function}
        found.append({"type": "function", **tool})
    return found
