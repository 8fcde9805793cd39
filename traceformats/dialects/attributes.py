"""What a span's attributes say, in each tracing convention."""

import json
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from traceformats.trace import Call
from traceformats.values import Json, dig, first, listed, mapping, text, unpacked

_KIND_KEYS = (
    "openinference.span.kind", "gen_ai.operation.name", "llm.request.type", "traceloop.span.kind",
    "langfuse.observation.type", "mlflow.spanType", "langsmith.span.kind", "gen_ai.span.kind",
)  # fmt: skip
_KINDS = {
    **dict.fromkeys(("llm", "chat", "completion", "text_completion", "generate_content"), "model"),
    **dict.fromkeys(("call_llm", "chat.completions", "generation", "chat_model"), "model"),
    **dict.fromkeys(("dogenerate", "dostream"), "model"),
    **dict.fromkeys(("tool", "execute_tool", "toolcall"), "tool"),
    **dict.fromkeys(("agent", "invoke_agent", "chain"), "agent"),
    **dict.fromkeys(("generatetext", "streamtext", "generateobject", "streamobject"), "agent"),
    **dict.fromkeys(("span", "unknown"), ""),
}
# The most exact first. Those of the first group may be flattened into keys like `….0.role`.
_FLATTENED = {
    "user": ("gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt"),
    "assistant": ("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion"),
}
_WHOLE = {
    "user": (
        "input.value", "gcp.vertex.agent.llm_request", "ai.prompt.messages", "ai.prompt",
        "langfuse.observation.input", "mlflow.spanInputs", "llm.prompts", "gen_ai.input",
        "request_data",
    ),
    "assistant": (
        "output.value", "gcp.vertex.agent.llm_response", "langfuse.observation.output",
        "mlflow.spanOutputs", "gen_ai.output", "genai.output", "response_data",
    ),
}  # fmt: skip
_ARGUMENT_KEYS = (
    "gen_ai.tool.call.arguments", "input.value", "traceloop.entity.input", "gen_ai.tool.args",
    "gcp.vertex.agent.tool_call_args", "ai.toolCall.args", "ai.toolCall.input", "tool_arguments",
    "langfuse.observation.input", "mlflow.spanInputs", "gen_ai.prompt", "full_command",
)  # fmt: skip
_RESULT_KEYS = (
    "gen_ai.tool.call.result", "output.value", "traceloop.entity.output",
    "gcp.vertex.agent.tool_response", "gen_ai.output", "genai.output", "tool_response",
    "langfuse.observation.output", "gen_ai.completion",
)  # fmt: skip
_QUOTED_RESULT_KEYS = ("ai.toolCall.result", "ai.toolCall.output", "mlflow.spanOutputs")
_MODEL_KEYS = (
    "llm.model_name", "gen_ai.response.model", "gen_ai.request.model", "ai.model.id",
    "langfuse.observation.model.name", "mlflow.llm.model",
)  # fmt: skip
_WRAPPERS = ("message", "message_content", "tool_call")  # OpenInference's, around each list item
_TOOL_PREFIX = re.compile(r"^(execute_tool|running tool:|ai\.toolCall) ")


def decoded(value: Any) -> Any:
    """The value in a JSON string, which some exports encode twice."""
    if isinstance(value, str) and value.startswith('"'):
        with suppress(ValueError):
            value = json.loads(value).encode(errors="replace").decode()
    return None if value == "null" else unpacked(value)


def _unquoted(value: Any) -> Any:
    return decoded(value) if isinstance(value, str) and value.startswith('"') else value


def named_kind(attributes: Json) -> str:
    """The kind in the convention's own word."""
    operation = text(attributes, "ai.operationId").rpartition(".")[2]
    return text(attributes, *_KIND_KEYS).strip('"') or operation


def lists_messages(attributes: Json) -> bool:
    return all(recorded_messages(attributes, role) for role in _FLATTENED)


def kind_of(name: str) -> str:
    """One of "model", "tool" and "agent"; nothing for a plain span; else the name itself."""
    return _KINDS.get(name.lower(), name.lower())


def nested(attributes: Json, prefix: str) -> Any:
    """The value under `prefix`, which may be flattened into keys like `prefix.0.role`."""
    tree: Json = {}
    start = f"{prefix}."
    if start not in "".join(attributes):
        return attributes.get(prefix)
    last_path, branch = None, tree
    for key, value in attributes.items():
        if key.startswith(start) and len(key) < 500 and (place := _place(key, len(prefix))):
            path, name = place
            if path != last_path:
                last_path, branch = path, tree
                for part in path:
                    inner = branch.get(part)
                    branch[part] = branch = inner if isinstance(inner, dict) else {}
            branch[name] = value
    return _with_lists(tree.get("")) or attributes.get(prefix)


@lru_cache(maxsize=4096)  # Every span repeats the keys of the one before it.
def _place(key: str, skipped: int) -> tuple[list[str], str] | None:
    *path, name = [part for part in key[skipped:].split(".") if part not in _WRAPPERS]
    return (path, name) if key.count(".") < 20 else None


def _with_lists(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if all(map(str.isdecimal, tree)):
        return [_with_lists(tree[key]) for key in sorted(sorted(tree), key=len)]
    return {
        ("content" if key == "contents" else key): value
        if type(value) is str
        else _with_lists(value)
        for key, value in tree.items()
    }


def recorded_messages(attributes: Json, role: str) -> Any:
    """The request's or the reply's messages, where a convention lists them as such."""
    return unpacked(next(filter(None, (nested(attributes, k) for k in _FLATTENED[role])), None))


def side(attributes: Json, role: str) -> Any:
    """The request, for the role "user", or the reply."""
    if found := recorded_messages(attributes, role):
        return found
    for key in _WHOLE[role]:
        value = attributes.get(key)
        if value := decoded(value) if key.startswith("mlflow") else unpacked(value):
            return value
    if role == "user":
        return nested(attributes, "llm.prompts")
    if choices := nested(attributes, "llm.choices"):
        return {"choices": choices}
    reply = {
        "content": first(attributes, "ai.response.text", "ai.response.object", "ai.result.text"),
        "tool_calls": unpacked(first(attributes, "ai.response.toolCalls", "ai.result.toolCalls")),
        "reasoning": attributes.get("ai.response.reasoning"),
    }
    return {"role": "assistant", **reply} if any(reply.values()) else None


def system_prompt(attributes: Json) -> list[Json]:
    said = unpacked(attributes.get("gen_ai.system_instructions"))
    return [{"role": "system", "content": said}] if said else []


def model_name(attributes: Json) -> str:
    return text(attributes, *_MODEL_KEYS).strip('"')


def tool_definitions(attributes: Json) -> list[Any]:
    schemas = [dig(tool, "tool", "json_schema") for tool in listed(nested(attributes, "llm.tools"))]
    given = unpacked(first(attributes, "gen_ai.tool.definitions", "mlflow.chat.tools"))
    of_vercel = [
        {("parameters" if key == "inputSchema" else key): value for key, value in tool.items()}
        for tool in map(mapping, map(unpacked, listed(unpacked(attributes.get("ai.prompt.tools")))))
    ]
    return schemas or listed(given) or of_vercel


def tool_name(attributes: Json, span_name: str = "") -> str:
    named = text(attributes, "gen_ai.tool.name", "tool.name", "ai.toolCall.name")
    if not named and attributes.get("span.type") == "tool":
        named = text(attributes, "tool_name")
    return named or _TOOL_PREFIX.sub("", span_name)


def tool_call(attributes: Json, span_name: str) -> Call:
    return Call(
        name=tool_name(attributes, span_name) or "unnamed",
        arguments=text(attributes, *_ARGUMENT_KEYS),
        id=text(attributes, "gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id"),
    )


def tool_output(attributes: Json) -> Any:
    output = first(attributes, *_RESULT_KEYS)
    return _unquoted(first(attributes, *_QUOTED_RESULT_KEYS)) if output is None else output
