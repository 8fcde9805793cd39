"""OpenAI's Responses items. They have no turn marker: an unbroken run by the agent is one step."""

from collections.abc import Iterable

from traceformats.dialects.chat import add_message, is_message, read_tools
from traceformats.dialects.content import read_content, read_result
from traceformats.dialects.conversation import Conversation, joined
from traceformats.steptext import as_text
from traceformats.trace import Call, Result, Step
from traceformats.values import Json, first, text

_ARGUMENTS = ("arguments", "input", "action", "actions", "operation", "code", "queries", "args")


def is_item(value: Json) -> bool:
    kind = text(value, "type")
    return kind in ("message", "reasoning") or kind.endswith(("_call", "_call_output"))


def add_items(conversation: Conversation, items: Iterable[Json]) -> None:
    """Adds items, and any chat messages that stand among them."""
    running: Step | None = None
    after_message = False
    for index, item in enumerate(items):
        kind = text(item, "type")
        spoken = "role" in item or not is_item(item) and ("content" in item or is_message(item))
        spoken = spoken or "lc" in item
        before = len(conversation.steps)
        if spoken:
            # Two chat messages in a row are two replies; two typed items may be one.
            into = None if after_message and not (kind and "role" in item) else running
            spoke = add_message(conversation, item, index, into=into)
        elif step := _agent_item(item, kind, conversation):
            conversation.turn(step, into=running)
            spoke = True
        else:
            _other_item(item, kind, conversation)
            spoke = False
        if len(conversation.steps) > before or not spoke:
            running = conversation.steps[-1] if spoke else None
        after_message = spoken


def _agent_item(item: Json, kind: str, conversation: Conversation) -> Step | None:
    source = conversation.source
    if kind == "reasoning":
        parts = (read_content(item.get(key), source).text for key in ("summary", "content"))
        return Step(reasoning=joined(*parts))
    if not kind.endswith("_call"):
        return None
    call = Call(
        name=text(item, "name") or kind.removesuffix("_call"),
        arguments=text(item, *_ARGUMENTS),
        id=text(item, "call_id", "id"),
    )
    # A hosted tool's result stands in the call itself.
    if (output := first(item, "output", "outputs", "results", "error")) is not None:
        call.result = read_result(output, source, is_error=bool(item.get("error")))
    return Step(calls=[call])


def _other_item(item: Json, kind: str, conversation: Conversation) -> None:
    if kind == "tool_search_output":
        conversation.tools += read_tools(item.get("tools"))
        conversation.result(Result(content=text(item, "tools")), text(item, "call_id"))
    elif kind.endswith("_output"):
        output = item.get("output")
        is_picture = isinstance(output, dict) and "image_url" in output
        result = read_result([output] if is_picture else output, conversation.source)
        conversation.result(result, text(item, "call_id", "id"))
    elif "encrypted_content" not in item:
        conversation.say("system", as_text(item), kind)
