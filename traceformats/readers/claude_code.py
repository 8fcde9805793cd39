"""Claude Code sessions, and its `stream-json` output. One reply is spread over several lines."""

from collections.abc import Iterable, Iterator

from traceformats.dialects.chat import add_message
from traceformats.dialects.conversation import Conversation
from traceformats.fields import keep
from traceformats.grouping import Broken, grouped
from traceformats.jsonstream import Record
from traceformats.limits import Limits
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Problem, Step
from traceformats.values import Json, mapping, text

_ECHOES = ("<command-", "<local-command-", "<bash-", "<system-reminder>", "Caveat: The messages")


def _matches(line: Json) -> bool:
    in_session = "sessionId" in line or "session_id" in line
    return in_session and line.get("type") in ("user", "assistant") and "message" in line


def _sessions(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    def keyed() -> Iterator[tuple[str, Record]]:
        session = ""
        broken: list[Record] = []
        for record in records:
            line = record.value
            if isinstance(record, Broken):
                broken.append(record)
            elif _matches(line) or line.get("type") == "attachment":
                # A resumed session has a new id, but goes on from a line of the old one.
                if not session or not line.get("parentUuid"):
                    session = text(line, "sessionId", "session_id")
                yield session, record
            if session:
                yield from ((session, record) for record in broken)
                broken.clear()
        yield from ((session, record) for record in broken)

    return grouped(keyed(), limits)


def _read(record: Json, source: RecordContext) -> Found:
    conversation = Conversation(source)
    replies: dict[str, Step] = {}
    lines = {text(line, "uuid") or n: line for n, line in enumerate(record["items"])}.values()
    task = model = ""
    for line in lines:
        message = mapping(line.get("message"))
        if line["type"] == "attachment":
            conversation.say("system", as_text(line.get("attachment")), "attachment")
            continue
        reply_id, said = text(message, "id"), len(conversation.pending)
        earlier = replies.get(reply_id) if reply_id else None
        if add_message(conversation, message | {"role": line["type"]}, into=earlier):
            step = replies.setdefault(reply_id, conversation.steps[-1])
            if line.get("isSidechain") or line.get("parent_tool_use_id"):
                step.metadata = {"subagent": True}
            model = model or text(message, "model").removeprefix("<synthetic>")
        elif new := conversation.pending[said:]:
            if line.get("isMeta") or line.get("isCompactSummary"):
                new[-1].role = "system"
            elif not new[-1].content.startswith(_ECHOES):
                task = task or new[-1].content
    trace, start = conversation.trace(), record["items"][0]
    trace.id = ":".join(filter(None, (record["key"], text(start, "agentId"))))
    trace.task, trace.agent_model = task or trace.task, model
    return keep(trace, {key: start[key] for key in ("version", "gitBranch") if key in start}), None


FORMAT = Format("Claude Code", _matches, _read, _sessions, whole=True)
