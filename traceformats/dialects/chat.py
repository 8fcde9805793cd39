"""Messages with a role. Those of other frameworks are respelled as such first."""

from collections.abc import Iterable, Iterator
from typing import Any

from traceformats.dialects.content import holds_results, read_call, read_content, read_result
from traceformats.dialects.conversation import Conversation, Role, joined
from traceformats.dialects.frameworks import FOREIGN_KEYS, Turn, respelled, unwrapped
from traceformats.dialects.printed import calls_in_text
from traceformats.dialects.tags import cut, lift_tags
from traceformats.limits import BadRecord
from traceformats.source import RecordContext
from traceformats.trace import Result, Step
from traceformats.values import Json, dig, first, listed, mapping, mappings, text, unpacked, without

__all__ = [
    "ROLES",
    "add_message",
    "is_message",
    "read_messages",
    "read_tools",
    "role_of",
    "unwrapped",
]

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
    "bot": "assistant",
    "chatbot": "assistant",
    "tool": "tool",
    "tool-response": "tool",
    "toolresult": "tool",
    "function": "tool",
    "ipython": "tool",
    "observation": "tool",
    "environment": "tool",
}

_USUAL_KEYS = frozenset({"role", "content", "name", "tool_calls", "tool_call_id"})


def role_of(message: Json) -> Role | None:
    return ROLES.get(text(message, "role", "type").strip().lower())


def is_message(value: Json) -> bool:
    """Whether this is a message in any dialect."""
    if "role" in value:
        return not value.keys().isdisjoint(("content", "parts", "tool_calls", "blocks", "contents"))
    if respelled(value) is not None:
        return True
    message = unwrapped(value)
    is_langchain = message is not value or "additional_kwargs" in value
    return (
        "content" in message
        and bool(role_of(message))
        and (is_langchain or value["type"] in ("human", "ai"))
    )


def read_messages(
    messages: Iterable[Any], source: RecordContext, *, system: Any = None, verbatim: bool = False
) -> Conversation:
    conversation = Conversation(source, verbatim=verbatim)
    if system is not None:
        conversation.say("system", read_content(system, source).text)
    usual, index = [], -1  # the messages that have no field that could have been missed
    for index, message in enumerate(messages):
        if not isinstance(message, dict):
            message = _from_pair(message, index)
        if _add_usual(conversation, message, index, None) is None:
            add_message(conversation, message, index)
        else:
            usual.append(message)
    source.skipped += usual
    if len(usual) == index + 1:
        source.skipped.append(messages)
    return conversation


def _from_pair(pair: Any, index: int) -> Json:
    """LangChain takes a message as `(role, content)` too."""
    if not (isinstance(pair, list) and len(pair) == 2 and str(pair[0]) in ROLES):
        raise BadRecord(f"Message {index + 1} is not an object with a role and content.")
    return {"role": pair[0], "content": pair[1]}


def add_message(
    conversation: Conversation, message: Json, index: int | None = None, *, into: Step | None = None
) -> bool:
    """Says whether the message was the agent's."""
    if (spoke := _add_usual(conversation, message, index, into)) is not None:
        return spoke
    if "role" in message and FOREIGN_KEYS.isdisjoint(message):
        return _add(conversation, message, index, into)
    if (turns := respelled(message)) is None:
        return _add(conversation, _with_role(unwrapped(message)), index, into)
    spoke = False
    for turn in turns:
        spoke, into = _add_turn(conversation, turn, index, into), None
    return spoke


def _with_role(message: Json) -> Json:
    """Home-made logs have other names for the field that says who speaks."""
    said = text(message, "sender", "speaker", "from", "author").lower()
    return message | {"role": said} if said in ROLES and not role_of(message) else message


def _add_usual(
    conversation: Conversation, message: Json, index: int | None, into: Step | None
) -> bool | None:
    """The short way for most messages: plain text and calls, under OpenAI's own field names."""
    role, said = message.get("role"), message.get("content")
    said = "" if said is None else said
    if type(said) is not str or not _USUAL_KEYS.issuperset(message):
        return None
    if role == "assistant" and type(calls := message.get("tool_calls") or []) is list:
        if not all(type(call) is dict for call in calls):
            return None
        step = Step(message=said, calls=list(map(read_call, calls)), message_index=index)
        wrote_calls = not conversation.verbatim and lift_tags(step)
        conversation.turn(step, into=into)
        conversation.user_is_environment = wrote_calls
    elif role == "tool" and said:
        conversation.result(
            Result(content=said), text(message, "tool_call_id"), text(message, "name")
        )
    elif role == "system" or (
        role == "user"
        and not (conversation.user_is_environment or said.startswith("<tool_response>"))
    ):
        if message.get("tool_calls"):
            return None
        conversation.say(role, said, text(message, "name"))
    else:
        return None
    return role == "assistant"


def _add_turn(conversation: Conversation, turn: Turn, index: int | None, into: Step | None) -> bool:
    if turn.standing:
        if turn.standing != conversation.instructions:
            conversation.say("system", turn.standing)
        conversation.instructions = turn.standing
        return False
    into = conversation.unfinished or into
    if spoke := _add(conversation, turn.message, index, into):
        step = into or conversation.steps[-1]
        conversation.unfinished = step if turn.unfinished else None
        conversation.speakers += [(step, turn.speaker)] if turn.speaker else []
    return spoke


def _add(conversation: Conversation, message: Json, index: int | None, into: Step | None) -> bool:
    role, name = role_of(message), text(message, "name")
    body = first(message, "content", "parts")
    if body is None and not conversation.verbatim:
        body = first(message, "text", "contents", "blocks")
        body = message.get("message") if body is None and role_of(message) else body
    if role is None and message.get("role") == "tool-call":
        conversation.source.skipped.append(message)
        return _add_retold_calls(conversation, read_content(body, conversation.source).text, index)
    if role is None and _answers_a_call(conversation, message):
        role, name = "tool", name or text(message, "role")
    if role == "tool" and not (isinstance(body, list) and holds_results(body)):
        failed = message.get("status") == "error" or True in (
            first(message, "is_error", "isError"),
            message.get("error"),
            message.get("tool_call_error"),
        )
        ids = listed(message.get("tool_call_ids"))
        call_id = (
            str(ids[0]) if ids else text(message, "tool_call_id", "toolCallId", "call_id", "id")
        )
        result = read_result(body, conversation.source, is_error=failed)
        if error := text(mapping(message.get("error")), "message"):  # as Inspect writes it
            said = result.content if error in result.content else joined(result.content, error)
            result.content, result.is_error = said, True
        conversation.result(result, call_id, name)
        return False
    content = read_content(body, conversation.source)
    if role == "assistant":
        step = Step(
            reasoning=joined(_reasoning(message), content.reasoning) or _listed_reasoning(message),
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
    if content.tools:
        conversation.tools += read_tools(content.tools)
    if role is None and ("role" in message or "parts" not in message):  # Gemini's default is user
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


def _add_retold_calls(conversation: Conversation, said: str, index: int | None) -> bool:
    """smolagents prints a reply's calls in a message of their own, after its text."""
    written = said.removeprefix("Calling tools:").strip()
    calls = [read_call(call) for call in calls_in_text(written)]
    last = conversation.steps[-1] if conversation.steps and not conversation.pending else None
    step = Step(message="" if calls else said, calls=calls, message_index=index)
    conversation.turn(step, into=None if last is None or last.results else last)
    return True


def _answers_a_call(conversation: Conversation, message: Json) -> bool:
    """Some tracers write a result with the tool's name as its role, or with no role."""
    if message.get("tool_call_id"):
        return True
    names = [call.name for call in conversation.waiting()]
    return message["role"] in names if message.get("role") else bool(names) and "content" in message


def _reasoning(message: Json) -> str:
    if said := text(message, "reasoning_content", "reasoning", "thinking", "tool_plan"):
        return said
    if more := message.get("additional_kwargs"):
        summary = mappings(dig(more, "reasoning", "summary"))
        return text(mapping(more), "reasoning_content") or joined(
            *(text(s, "text") for s in summary)
        )
    return ""


def _listed_reasoning(message: Json) -> str:
    """LiteLLM and OpenRouter list it, mostly as a second copy."""
    blocks = mappings(first(message, "thinking_blocks", "reasoning_details"))
    return joined(*(text(block, "thinking", "text", "summary") for block in blocks))


def _calls(message: Json) -> list[Json]:
    calls = (
        message.get("tool_calls")
        or message.get("function_call")
        or message.get("toolCalls")
        or (more := mapping(message.get("additional_kwargs"))).get("tool_calls")
        or more.get("function_call")
    )
    if not calls and (name := message.get("function_call_name")):  # OpenInference's
        return [{"name": name, "arguments": message.get("function_call_arguments_json")}]
    if not calls and not message.get("invalid_tool_calls"):
        return []
    found = [*listed(unpacked(calls)), *listed(message.get("invalid_tool_calls"))]
    return [call if isinstance(call, dict) else {"arguments": call} for call in found]


def read_tools(tools: Any) -> list[Json]:
    """Tool definitions in OpenAI's chat shape, from any of the usual ones."""
    found = []
    for tool in _definitions(tools):
        if not isinstance(tool.get("function"), dict):
            function = {"name": text(tool, "name", "type"), **tool}
            function.pop("type", None)
            if "input_schema" in function:
                function["parameters"] = function.pop("input_schema")
            tool = {"function": function}
        found.append({"type": "function", **tool})
    return found


def _definitions(tools: Any) -> Iterator[Json]:
    for tool in mappings([unpacked(tool) for tool in listed(unpacked(tools))]):
        if "function" in tool:
            yield tool
        elif declared := first(tool, "functionDeclarations", "function_declarations"):
            yield from mappings(declared)
        elif spec := mapping(tool.get("toolSpec")):
            yield without(spec, ("inputSchema",)) | {"parameters": dig(spec, "inputSchema", "json")}
        elif "cachePoint" not in tool:
            yield tool
