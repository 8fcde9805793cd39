"""Gemini CLI: a saved session, as one object or as lines, or its `stream-json` output."""

from collections.abc import Iterable, Iterator
from typing import Any

from traceformats.branches import warn_of_undone
from traceformats.dialects.content import read_call, read_content
from traceformats.dialects.conversation import Conversation, joined
from traceformats.fields import keep
from traceformats.grouping import by_session
from traceformats.jsonstream import Record
from traceformats.limits import Limits
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text, content_text
from traceformats.trace import Call, Problem, Result, Step, Trace
from traceformats.values import Json, dig, listed, mapping, mappings, text


def _matches(record: Json) -> bool:
    if record.get("type") == "init":
        return "session_id" in record and "model" in record
    if "sessionId" not in record:
        return record.get("type") == "gemini"
    said = [record, *mappings(record.get("messages"))]
    return "projectHash" in record or any(message.get("type") == "gemini" for message in said)


def _sessions(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    return by_session(records, limits, lambda line: text(line, "sessionId", "session_id"))


def _summaries(history: list[Json], known: dict[str, Json]) -> list[Json]:
    """A shortened history is written anew. Its old messages stay as the agent first saw them."""
    new = (message for message in history if text(message, "id") not in known)
    return [m | {"type": "summary"} for m in new if "<state_snapshot>" in text(m, "content")]


def _messages(lines: list[Json], source: RecordContext) -> list[Json]:
    """A later line with the same id replaces the earlier one."""
    messages: dict[str, Json] = {}
    undone = 0
    for line in lines:
        if "$rewindTo" in line:
            target = text(line, "$rewindTo")
            while target in messages:
                messages.popitem()
                undone += 1
        written = mappings((mapping(line.get("$set")) or line).get("messages"))
        if written and "$set" in line and any(m.get("type") == "gemini" for m in messages.values()):
            written = _summaries(written, messages)
        for message in written or ([line] if "type" in line else []):
            messages[text(message, "id") or f"#{len(messages)}"] = message
    warn_of_undone(source, undone, "messages")
    said = [m for m in messages.values() if m.get("type") not in ("info", "warning", "error")]
    source.spoken = [(f"message {number}", m) for number, m in enumerate(said, 1)]
    source.skipped += (message.get("displayContent") for message in said)
    return list(messages.values())


def _result(parts: Any, source: RecordContext, call_id: str = "") -> Result:
    """The answer to one call: its response, and the text or pictures that came with it."""
    result, others = Result(), []
    ids = [dig(part, "functionResponse", "id") for part in listed(parts)]
    is_own = True  # a call can hold the answers to all calls of its turn
    for part, id in zip(listed(parts), ids, strict=True):
        is_own = id == call_id if id and call_id in ids else is_own
        if not is_own:
            continue
        if answer := mapping(mapping(part).get("functionResponse")):
            response = mapping(answer.get("response"))
            is_usual = response.keys() <= {"output", "error"}
            said = (text(response, "output"), text(response, "error"))
            others += [*said] if is_usual else [as_text(response)]
            others += listed(answer.get("parts"))
            result.is_error = result.is_error or bool(response.get("error"))
        else:
            others.append(part)
    content = read_content(others, source)
    result.content, result.images = content.text, content.images
    return result


def _call(written: Json, source: RecordContext) -> Call:
    call, failed = read_call(written), written.get("status") in ("error", "cancelled")
    source.skipped += (written.get("description"), written.get("resultDisplay"))  # for the screen
    if written.get("result") or failed:
        call.result = _result(
            written.get("result") or written.get("resultDisplay"), source, call.id
        )
        call.result.is_error = call.result.is_error or failed
    return call


def _reply(message: Json, source: RecordContext) -> Step:
    content = read_content(message.get("content"), source)
    thoughts = (
        ": ".join(filter(None, (text(thought, "subject"), text(thought, "description"))))
        for thought in mappings(message.get("thoughts"))
    )
    calls = [_call(call, source) for call in mappings(message.get("toolCalls"))]
    reasoning = joined(*thoughts) or content.reasoning
    return Step(reasoning=reasoning, message=content.text, calls=calls or content.calls)


def _add_user(conversation: Conversation, message: Json) -> None:
    parts, source = listed(message.get("content")), conversation.source
    answers = [part for part in mappings(parts) if "functionResponse" in part]
    for answer in answers:  # they repeat the results that the calls have, if these have any
        call_id = as_text(dig(answer, "functionResponse", "id"))
        if conversation.called(call_id) or not call_id:
            conversation.result(_result(answer, source), call_id)
    source.skipped += answers
    if not answers:
        content = read_content(parts, source)
        is_injected = content.text.startswith("<session_context>")
        conversation.say("system" if is_injected else "user", content.text, "", content.images)


def _read_session(lines: list[Json], source: RecordContext) -> Trace:
    """Notices of the program, such as `info` and `error`, never reach the model."""
    conversation, model = Conversation(source), ""
    for message in _messages(lines, source):
        if message.get("type") == "user":
            _add_user(conversation, message)
        elif message.get("type") == "summary":
            conversation.say("system", read_content(message.get("content"), source).text, "summary")
        elif message.get("type") == "gemini":
            model = model or text(message, "model")
            if content_text(step := _reply(message, source)):
                conversation.turn(step)
    trace = conversation.trace()
    trace.agent_model = model
    about = {k: v for line in lines for k, v in (mapping(line.get("$set")) or line).items()}
    return keep(trace, {key: about[key] for key in ("summary", "kind") if key in about})


def _read_stream(lines: list[Json], source: RecordContext) -> Trace:
    """A reply comes in pieces, and ends with the first result or request after it."""
    conversation, running = Conversation(source), None
    for line in lines:
        kind, call_id = line.get("type"), text(line, "tool_id")
        if kind == "tool_use":
            call = read_call(line | {"id": call_id})
            conversation.turn(Step(calls=[call]), into=running)
            running = conversation.steps[-1]
        elif kind == "message" and line.get("role") == "assistant":
            if running is None:
                conversation.turn(running := Step())
            running.message += text(line, "content")
        else:
            running, error = None, text(mapping(line.get("error")), "message")
            if kind == "tool_result":
                content = text(line, "output") or error
                conversation.result(Result(content=content, is_error=bool(error)), call_id)
            elif kind == "message":
                conversation.say("user", text(line, "content"))
            else:
                conversation.say("system", error or text(line, "message"), "error")
    trace = conversation.trace()
    trace.agent_model = text(lines[0], "model")
    return trace


def _read(record: Json, source: RecordContext) -> Found:
    lines = record["items"]
    trace = (_read_stream if lines[0].get("type") == "init" else _read_session)(lines, source)
    # Several files can share a session's id: those of its subagents, and those after a summary.
    source.id_prefix = record["key"]
    return trace, None


FORMAT = Format("Gemini CLI", _matches, _read, _sessions, whole=True)
