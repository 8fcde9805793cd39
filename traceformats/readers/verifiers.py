"""Rollouts of verifiers and prime-rl: episodes of traces, or a prompt with its completion."""

from collections.abc import Iterable, Iterator
from typing import Any

from traceformats.dialects.chat import add_message, read_tools
from traceformats.dialects.content import read_call, read_content
from traceformats.dialects.conversation import Conversation, joined
from traceformats.dialects.printed import from_python
from traceformats.fields import describe, keep
from traceformats.grouping import parts_of
from traceformats.jsonstream import Record
from traceformats.limits import BadRecord, Limits
from traceformats.rewards import rewarded
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text, calls_text
from traceformats.trace import Message, Problem, Trace
from traceformats.values import (
    Json,
    dig,
    first,
    listed,
    mapping,
    mappings,
    number,
    text,
    unpacked,
    without,
)

_KEPT = ("env", "group", "run", "metrics", "info", "stop_condition", "rewards")


def _is_tree(record: Json) -> bool:
    return "task" in record and any("message" in node for node in mappings(record.get("nodes")))


def _matches(record: Json) -> bool:
    is_episode = "env" in record and "task" in record and isinstance(record.get("traces"), list)
    is_flat = {"prompt", "completion", "reward"} <= record.keys()
    return is_episode or is_flat or any(map(_is_tree, [record, *mappings(record.get("traces"))]))


def _traces(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    """An episode has a trace for each of its agents."""
    for record in records:
        if "traces" not in record.value:
            yield record
        elif traces := mappings(record.value["traces"]):
            shared = without(record.value, ("traces", "id"))
            yield from parts_of(record, [shared | trace for trace in traces])
        else:
            cause = _errors(record.value)[:300]
            yield Problem(line=record.line, message=f"The episode has no traces. {cause}".strip())


def _errors(record: Json) -> str:
    errors = listed(record.get("errors") or record.get("error"))
    return joined(*(text(mapping(e), "message", "error") or as_text(e) for e in errors))


def _call(written: Any) -> Json:
    """Calls are saved as text: as JSON, or as Python prints them."""
    call = unpacked(written)
    call = from_python(call) if isinstance(call, str) else call
    return call if isinstance(call, dict) else {"arguments": written}


def _messages(value: Any, role: str) -> list[Json]:
    """A table may hold the list as JSON; a reply that is other JSON stays text."""
    inner = listed(unpacked(value))
    found = inner if inner and all("role" in mapping(m) for m in inner) else listed(value)
    return [m if isinstance(m, dict) else {"role": role, "content": m} for m in found]


def _add(conversation: Conversation, message: Json, *, sampled: bool) -> None:
    """An assistant message that the model did not write is context."""
    calls = [_call(call) for call in listed(unpacked(message.get("tool_calls")))]
    if sampled or message.get("role") != "assistant":
        add_message(conversation, message | {"tool_calls": calls})
    else:
        said = read_content(message.get("content"), conversation.source).text
        conversation.say("assistant", joined(said, calls_text([*map(read_call, calls)])))
        if not conversation.steps:
            conversation.task = ""


def _mark(message: Json) -> str:
    """Tells a message when it is sent again, perhaps without its reasoning."""
    calls = [call.get("id") for call in mappings(message.get("tool_calls"))]
    said = text(message, "content").rpartition("</think>")[2].strip()
    return as_text([message.get("role"), message.get("tool_call_id"), calls, said])


def _read_tree(record: Json, source: RecordContext) -> tuple[Trace, Any]:
    """Nodes are in the order of time. A branch starts with what it repeats of earlier ones."""
    conversation, nodes = Conversation(source), mappings(record.get("nodes"))
    seen: set[str] = set()
    repeating = False
    for index, node in enumerate(nodes):
        message, sampled = mapping(node.get("message")), node.get("sampled") is True
        forks = index > 0 and node.get("parent") != index - 1
        repeating = (forks or repeating) and not sampled and _mark(message) in seen
        source.skipped.append(node if repeating else message.get("provider_state"))
        if not repeating:
            seen.add(_mark(message))
            _add(conversation, message, sampled=sampled)
        if forks and not repeating:
            source.warn("The conversation has several branches. Steps are shown in order of time.")
    source.spoken = [("nodes", nodes)]
    trace, task = conversation.trace(), mapping(record.get("task"))
    data = mapping(task.get("data")) or task
    offered = [tool for holder in (record, *nodes) for tool in mappings(holder.get("tools"))]
    trace.tools = read_tools(list({text(tool, "name"): tool for tool in offered}.values()))
    trace.id, trace.task = text(record, "id"), trace.task or text(data, "prompt")
    name = text(task, "key", "hash") or text(data, "id", "name", "idx")
    trace.task_id = name and "/".join(filter(None, (as_text(dig(record, "env", "id")), name)))
    models = [*mappings(record.get("calls")), mapping(dig(record, "agent", "config"))]
    trace.agent_model = next(filter(None, (text(holder, "model") for holder in models)), "")
    trace.ground_truth = {"task": without(data, ("prompt", "system_prompt"))}
    fields = {key: record.get(key) for key in _KEPT} | {"agent": dig(record, "agent", "name")}
    keep(trace, {key: value for key, value in fields.items() if value})
    parts = [_weighted(reward) for reward in mapping(record.get("rewards")).values()]
    known = [part for part in parts if part is not None]
    return trace, sum(known) if known else record.get("reward")


def _weighted(reward: Any) -> float | None:
    if not isinstance(reward, dict):
        return number(reward)
    score, weight = number(reward.get("score")), number(reward.get("weight", 1))
    return None if score is None or weight is None else score * weight


def _read_flat(record: Json, source: RecordContext) -> tuple[Trace, Any]:
    conversation = Conversation(source)
    prompt = _messages(record.get("prompt"), "user")
    completion = _messages(record.get("completion"), "assistant")
    # An environment that adds a system prompt of its own shifts the request into the completion.
    if prompt and completion and completion[0].get("role") == "user":
        completion = completion[_mark(prompt[-1]) == _mark(completion[0]) :]
    for messages in (prompt, completion):
        for message in messages:
            _add(conversation, message, sampled=messages is completion)
    trace = conversation.trace()
    if example := text(record, "example_id", "id"):  # shared by every attempt
        source.id_prefix = trace.task_id = "/".join(
            filter(None, (text(record, "task")[:80], example))
        )
    source.skipped.append(record.get("trajectory"))  # each request again, with its tokens
    info = mapping(unpacked(record.get("info")))  # the environment's, with solutions and tests
    trace.tools = read_tools(first(record, "tool_defs", "oai_tools") or info.get("oai_tools"))
    if hidden := without(info, ("oai_tools",)):
        trace.ground_truth = {"info": hidden}
    used = ["prompt", "completion", "reward", "id", "tool_defs", "oai_tools", "trajectory", "error"]
    used += ["info"] if info else []
    return describe(trace, record, source.options, used), record.get("reward")


def _read(record: Json, source: RecordContext) -> Found:
    trace, reward = (_read_flat if "completion" in record else _read_tree)(record, source)
    if errors := _errors(record):
        if not trace.steps:
            raise BadRecord(f"The rollout has no agent steps. It ended with: {errors[:300]}")
        trace.closing.append(Message(role="system", name="error", content=errors))
    return rewarded(trace, reward)


FORMAT = Format("verifiers rollouts", _matches, _read, _traces)
