"""The messages of agent frameworks, respelled as chat messages with a role."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from traceformats.values import Json, dig, first, listed, mapping, mappings, text

# A message that has a role and none of these fields is a chat message already.
FOREIGN_KEYS = frozenset({"parts", "toolInvocations", "channel", "recipient", "author"})

_CHANNELS = ("analysis", "commentary", "final")
_GEMINI_CLI_OPENINGS = (
    "This is the Gemini CLI. We are setting up the context",
    "<session_context>\nThis is the Gemini CLI.",
    "Got it. Thanks for the context!",
)


@dataclass(slots=True)
class Turn:
    """A chat message, with what its dialect says beyond that."""

    message: Json
    speaker: str = ""
    unfinished: bool = False  # the agent's next message belongs to the same step
    standing: str = ""  # instructions that are sent again with every request


def respelled(message: Json) -> list[Turn] | None:
    """None if the message is in none of these dialects."""
    if "role" in message:
        if _is_harmony(message):
            return list(_harmony(message))
        if opening := _gemini_cli_opening(message):
            return [Turn({"role": "system", "content": opening})]
        return list(_vercel(message)) if _is_vercel(message) else None
    author, kind = message.get("author"), text(message, "type")
    if isinstance(author, dict) and "role" in author:
        return list(_harmony(message | author))
    if isinstance(author, str) and ("parts" in mapping(message.get("content")) or _is_adk(message)):
        return list(_adk(message))
    if "parts" in mapping(first(message, "user_content", "userContent")):
        return list(_adk_invocation(message))
    if message.get("kind") in ("request", "response") and "parts" in message:
        return list(_pydantic_ai(message))
    if not kind and "models_usage" in message and "source" in message:
        return list(_autogen(message, _early_autogen_kind(message)))
    is_autogen = "source" in message or kind in ("SystemMessage", "FunctionExecutionResultMessage")
    if (
        is_autogen
        and kind.endswith(("Message", "Event", "]"))
        and "additional_kwargs" not in message
    ):
        return list(_autogen(message, kind))
    return None


def unwrapped(message: Json) -> Json:
    """A message out of the envelope that its framework stores it in."""
    if "role" in message:
        return message
    if "lc" in message and "kwargs" in message:
        kind = str(listed(message.get("id"))[-1:]).strip("[]'").partition("Message")[0]
        return {"role": kind, **mapping(message["kwargs"])}
    if "role" in mapping(message.get("message")) and message.get("type") in ("user", "assistant"):
        return mapping(message["message"])  # as the Claude Agent SDK yields it
    if {"type", "content"} <= mapping(message.get("kwargs")).keys():
        return {"role": message["kwargs"]["type"], **message["kwargs"]}
    if "lc_kwargs" in message and "type" not in message:  # JavaScript's, whose class is lost
        role = "tool" if "tool_call_id" in message else "ai" if "tool_calls" in message else "human"
        return message | {"role": role}
    if "content" in mapping(message.get("data")):
        return {"role": text(message, "type").partition("Message")[0], **message["data"]}
    kind, is_class_name, _ = text(message, "type").partition("Message")
    return message | {"role": kind} if is_class_name and "content" in message else message


def model_of(messages: list[Json]) -> str:
    """The model that a framework's replies name."""
    holders = (
        mapping(unwrapped(message).get("response_metadata")) or message
        for message in messages
        if "role" not in message
    )
    names = (text(holder, "model_name", "model_version", "modelVersion") for holder in holders)
    return next(filter(None, names), "")


def _result(call_id: Any, name: Any, content: Any, failed: bool = False) -> Turn:
    about = {"tool_call_id": call_id, "name": name, "is_error": failed}
    return Turn({"role": "tool", "content": content, **about})


def _gemini_cli_opening(message: Json) -> str:
    """The program opens a history with a request and a reply that it writes itself."""
    parts = listed(message.get("parts"))
    said = text(mapping(parts[0]), "text") if len(parts) == 1 else ""
    return said if said.lstrip().startswith(_GEMINI_CLI_OPENINGS) else ""


def _is_vercel(message: Json) -> bool:
    return bool(message.get("toolInvocations")) or any(
        part.get("type") in ("step-start", "tool-invocation")
        or ("toolCallId" in part and "state" in part)
        or ("content" in message and part.get("type") == "reasoning")
        for part in mappings(message.get("parts"))
    )


def _vercel(message: Json) -> Iterator[Turn]:
    """A UIMessage holds a whole run: several steps, and each call together with its result."""
    parts = mappings(message.get("parts")) or _vercel_parts(message)
    blocks: list[Json] = []
    results: list[Turn] = []
    for part in [*parts, {"type": "step-start"}]:
        kind, use = text(part, "type"), mapping(part.get("toolInvocation")) or part
        is_call = "toolCallId" in use
        if blocks and (kind == "step-start" or (results and kind in ("text", "reasoning"))):
            yield Turn({"role": message["role"], "content": blocks})
            yield from results
            blocks, results = [], []
        if is_call:
            name = text(use, "toolName") or kind.removeprefix("tool-")
            given = first(use, "input", "args", "rawInput")
            blocks.append(
                {"type": "tool-call", "id": use["toolCallId"], "name": name, "args": given}
            )
            failure = text(use, "errorText")
            if use.get("state") == "output-denied":
                failure = text(mapping(use.get("approval")), "reason") or "The call was denied."
            if failure or "output" in use or "result" in use:
                answer = failure or first(use, "output", "result")
                results.append(_result(use["toolCallId"], name, answer, bool(failure)))
        elif kind.startswith("source"):
            cited = mapping(part.get("source")) or part
            blocks.append({"text": f"[source: {text(cited, 'url', 'title')}]"})
        elif kind != "step-start" and not kind.startswith("data-"):  # which only the page sees
            blocks.append(part)


def _vercel_parts(message: Json) -> list[Json]:
    """Before there were parts, the calls had the number of their step."""
    parts: list[Json] = [{"type": "reasoning", "text": message.get("reasoning")}]
    for _, uses in groupby(mappings(message.get("toolInvocations")), lambda use: use.get("step")):
        parts += [*uses, {"type": "step-start"}]
    return parts + ([{"text": message["content"]}] if message.get("content") else [])


def _is_harmony(message: Json) -> bool:
    return message.get("channel") in _CHANNELS or (
        "channel" not in message and text(message, "recipient").startswith("functions.")
    )


def _harmony(message: Json) -> Iterator[Turn]:
    """One reply is several messages, each on its channel."""
    content, to = message.get("content"), text(message, "recipient").removeprefix("functions.")
    content = mapping(content).get("parts", content)
    if message["role"] != "assistant":
        name = text(message, "name").removeprefix("functions.")
        yield Turn(message | {"name": name, "content": content})
        return
    said = "".join(text(p, "text") if isinstance(p, dict) else str(p) for p in listed(content))
    if to not in ("", "all", "user"):
        body: Json = {"tool_calls": [{"name": to, "arguments": said}]}
    else:
        body = {"reasoning": said} if message.get("channel") == "analysis" else {"content": content}
    unfinished = "tool_calls" in body or message.get("channel") in _CHANNELS[:2]
    yield Turn(message | {"content": None} | body, unfinished=unfinished)


def _is_adk(event: Json) -> bool:
    return "invocation_id" in event or "invocationId" in event


def _adk(event: Json) -> Iterator[Turn]:
    """A partial event is a piece of a stream, whose whole follows."""
    content, author = mapping(event.get("content")), event["author"]
    if content.get("parts") and not event.get("partial"):
        role = content.get("role") or ("user" if author == "user" else "model")
        yield Turn({"role": role, "parts": content["parts"]}, speaker=author)
    if error := text(event, "error_message", "errorMessage"):
        yield Turn({"role": "system", "name": "error", "content": error})


def _adk_invocation(invocation: Json) -> Iterator[Turn]:
    """An eval set has a request, the events or only the calls after it, and the answer."""
    yield Turn(first(invocation, "user_content", "userContent") | {"role": "user"})
    between = mapping(first(invocation, "intermediate_data", "intermediateData"))
    for event in mappings(first(between, "invocation_events", "invocationEvents")):
        yield from _adk(event | {"author": text(event, "author")})
    answers = mappings(first(between, "tool_responses", "toolResponses"))
    for use in mappings(first(between, "tool_uses", "toolUses")):
        yield Turn({"role": "model", "parts": [{"function_call": use}]})
        if answers and answers[0].get("name") == use.get("name"):
            yield Turn({"role": "user", "parts": [{"function_response": answers.pop(0)}]})
    for said in listed(first(between, "intermediate_responses", "intermediateResponses")):
        if isinstance(said, list) and len(said) == 2:
            yield Turn({"role": "model", "parts": said[1]}, speaker=str(said[0]))
    if answer := mapping(first(invocation, "final_response", "finalResponse")):
        yield Turn(answer | {"role": "model"})


def _pydantic_ai(message: Json) -> Iterator[Turn]:
    if instructions := text(message, "instructions"):
        yield Turn({}, standing=instructions)
    blocks: list[Any] = []
    for part in mappings(message["parts"]):
        kind, content = text(part, "part_kind"), part.get("content")
        about = part.get("tool_call_id"), part.get("tool_name")
        if kind.endswith("tool-call"):
            given = first(mapping(part.get("args")), "args_json", "args_dict")  # early versions
            blocks.append(part | {"type": "tool-call"} | ({"args": given} if given else {}))
        elif kind == "builtin-tool-return":
            blocks.append({"type": "tool_result", "id": about[0], "content": content})
        elif kind == "file":
            blocks.append(mapping(content) | {"type": "binary"})
        elif message["kind"] == "response":
            blocks.append(part | {"type": kind})
        elif kind == "tool-return" or (kind == "retry-prompt" and about[1]):
            failed = kind == "retry-prompt" or part.get("outcome") in ("failed", "denied")
            yield _result(*about, content, failed)
        else:
            said = [
                item | {"type": item["kind"]} if "kind" in mapping(item) else item
                for item in listed(content)
            ]
            yield Turn({"role": "system" if kind == "system-prompt" else "user", "content": said})
    if message["kind"] == "response":
        yield Turn({"role": "assistant", "content": blocks})


def _early_autogen_kind(message: Json) -> str:
    """The first versions of AutoGen 0.4 wrote no type."""
    fields = {key for entry in mappings(message.get("content")) for key in entry}
    if "call_id" in fields:
        return "ToolCallExecutionEvent"
    return "ToolCallRequestEvent" if "arguments" in fields else "TextMessage"


def _autogen(message: Json, kind: str) -> Iterator[Turn]:
    content, speaker = message.get("content"), text(message, "source")
    if kind in ("ToolCallExecutionEvent", "FunctionExecutionResultMessage"):
        for answer in mappings(content):
            about = answer.get("call_id"), answer.get("name")
            yield _result(*about, answer.get("content"), answer.get("is_error") is True)
    elif kind == "CodeExecutionEvent":
        yield _result(
            "", "", dig(message, "result", "output"), bool(dig(message, "result", "exit_code"))
        )
    elif kind == "ThoughtEvent":
        yield Turn({"role": "assistant", "reasoning": content}, speaker, unfinished=True)
    elif kind in ("ToolCallSummaryMessage", "ModelClientStreamingChunkEvent"):
        return  # both repeat other messages
    elif kind == "ToolCallRequestEvent" or (kind == "AssistantMessage" and mappings(content)):
        calls = {"tool_calls": content, "reasoning": message.get("thought")}
        yield Turn({"role": "assistant", **calls}, speaker)
    elif kind == "SystemMessage" or (kind.endswith("Event") and kind != "CodeGenerationEvent"):
        yield Turn({"role": "system", "name": speaker, "content": content})
    else:
        is_user = kind == "UserMessage" or speaker.lower() in ("user", "user_proxy", "userproxy")
        said = [p | {"type": "image"} if "data" in mapping(p) else p for p in listed(content)]
        body = {"content": said, "reasoning": message.get("thought")}
        yield Turn({"role": "user" if is_user else "assistant", **body}, speaker)
