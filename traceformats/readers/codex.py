"""Codex: a session's rollout, or the event stream of `codex exec --json`."""

from collections.abc import Iterable, Iterator

from traceformats.branches import warn_of_undone
from traceformats.dialects.content import read_result
from traceformats.dialects.conversation import Conversation, joined
from traceformats.dialects.items import add_items
from traceformats.fields import keep
from traceformats.grouping import grouped
from traceformats.jsonstream import Record
from traceformats.limits import Limits
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Call, Problem, Step, Trace
from traceformats.values import Json, dig, first, listed, mapping, text, without

_STARTS = ("session_meta", "thread.started")
_INJECTED = ("<environment_context>", "<user_instructions>", "<subagent_", "<turn_", "# AGENTS.md")
_NO_REQUEST = (*_INJECTED, "<skill>", "<user_shell_command>")
_OUTPUTS = ("aggregated_output", "result", "error")


def _matches(line: Json) -> bool:
    return line.get("type") in (*_STARTS, "response_item", "item.completed")


def _sessions(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    def keyed() -> Iterator[tuple[str, Record]]:
        session, has_content = "", True
        for record in records:
            line = record.value
            # A forked session starts with its own header and then its parent's.
            if line.get("type") in _STARTS and has_content:
                session = text(line, "thread_id") or as_text(dig(line, "payload", "id"))
            has_content = line.get("type") not in _STARTS
            yield session, record

    return grouped(keyed(), limits)


def _is_request(line: Json) -> bool:
    payload = mapping(line.get("payload"))
    if line.get("type") != "response_item" or payload.get("role") != "user":
        return False
    parts = listed(payload.get("content"))
    said = (part if isinstance(part, str) else text(mapping(part), "text") for part in parts)
    return not any(part.lstrip().startswith(_NO_REQUEST) for part in said)


def _without_undone(lines: list[Json], source: RecordContext) -> list[Json]:
    """A rollback takes back the last `num_turns` requests, with all that followed them."""
    kept: list[Json] = []
    starts: list[int] = []
    undone = 0
    for line in lines:
        if dig(line, "payload", "type") == "thread_rolled_back":
            count = dig(line, "payload", "num_turns")
            for _ in range(min(count, len(starts)) if type(count) is int else 0):
                source.skipped += kept[starts[-1] :]
                del kept[starts.pop() :]
                if kept and dig(kept[-1], "payload", "type") == "user_message":
                    kept.pop()  # the event can come before its item
                undone += 1
            continue
        if _is_request(line):
            starts.append(len(kept))
        kept.append(line)
    warn_of_undone(source, undone, "requests and their replies")
    return kept


def _read_rollout(lines: list[Json], source: RecordContext) -> Trace:
    """`event_msg` lines repeat the items, and are only asked what the person typed."""
    conversation = Conversation(source)
    header = mapping(lines[0].get("payload"))
    prompt = as_text(dig(header, "base_instructions", "text")) or text(header, "instructions")
    conversation.say("system", prompt)
    items, task, model = [], "", ""
    for line in _without_undone(lines, source):
        kind, payload = line.get("type"), mapping(line.get("payload"))
        if kind == "response_item":
            items.append(payload)
        elif kind == "compacted":
            items.append({"role": "system", "name": "summary", "content": payload.get("message")})
        elif kind == "turn_context":
            model = model or text(payload, "model")
        elif payload.get("type") == "user_message":
            task = task or text(payload, "message")
    add_items(conversation, items)
    trace = conversation.trace()
    for message in [m for step in trace.steps for m in step.context] + trace.closing:
        if message.role == "user" and message.content.startswith(_INJECTED):
            message.role = "system"
        elif message.role == "user":
            task = task or message.content
    trace.task, trace.agent_model = task, model
    return keep(trace, {key: header[key] for key in ("cli_version", "git") if key in header})


def _read_stream(lines: list[Json], source: RecordContext) -> Trace:
    """Each finished item is a step; reasoning belongs to the item after it."""
    conversation, reasoning = Conversation(source), ""
    for line in lines:
        item = mapping(line.get("item")) if line.get("type") == "item.completed" else {}
        kind = text(item, "type", "item_type")
        if kind == "reasoning":
            reasoning = joined(reasoning, text(item, "text"))
        elif kind == "error" or line.get("type") in ("error", "turn.failed"):
            conversation.say("system", text(item or line, "message", "error"), "error")
        elif kind:
            spoke = kind.endswith("_message")
            step = Step(message=text(item, "text")) if spoke else Step(calls=[_call(item, source)])
            step.reasoning, reasoning = reasoning, ""
            conversation.turn(step)
    if reasoning:
        conversation.turn(Step(reasoning=reasoning))
    return conversation.trace()


def _call(item: Json, source: RecordContext) -> Call:
    arguments = without(item, (*_OUTPUTS, "id", "type", "item_type", "status", "exit_code"))
    output, failed = first(item, *_OUTPUTS), item.get("status") == "failed"
    has_result = failed or not item.keys().isdisjoint(_OUTPUTS)
    return Call(
        name=text(item, "tool", "type", "item_type"),
        arguments=as_text(item.get("arguments", arguments)),
        result=read_result(output, source, is_error=failed) if has_result else None,
    )


def _read(record: Json, source: RecordContext) -> Found:
    lines = record["items"]
    is_rollout = any("payload" in line for line in lines)
    trace = (_read_rollout if is_rollout else _read_stream)(lines, source)
    trace.id = record["key"]
    return trace, None


FORMAT = Format("Codex", _matches, _read, _sessions, whole=True)
