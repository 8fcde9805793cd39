"""Messages and calls that a tracer recorded as text: printed objects, transcripts, ReAct lines."""

import ast
import json
import re
from typing import Any

from traceformats.dialects.conversation import joined
from traceformats.trace import Call, Result, Step
from traceformats.values import Json, mapping, unpacked

_PRINTED = re.compile(r"\[?(\{'|[A-Z]\w*\(\w+=)")
_LONGEST_PRINTED = 200_000
_TRANSCRIPT = re.compile(r"(system|System|developer|user): ")
_SPEAKER = re.compile(r"^(system|developer|user|assistant|tool|System|Human|AI|Tool): ", re.M)
_CALL_FIELDS = ("toolName", "tool.name")


def from_python(text: str) -> Any:
    """What Python's `repr` printed, with objects as their fields; otherwise the text itself."""
    if not _PRINTED.match(text) or len(text) > _LONGEST_PRINTED:
        return text
    try:
        written = json.dumps(_plain(ast.parse(text, mode="eval").body))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return text
    value = unpacked(written)
    return text if value is written else value


def _plain(node: ast.expr | None) -> Any:
    if isinstance(node, ast.Call):
        return {field.arg: _plain(field.value) for field in node.keywords}
    if isinstance(node, ast.Dict):
        return {_plain(k): _plain(v) for k, v in zip(node.keys, node.values, strict=True)}
    if isinstance(node, ast.List | ast.Tuple):
        return [_plain(item) for item in node.elts]
    return ast.literal_eval(node) if node else None


def transcript(text: str) -> list[Json]:
    """The messages of a prompt that was flattened into lines such as "user: Hello"."""
    pieces = _SPEAKER.split(text) if _TRANSCRIPT.match(text) else [""]
    said = zip(pieces[1::2], pieces[2::2], strict=True)
    return [_line(role, content.removesuffix("\n")) for role, content in said]


def _line(role: str, content: str) -> Json:
    """LangChain prints a reply's calls after its text."""
    said, opening, rest = content.partition("[{'name': ")
    if role == "AI" and isinstance(calls := from_python(opening + rest), list):
        return {"role": role, "content": said, "tool_calls": calls}
    return {"role": role, "content": content}


def is_call(value: Any) -> bool:
    """Whether this is a tool call that stands outside any message."""
    if not isinstance(value, dict) or "role" in value:
        return False
    return (
        "arguments" in mapping(value.get("function"))
        or (any(key in value for key in _CALL_FIELDS) and value.get("type") != "tool-result")
        or (value.get("type") == "function_call" and "call_id" in value)
    )


def calls_in_text(text: Any) -> list[Json]:
    """The calls, if the whole content is a list of them: as it is, as JSON or as Python prints."""
    if isinstance(text, list):
        return text if all("function" in mapping(call) and is_call(call) for call in text) else []
    if not isinstance(text, str) or not text.endswith(("]", ")")):
        return []
    if not any(mark in text[:200] for mark in ("function", "toolName", "ToolCall(")):
        return []
    value = unpacked(text)
    value = from_python(text) if value is text else value
    calls = value if isinstance(value, list) else [value]
    return calls if all(map(is_call, calls)) else []


def lift_react_lines(step: Step) -> None:
    """BeeAI's agents write a call as lines of their reply, and its result comes back in there."""
    thought, named, rest = step.message.partition("\nFunction Name: ")
    name, given, rest = rest.partition("\nFunction Input: ")
    if named and given and thought.startswith("Thought: ") and not step.calls:
        arguments, answered, output = rest.partition("\nFunction Output: ")
        result = Result(content=output.strip()) if answered else None
        step.calls = [Call(name=name.strip(), arguments=arguments.strip(), result=result)]
        step.reasoning = joined(step.reasoning, thought.removeprefix("Thought: ").strip())
        step.message = ""
