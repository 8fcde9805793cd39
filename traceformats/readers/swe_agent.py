"""SWE-agent's `.traj` files."""

import posixpath

from traceformats.dialects.chat import add_message
from traceformats.dialects.content import read_call, read_content
from traceformats.dialects.conversation import Conversation
from traceformats.fields import describe
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Call, Result, Step
from traceformats.values import Json, dig, mapping, mappings, text, unpacked


def instance_in_name(name: str) -> str:
    """A run is saved as `<instance id>.traj`; SWE-bench's ids are `owner__repository-number`."""
    stem = posixpath.basename(name).partition(".traj")[0]
    return stem if "__" in stem and ".traj" in name else ""


def outcome_fields(record: Json) -> Json:
    """The patch and how the run ended. After a crash `submission` holds the exception."""
    info = mapping(record.get("info"))
    submission = text(info, "submission")
    is_patch = "diff --git " in submission or "\n+++ " in submission
    fields = {key: info[key] for key in ("exit_status", "model_stats") if key in info}
    return fields | (
        {"model_patch" if is_patch else "submission": submission} if submission else {}
    )


def _step(entry: Json, reply: Json) -> Step:
    """`reply` is the same turn in `history`, which alone has the calls as the model wrote them."""
    action = text(entry, "action").strip()
    calls = [read_call(call) for call in mappings(reply.get("tool_calls"))]
    if action and not calls:
        calls = [Call(name="bash", arguments=action)]
    thought = text(entry, "thought")
    message = "" if calls or thought else text(entry, "response", "content")
    return Step(reasoning=thought, message=message, calls=calls)


def _add_trajectory(conversation: Conversation, entries: list[Json], replies: list[Json]) -> None:
    for entry in entries:
        action = text(entry, "action").strip()
        same = (i for i, reply in enumerate(replies) if text(reply, "action").strip() == action)
        place = next(same, None)
        conversation.turn(_step(entry, {} if place is None else replies.pop(place)))
        conversation.result(Result(content=text(entry, "observation")))
    if replies:
        conversation.source.warn(
            f"Replies in history that never ran were left out: {len(replies)}."
        )


def _read(record: Json, source: RecordContext) -> Found:
    conversation = Conversation(source)
    entries, replies = mappings(record.get("trajectory")), []
    for message in mappings(record.get("history")):
        is_reply = message.get("role") == "assistant"
        if message.get("is_demo"):
            conversation.say(
                "system", read_content(message.get("content"), source).text, "demonstration"
            )
        elif is_reply and entries:
            replies.append(message)
        elif is_reply:
            conversation.turn(_step(message, message))
            conversation.user_is_environment = True
        elif not replies:
            add_message(conversation, message)
        else:  # an observation of `trajectory` again, inside a template
            source.skipped.append(message)
    source.skipped += [entry.get(key) for entry in entries for key in ("messages", "query")]
    _add_trajectory(conversation, entries, replies)
    trace = conversation.trace()
    config = unpacked(record.get("replay_config"))
    trace.agent_model = as_text(dig(config, "agent", "model", "name"))
    trace.instance_id = instance_in_name(source.name) or as_text(
        dig(config, "problem_statement", "id")
    )
    used = ("trajectory", "history", "info", "replay_config")
    return describe(trace, outcome_fields(record) | record, source.options, used), None


def _matches(record: Json) -> bool:
    history = mappings(record.get("history"))
    if "trajectory" in record:
        return any("role" in m for m in history) or {"environment", "info"} <= record.keys()
    return any("role" in message and "agent" in message for message in history)


FORMAT = Format("SWE-agent", _matches, _read)
