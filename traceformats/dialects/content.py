"""A message's content: a string, or the blocks of any provider or framework."""

from dataclasses import dataclass, field
from typing import Any

from traceformats.dialects.conversation import joined
from traceformats.dialects.media import is_picture, read_attachment
from traceformats.source import RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Call, Image, Result
from traceformats.values import Json, dig, first, listed, mapping, mappings, text, without

_TEXT = {
    "text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal", "compaction",
}  # fmt: skip
_REASONING = {"thinking", "reasoning", "redacted_thinking", "redacted-reasoning"}
_CALL = {
    "tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "tool-call", "function_call",
    "server_tool_call", "functionCall", "toolCall",
}  # fmt: skip
ANSWER_KEYS = ("function_response", "functionResponse", "toolResult")
_RESULT = (
    "tool_result", "tool-result", "tool-error", "tool_call_response", "function_result",
    "functionResult",
)  # fmt: skip
_KIND_KEYS = ("type", "block_type", "$type")  # the last two are LlamaIndex's and .NET's
_ARGUMENT_KEYS = (
    "arguments", "args", "input", "parameters", "tool.args", "server_tool_call", "tool_kwargs",
)  # fmt: skip
_TAGGED = {"type", "value"}  # how the Vercel AI SDK wraps a tool's answer
# Blocks that tell the provider something, and say nothing.
_SILENT = {"cachePoint", "thoughtSignature", "thought_signature", "thought"}
_USUAL_CALL = {"id", "type", "function"}


@dataclass(slots=True)
class Content:
    text: str = ""
    reasoning: str = ""
    images: list[Image] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    results: list[tuple[Result, str, str]] = field(default_factory=list)  # with call id and name
    tools: list[Json] = field(default_factory=list)


def read_call(call: Json) -> Call:
    body = call.get("function")
    if type(body) is dict and call.keys() == _USUAL_CALL:  # the short way for most calls
        name, arguments, call_id = body.get("name"), body.get("arguments"), call["id"]
        if name and arguments and type(name) is type(arguments) is type(call_id) is str:
            return Call(name=name, arguments=arguments, id=call_id)
    if not body or type(body) is not dict:
        body = mapping(first(call, "function", "custom")) or call
    names = ("name", "function_name", "tool", "tool_name", "toolName", "tool.name", "function")
    return Call(
        name=text(body, *names) or "unnamed",
        arguments=text(body, *_ARGUMENT_KEYS),
        id=text(call, "call_id", "tool_call_id", "toolCallId", "id", "callId"),
    )


def read_result(value: Any, source: RecordContext, *, is_error: bool = False) -> Result:
    """A tool's answer: blocks of text and pictures, or data of its own that is kept as JSON."""
    if isinstance(value, list) and value and all(map(_is_media, value)):
        content = read_content(value, source)
        return Result(content=content.text, images=content.images, is_error=is_error)
    return Result(content=as_text(value), is_error=is_error)


def _is_media(block: Any) -> bool:
    kind = text(mapping(block), "type")
    return kind in _TEXT or is_picture(kind)


def holds_results(body: list[Any]) -> bool:
    return any(
        text(block, *_KIND_KEYS) in _RESULT or first(block, *ANSWER_KEYS)
        for block in mappings(body)
    )


def read_content(value: Any, source: RecordContext) -> Content:
    if isinstance(value, str):
        return Content(value)
    content = Content()
    pieces: list[str] = []
    after_citation = False
    for block in listed(value):
        # Where a reply cites its sources, it comes cut into blocks in the middle of sentences.
        cites = isinstance(block, dict) and bool(
            ("text" in block and block.get("citations")) or "citationsContent" in block
        )
        if piece := _read_block(block, content, source):
            pieces += ["\n\n", piece] if pieces and not (cites or after_citation) else [piece]
        after_citation = cites
    content.text = "".join(pieces)
    return content


def _read_block(block: Any, content: Content, source: RecordContext) -> str:
    """Gives the block's text, and adds whatever else it holds to `content`."""
    if not isinstance(block, dict):
        return as_text(block)
    kind = text(block, "type") or text(block, *_KIND_KEYS)
    if kind in _TEXT and block.get("thought") is not True:
        return text(block, "text", "content", "refusal")
    if kind in _CALL or (kind == "function" and "arguments" in mapping(block.get(kind))):
        content.calls.append(read_call(block))
    elif kind.endswith(_RESULT):
        content.results.append(_read_answer(block, source))
    elif (thought := _thought(block, kind)) is not None:
        content.reasoning = joined(content.reasoning, thought)
    elif not kind and block.get("text") is not None:
        return text(block, "text")
    elif call := mapping(first(block, "function_call", "functionCall", "toolUse")):
        content.calls.append(read_call({"id": call.get("toolUseId"), **call}))
    elif answer := mapping(first(block, *ANSWER_KEYS)):
        content.results.append(_read_answer(answer, source))
    elif (attached := read_attachment(block, kind, source)) is None:
        return _read_rare_block(block, kind, content, source)
    elif isinstance(attached, str):
        return attached
    else:
        content.images.append(attached)
    return ""


def _thought(block: Json, kind: str) -> str | None:
    if kind in _REASONING or (block.get("thought") is True and first(block, "text", "content")):
        if isinstance(pieces := block.get("thinking"), list):  # Mistral's
            return "".join(text(piece, "text") for piece in mappings(pieces))
        summary = (text(part, "text") for part in mappings(block.get("summary")))
        return joined(text(block, "thinking", "reasoning", "text", "content"), *summary)
    if kind.endswith("ReasoningContent"):  # .NET names the class
        return text(mapping(block.get("content")) or block, "text")
    if isinstance(inner := first(block, "reasoningContent", "reasoning_content"), dict):
        return text(mapping(inner.get("reasoningText")) or inner, "text")
    return None


def _read_rare_block(block: Json, kind: str, content: Content, source: RecordContext) -> str:
    if code := mapping(first(block, "executableCode", "executable_code")):
        content.calls.append(Call(name="code_execution", arguments=text(code, "code")))
    elif ran := mapping(first(block, "codeExecutionResult", "code_execution_result")):
        result = Result(content=text(ran, "output"), is_error="OK" not in text(ran, "outcome"))
        content.results.append((result, "", "code_execution"))
    elif cited := dig(block, "citationsContent", "content"):
        return "".join(text(part, "text") for part in mappings(cited))
    elif guarded := dig(block, "guardContent", "text", "text"):
        return as_text(guarded)
    elif kind in ("system_content", "developer_content"):
        return _read_harmony_prompt(block, content)
    elif list(block) == ["json"]:
        return as_text(block["json"])
    elif kind == "step-start" or all(v is None or k in _SILENT for k, v in block.items()):
        return ""
    else:
        if kind and kind != "document":
            source.warn(f'A message part of the unknown type "{kind[:40]}" is shown as JSON.')
        return as_text(block)  # the agent saw it
    return ""


def _read_harmony_prompt(block: Json, content: Content) -> str:
    for namespace in mappings(list(mapping(block.get("tools")).values())):
        content.tools += mappings(namespace.get("tools"))
    keys = ("knowledge_cutoff", "conversation_start_date", "reasoning_effort")
    settings = [f"{key}: {text(block, key)}" for key in keys if block.get(key)]
    return joined(text(block, "model_identity", "instructions"), "\n".join(settings))


def _read_answer(block: Json, source: RecordContext) -> tuple[Result, str, str]:
    keys = ("content", "response", "result", "output", "server_tool_call_response", "error")
    value = first(block, *keys)
    failed = (
        True in (block.get("is_error"), block.get("isError"))
        or block.get("status") == "error"
        or block.get("type") == "tool-error"
    )
    if "toolCallId" in block and without(mapping(value), ("providerOptions",)).keys() == _TAGGED:
        failed, value = failed or text(value, "type").startswith("error"), value["value"]
    if "toolUseId" in block and isinstance(value, list):  # blocks that have no `type`
        inner = read_content(value, source)
        result = Result(content=inner.text, images=inner.images, is_error=failed)
    else:
        result = read_result(value, source, is_error=failed)
    ids = ("tool_use_id", "toolCallId", "toolUseId", "tool_call_id", "call_id", "id", "callId")
    return result, text(block, *ids), text(block, "name", "toolName")
