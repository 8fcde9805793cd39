"""OpenCode: a session from `opencode export`, or the events of `opencode run --format json`."""

from collections.abc import Iterable, Iterator

from traceformats.branches import warn_of_undone
from traceformats.dialects.conversation import Conversation, joined
from traceformats.fields import keep
from traceformats.grouping import by_session
from traceformats.jsonstream import Record
from traceformats.limits import Limits
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text, content_text
from traceformats.trace import Call, Image, Problem, Result, Step
from traceformats.values import Json, dig, mapping, mappings, text

_TYPES = (  # of the messages of version 2
    *("user", "assistant", "system", "synthetic", "skill", "shell", "compaction"),
    *("agent-switched", "model-switched", "location-switched"),
)


def _is_message(record: Json) -> bool:
    return "role" in mapping(record.get("info")) and isinstance(record.get("parts"), list)


def _is_of_version_2(record: Json) -> bool:
    is_typed = record.get("type") in _TYPES and "role" not in record
    return is_typed and "time" in record and text(record, "id").startswith("msg_")


def _matches(record: Json) -> bool:
    if "sessionID" in record and "type" in mapping(record.get("part")):
        return True
    messages = mappings(record.get("messages"))
    if any(_is_message(one) or _is_of_version_2(one) for one in [record, *messages[:1]]):
        return True
    # Scripts that read OpenCode's storage put a message's parts beside its other fields.
    parts = (part for one in messages if "parts" in one for part in mappings(one["parts"]))
    return any("callID" in part and "state" in part for part in parts)


def _with_parts(message: Json) -> Json:
    """Any message as version 1 exports it: its `info` beside its `parts`."""
    kind = text(message, "type")
    if "info" in message or "parts" in message or kind not in _TYPES:
        return {"info": message, **message}
    if kind == "assistant":
        info = message | {"role": kind, "modelID": dig(message, "model", "id")}
        return {"info": info, "parts": message.get("content")}
    said = joined(text(message, "text", "summary", "command"), text(message, "recent"))
    output = text(mapping(message.get("output")), "output") or text(message, "output")
    parts = [{"type": "text", "text": joined(said, output), "synthetic": kind != "user"}]
    parts += [file | {"type": "file"} for file in mappings(message.get("files"))]
    return {"info": message | {"role": "user"}, "parts": parts}


def _sessions(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    def session(line: Json) -> str:
        return text(line, "sessionID") or as_text(dig(line, "info", "sessionID"))

    return by_session(records, limits, session, stands_alone=lambda line: "messages" in line)


def _files(parts: list[Json], source: RecordContext) -> tuple[str, list[Image]]:
    """A text file's content is in a part of its own, so here its name is enough."""
    names, images = [], []
    for part in parts:
        media = text(part, "mime")
        address = text(part, "url", "uri") or f"data:,{text(part, 'data')}"
        if media.startswith("image/") and (image := source.image(address)):
            images.append(image)
            continue
        names.append(f"[file: {text(part, 'filename', 'name', 'mime')}]")
        if not media.startswith(("image/", "text/", "application/x-directory")):
            source.warn("An attached document was left out; only its place is marked.")
    return joined(*names), images


def _call(part: Json, source: RecordContext) -> Call:
    state = mapping(part.get("state"))
    name = text(part, "tool", "name") or "unnamed"
    call = Call(name=name, arguments=text(state, "raw", "input"), id=text(part, "callID", "id"))
    if state.get("status") in ("completed", "error"):
        blocks = mappings(state.get("attachments")) + mappings(state.get("content"))
        names, images = _files([block for block in blocks if "text" not in block], source)
        error = text(mapping(state.get("error")), "message") or text(state, "error")
        content = joined(text(state, "output"), *(text(b, "text") for b in blocks), error, names)
        call.result = Result(content=content, images=images, is_error=state["status"] == "error")
    return call


def _steps(parts: list[Json], source: RecordContext) -> list[Step]:
    """One message can hold several calls of the model, each opened by a `step-start`."""
    steps = [Step()]
    for part in parts:
        kind, step = part.get("type"), steps[-1]
        if kind == "retry":  # a request that failed and was sent again
            source.skipped.append(part)
        elif kind == "step-start":
            steps.append(Step())
        elif kind == "reasoning":
            step.reasoning = joined(step.reasoning, text(part, "text").strip())
        elif kind == "text":
            step.message = joined(step.message, text(part, "text").strip())
        elif kind == "tool":
            step.calls.append(_call(part, source))
    return [step for step in steps if content_text(step)]


def _add_request(conversation: Conversation, parts: list[Json]) -> None:
    seen = [part for part in parts if not part.get("ignored")]
    conversation.source.skipped += (p if p.get("ignored") else p.get("source") for p in parts)
    texts = [part for part in seen if part.get("type") in ("text", "subtask")]
    names, images = _files([p for p in seen if p.get("type") == "file"], conversation.source)
    typed = joined(*(text(p, "text", "prompt") for p in texts if not p.get("synthetic")))
    conversation.say("user", typed, images=images)
    added = joined(names, *(text(part, "text") for part in texts if part.get("synthetic")))
    conversation.say("system", added)


def _messages(lines: list[Json]) -> list[Json]:
    """The lines of a run are the parts of the agent's messages, and its errors."""
    messages: list[Json] = []
    parts: list[Json] = []
    for line in lines:
        if "part" in line:
            if not parts:
                messages.append({"info": {"role": "assistant"}, "parts": parts})
            parts.append(line["part"])
        else:
            parts = []
            messages.append(line)
    return messages


def _read(record: Json, source: RecordContext) -> Found:
    export = record["items"][0] if "messages" in record["items"][0] else {}
    messages = mappings(export["messages"]) if export else _messages(record["items"])
    written, messages = messages, [_with_parts(message) for message in messages]
    about, ids = mapping(export.get("info")) or export, [dig(m, "info", "id") for m in messages]
    if (undone := dig(about, "revert", "messageID")) and undone in ids:
        warn_of_undone(source, len(ids) - ids.index(undone), "messages")
        source.skipped += written[ids.index(undone) :]
        messages = messages[: ids.index(undone)]
    conversation, model = Conversation(source), ""
    for message in messages:
        info, parts = mapping(message.get("info")), mappings(message.get("parts"))
        if info.get("role") == "user":
            _add_request(conversation, parts)
            continue
        model = model or text(info, "modelID")
        for step in _steps(parts, source):
            if info.get("summary") is True:
                conversation.say("system", step.message, "summary")
            else:
                conversation.turn(step)
        if error := mapping(info.get("error")):
            cause = text(mapping(error.get("data")), "message") or text(error, "message", "name")
            conversation.say("system", cause, "error")
    trace = conversation.trace()
    trace.id, trace.agent_model = text(about, "id") if export else record["key"], model
    return keep(trace, {key: about[key] for key in ("title", "version") if key in about}), None


FORMAT = Format("OpenCode", _matches, _read, _sessions, whole=True)
