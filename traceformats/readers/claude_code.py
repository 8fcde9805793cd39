"""Claude Code sessions, and its `stream-json` output. One reply is spread over several lines."""

from collections.abc import Iterable, Iterator

from traceformats.branches import Kind, Node, abandoned, warn_of_undone
from traceformats.dialects.chat import add_message
from traceformats.dialects.content import read_content
from traceformats.dialects.conversation import Conversation
from traceformats.fields import keep
from traceformats.grouping import Broken, grouped
from traceformats.jsonstream import Record
from traceformats.limits import Limits
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Problem, Step
from traceformats.values import Json, listed, mapping, text

_ECHOES = ("<command-", "<local-command-", "<bash-", "<system-reminder>", "Caveat: The messages")
_LINKS = ("uuid", "parentUuid", "logicalParentUuid", "subtype")
_NOT_A_MODEL = "<synthetic>"


def _matches(line: Json) -> bool:
    in_session = "sessionId" in line or "session_id" in line
    return in_session and line.get("type") in ("user", "assistant") and "message" in line


def _sessions(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    def keyed() -> Iterator[tuple[str, Record]]:
        session = ""
        waiting: list[Record] = []
        for record in records:
            line = record.value
            if isinstance(record, Broken):
                waiting.append(record)
            elif _matches(line) or line.get("type") == "attachment":
                # A resumed session has a new id, but goes on from a line of the old one.
                if not session or not line.get("parentUuid"):
                    session = text(line, "sessionId", "session_id")
                yield session, record
            elif "uuid" in line and "parentUuid" in line:  # bookkeeping, but part of the tree
                waiting.append(Record({key: line.get(key) for key in _LINKS}, record.line, size=99))
            if session:
                yield from ((session, record) for record in waiting)
                waiting.clear()
        yield from ((session, record) for record in waiting if isinstance(record, Broken))

    return grouped(keyed(), limits)


def _kind(line: Json) -> Kind:
    if line.get("isCompactSummary") or line.get("subtype") == "compact_boundary":
        return "other"
    if line.get("isMeta") or line.get("type") not in ("user", "assistant") or _is_notice(line):
        return "link"
    if line["type"] == "assistant":
        return "reply"
    blocks = listed(mapping(line.get("message")).get("content"))
    if line.get("isSidechain") or any("tool_use_id" in mapping(block) for block in blocks):
        return "other"
    said = (block if isinstance(block, str) else text(mapping(block), "text") for block in blocks)
    return "command" if "".join(said).startswith(_ECHOES) else "request"


def _is_notice(line: Json) -> bool:
    """The program writes its own notices as if the agent had said them."""
    model = text(mapping(line.get("message")), "model")
    return bool(line.get("isApiErrorMessage")) or model == _NOT_A_MODEL


def _seen(items: list[Json], source: RecordContext) -> list[Json]:
    """The lines of the conversation as the agent last had it."""
    lines = {text(line, "uuid") or f"#{n}": line for n, line in enumerate(items)}
    nodes = {
        id: Node(
            text(line, "parentUuid", "logicalParentUuid"),
            _kind(line),
            text(mapping(line.get("message")), "id"),
        )
        for id, line in lines.items()
        if "parentUuid" in line
    }
    left, seen, is_left = abandoned(nodes), [], False
    errors = undone = 0
    for id, line in lines.items():
        if "type" not in line:
            continue
        # A subagent's lines are a tree of their own, and go with the call before them.
        is_left = id in left or (is_left and bool(line.get("isSidechain")))
        if is_left:
            undone += 1
        elif line.get("isApiErrorMessage") or (_is_notice(line) and line.get("error")):
            errors += 1
        else:
            seen.append(line)
            continue
        source.skipped.append(line)
    warn_of_undone(source, undone, "lines")
    if errors:
        source.warn(f"Errors of the API, which the agent never saw, were left out: {errors:,}.")
    return seen


def _read(record: Json, source: RecordContext) -> Found:
    conversation = Conversation(source)
    replies: dict[str, Step] = {}
    task = model = ""
    for line in _seen(record["items"], source):
        message = mapping(line.get("message"))
        if line["type"] == "attachment":
            conversation.say("system", as_text(line.get("attachment")), "attachment")
            continue
        if _is_notice(line):
            conversation.say("system", read_content(message.get("content"), source).text, "notice")
            continue
        reply_id, said = text(message, "id"), len(conversation.pending)
        earlier = replies.get(reply_id) if reply_id else None
        if add_message(conversation, message | {"role": line["type"]}, into=earlier):
            step = replies.setdefault(reply_id, conversation.steps[-1])
            if line.get("isSidechain") or line.get("parent_tool_use_id"):
                step.metadata = {"subagent": True}
            model = model or text(message, "model")
        elif new := conversation.pending[said:]:
            if line.get("isMeta") or line.get("isCompactSummary"):
                new[-1].role = "system"
            elif not new[-1].content.startswith(_ECHOES):
                task = task or new[-1].content
    trace = conversation.trace()
    start: Json = next((line for line in record["items"] if "type" in line), {})
    trace.id = ":".join(filter(None, (record["key"], text(start, "agentId"))))
    trace.task, trace.agent_model = task or trace.task, model
    return keep(trace, {key: start[key] for key in ("version", "gitBranch") if key in start}), None


FORMAT = Format("Claude Code", _matches, _read, _sessions, whole=True)
