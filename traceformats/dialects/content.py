"""A message's content: a string, or the typed blocks of OpenAI, Anthropic, Gemini and GenAI."""

from dataclasses import dataclass, field
from typing import Any

from traceformats.dialects.conversation import joined
from traceformats.source import RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Call, Image, Result
from traceformats.values import Json, dig, first, listed, mapping, mappings, text

_TEXT = {"text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal"}
_REASONING = {"thinking", "reasoning", "redacted_thinking"}
_IMAGE = {"image", "image_url", "input_image", "computer_screenshot", "blob"}
_CALL = {"tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "tool-call", "function_call"}
ANSWER_KEYS = ("function_response", "functionResponse", "toolResult")
_RESULT = ("tool_result", "tool-result", "tool_call_response")


@dataclass(slots=True)
class Content:
    text: str = ""
    reasoning: str = ""
    images: list[Image] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    results: list[tuple[Result, str, str]] = field(default_factory=list)  # with call id and name


def read_call(call: Json) -> Call:
    body = mapping(first(call, "function", "custom")) or call
    return Call(
        name=text(body, "name", "function_name", "tool", "tool_name", "toolName", "function")
        or "unnamed",
        arguments=text(body, "arguments", "args", "input", "parameters"),
        id=text(call, "call_id", "tool_call_id", "toolCallId", "id"),
    )


def read_result(value: Any, source: RecordContext, *, is_error: bool = False) -> Result:
    """A tool's answer: blocks of text and pictures, or data of its own that is kept as JSON."""
    if isinstance(value, list) and value and all(map(_is_media, value)):
        content = read_content(value, source)
        return Result(content=content.text, images=content.images, is_error=is_error)
    return Result(content=as_text(value), is_error=is_error)


def _is_media(block: Any) -> bool:
    kind = text(mapping(block), "type")
    return kind in _TEXT or kind in _IMAGE


def read_content(value: Any, source: RecordContext) -> Content:
    if isinstance(value, str):
        return Content(value)
    content = Content()
    content.text = joined(*(_read_block(block, content, source) for block in listed(value)))
    return content


def _read_block(block: Any, content: Content, source: RecordContext) -> str:
    """Gives the block's text, and adds whatever else it holds to `content`."""
    if not isinstance(block, dict):
        return as_text(block)
    kind = text(block, "type")
    if kind in _REASONING or block.get("thought") is True:
        summary = (text(part, "text") for part in mappings(block.get("summary")))
        thought = text(block, "thinking", "reasoning", "text", "content")
        content.reasoning = joined(content.reasoning, thought, *summary)
    elif kind in _TEXT or (not kind and "text" in block):
        return text(block, "text", "content", "refusal")
    elif kind in _IMAGE:
        return _read_image(block, content, source)
    elif inline := mapping(first(block, "inline_data", "inlineData")):
        return _read_image(inline, content, source)
    elif kind in _CALL:
        content.calls.append(read_call(block))
    elif call := mapping(first(block, "function_call", "functionCall", "toolUse")):
        content.calls.append(read_call({"id": call.get("toolUseId"), **call}))
    elif kind.endswith(_RESULT):
        content.results.append(_read_answer(block, source))
    elif answer := mapping(first(block, *ANSWER_KEYS)):
        content.results.append(_read_answer(answer, source))
    else:
        if text(mapping(block.get("source")), "type") == "base64" or "file" in block:
            source.warn("An attached document was left out; only its place is marked.")
            return f"[{kind}]"
        return as_text(block)  # of a kind that we do not know, but the agent saw it
    return ""


def _read_answer(block: Json, source: RecordContext) -> tuple[Result, str, str]:
    value = first(block, "content", "response", "result", "output")
    failed = block.get("is_error") is True or block.get("status") == "error"
    call_id = text(block, "tool_use_id", "toolCallId", "toolUseId", "id")
    return read_result(value, source, is_error=failed), call_id, text(block, "name", "toolName")


def _read_image(block: Json, content: Content, source: RecordContext) -> str:
    holder = mapping(block.get("source")) or block
    if data := text(holder, "data", "base64", "content"):
        address = f"data:;base64,{data}"
    else:
        address = as_text(dig(block, "image_url", "url")) or text(
            holder, "image_url", "url", "path", "image", "file_id"
        )
    if image := source.image(address):
        content.images.append(image)
        return ""
    return "[picture]" if address.startswith("data:") else f"[picture: {address}]"
