"""WebVoyager: a folder per task, with `interact_messages.json` and a screenshot per step."""

import posixpath
import re

from traceformats.dialects.conversation import Conversation
from traceformats.grouping import by_array
from traceformats.source import Format, Found, RecordContext
from traceformats.trace import Result, Step, WebAction
from traceformats.values import Json, listed, mapping, text

_TASK_START, _TASK_END = "Now given a task:", "Please interact with"
_ACTION = re.compile(r"([A-Za-z]+)\s*(\[\w+\])?")


def _text(message: Json) -> str:
    """The pictures in the messages are placeholders; the real ones are the folder's files."""
    parts = listed(message.get("content"))
    return "\n".join(
        filter(None, (p if isinstance(p, str) else text(mapping(p), "text") for p in parts))
    )


def _step(reply: str, number: int, index: int, source: RecordContext) -> Step:
    thought, found, action = reply.rpartition("Action:")
    verb = _ACTION.match(action.strip()) if found else None
    web = WebAction(
        screenshot=source.image(f"screenshot{number}.png"),
        action_type=verb[1].lower() if verb else "",
        element=verb[2] or "" if verb else "",
    )
    reasoning = thought.strip().removeprefix("Thought:").strip()
    return Step(reasoning=reasoning, message=action.strip(), web=web, message_index=index)


def _read(record: Json, source: RecordContext) -> Found:
    conversation = Conversation(source)
    for index, message in enumerate(record["items"]):
        said, role = _text(message), message.get("role")
        if role == "assistant":
            conversation.turn(_step(said, len(conversation.steps) + 1, index, source))
        elif conversation.steps:
            conversation.result(Result(content=said))
        else:
            conversation.say("system" if role == "system" else "user", said)
    trace = conversation.trace()
    trace.task = trace.task.rpartition(_TASK_START)[2].partition(_TASK_END)[0].strip()
    source.id_prefix = trace.task_id = posixpath.basename(posixpath.dirname(source.name))
    return trace, None


def _matches(message: Json) -> bool:
    starts = ("Imagine you are a robot browsing the web", _TASK_START)
    return "role" in message and _text(message).startswith(starts)


FORMAT = Format("WebVoyager", _matches, _read, by_array, whole=True)
