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


def _is_message(record: Json) -> bool:
    return "role" in mapping(record.get("info")) and isinstance(record.get("parts"), list)


def _matches(record: Json) -> bool:
    is_event = "sessionID" in record and "type" in mapping(record.get("part"))
    return is_event or any(map(_is_message, [record, *mappings(record.get("messages"))[:1]]))


def _sessions(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    def session(line: Json) -> str:
        return text(line, "sessionID") or as_text(dig(line, "info", "sessionID"))

    return by_session(records, limits, session, stands_alone=lambda line: "messages" in line)


def _files(parts: list[Json], source: RecordContext) -> tuple[str, list[Image]]:
    """A text file's content is in a part of its own, so here its name is enough."""
    names, images = [], []
    for part in parts:
        media = text(part, "mime")
        if media.startswith("image/") and (image := source.image(text(part, "url"))):
            images.append(image)
            continue
        names.append(f"[file: {text(part, 'filename', 'mime')}]")
        if not media.startswith(("image/", "text/", "application/x-directory")):
            source.warn("An attached document was left out; only its place is marked.")
    return joined(*names), images


def _call(part: Json, source: RecordContext) -> Call:
    state = mapping(part.get("state"))
    name = text(part, "tool") or "unnamed"
    call = Call(name=name, arguments=text(state, "raw", "input"), id=text(part, "callID"))
    if state.get("status") in ("completed", "error"):
        names, images = _files(mappings(state.get("attachments")), source)
        content, failed = joined(text(state, "output", "error"), names), state["status"] == "error"
        call.result = Result(content=content, images=images, is_error=failed)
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
            messages.append(line if "info" in line else {"info": line})
    return messages


def _read(record: Json, source: RecordContext) -> Found:
    export = record["items"][0] if "messages" in record["items"][0] else {}
    messages = mappings(export["messages"]) if export else _messages(record["items"])
    about, ids = mapping(export.get("info")), [dig(m, "info", "id") for m in messages]
    if (undone := dig(about, "revert", "messageID")) and undone in ids:
        warn_of_undone(source, len(ids) - ids.index(undone), "messages")
        source.skipped += messages[ids.index(undone) :]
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
            cause = text(mapping(error.get("data")), "message") or text(error, "name")
            conversation.say("system", cause, "error")
    trace = conversation.trace()
    trace.id, trace.agent_model = text(about, "id") if export else record["key"], model
    return keep(trace, {key: about[key] for key in ("title", "version") if key in about}), None


FORMAT = Format("OpenCode", _matches, _read, _sessions, whole=True)
