"""What tracing tools record: model calls, each with its whole history, and runs of tools."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from traceformats.dialects.chat import read_tools, role_of, unwrapped
from traceformats.dialects.content import read_result
from traceformats.dialects.conversation import Conversation, joined
from traceformats.dialects.items import add_items, is_item
from traceformats.source import RecordContext
from traceformats.steptext import as_text, calls_text
from traceformats.trace import Call, Message, Result, Step, Trace
from traceformats.values import Json, first, listed, mapping, number, text, unpacked

_RETOLD = ("Observation:", "Call id:")


@dataclass
class ModelCall:
    start: float
    input: list[Json]
    output: list[Json]
    model: str = ""
    tools: list[Any] = field(default_factory=list)
    error: str = ""


@dataclass
class ToolRun:
    start: float
    call: Call
    output: Any
    is_error: bool = False


def moment(value: Any) -> float:
    """A start time to sort by, from a number or from ISO 8601."""
    if isinstance(value, str) and not value.isdecimal():
        try:
            time = datetime.fromisoformat(value)
            return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
        except ValueError:
            return 0
    return float(value) if isinstance(value, str) else number(value) or 0


def messages_in(value: Any, role: str) -> list[Json]:
    """The messages in a recorded request or reply, in whichever framework's envelope."""
    value = unpacked(value)
    if isinstance(value, list):
        return [message for item in value for message in messages_in(item, role)]
    if not isinstance(value, dict):
        return [] if value in (None, "") else [{"role": role, "content": value}]
    if role_of(message := unwrapped(value)) or is_item(value):
        return [message]
    if replies := first(value, "choices", "generations", "candidates"):
        return messages_in(listed(replies)[:1], role)
    if "tool_calls" in value or "parts" in value:
        return [value | {"role": role}]
    inner = first(value, "messages", "message", "contents", "output", "input", "content", "text")
    if inner is None:
        return [{"role": role, "content": as_text(value)}] if value else []
    system = first(value, "system", "instructions") if role == "user" else None
    return ([{"role": "system", "content": system}] if system else []) + messages_in(inner, role)


def _read(messages: list[Json], source: RecordContext) -> Conversation:
    conversation = Conversation(source)
    add_items(conversation, messages)
    return conversation


def request_in(value: Any, source: RecordContext) -> str:
    """What the user asked last, in the input of a whole run."""
    conversation = _read(messages_in(value, "user"), source)
    said = [m for step in conversation.steps for m in step.context] + conversation.pending
    return next((m.content for m in reversed(said) if m.role == "user"), "")


def _mark(step: Step) -> str:
    """Tells a reply when it comes back as history, where its arguments may be spelled anew."""
    return joined(step.message.strip(), *(call.name for call in step.calls))


def read_spans(
    calls: list[ModelCall], runs: list[ToolRun], source: RecordContext, task: str = ""
) -> Trace:
    """A step per model call, with only that part of its input which no earlier call had."""
    calls = sorted(calls, key=lambda call: call.start)
    conversation = Conversation(source)
    seen: Counter[tuple[str, str]] = Counter()
    tools: dict[str, Json] = {}
    for call in calls:
        given = _read(call.input, source)
        _add_what_is_new(conversation, given, seen)
        if not task and any(
            message.get("role") in ("system", "developer") for message in call.input
        ):
            task = given.task  # a call without a system prompt is often a planner's or a router's
        step = _reply(call, source)
        seen["assistant", _mark(step)] += 1
        conversation.turn(step)
        tools |= {text(tool["function"], "name"): tool for tool in read_tools(call.tools)}
    _add_runs(conversation, [call.start for call in calls], runs)
    if calls and not any(call.input or call.output for call in calls):
        source.warn("The spans hold no messages. Turn on content capture in the instrumentation.")
    trace = conversation.trace()
    trace.task, trace.tools = task or trace.task, list(tools.values())
    trace.agent_model = next((call.model for call in calls if call.model), "")
    return trace


def _reply(call: ModelCall, source: RecordContext) -> Step:
    conversation = Conversation(source)
    conversation.turn(reply := Step())
    for step in _read(call.output, source).steps:
        conversation.turn(step, into=reply)
    if call.error:
        reply.observations.append(Result(content=call.error, is_error=True))
    return reply


def _add_what_is_new(
    conversation: Conversation, given: Conversation, seen: Counter[tuple[str, str]]
) -> None:
    here: Counter[tuple[str, str]] = Counter()

    def is_new(role: str, content: str) -> bool:
        here[role, content] += 1
        return here[role, content] > seen[role, content]

    def add_context(messages: list[Message]) -> None:
        for message in messages:
            if not is_new(message.role, message.content):
                continue
            waiting = conversation.steps and not all(c.result for c in conversation.steps[-1].calls)
            # Some frameworks retell a call's result as if the user had said it.
            retold = message.role == "user" and message.content.startswith(_RETOLD)
            if waiting and (retold or message.role == "tool"):
                conversation.result(Result(content=message.content, images=message.images))
            else:
                conversation.say(message.role, message.content, message.name, message.images)

    for step in given.steps:
        add_context(step.context)
        if is_new("assistant", _mark(step)):
            conversation.say("assistant", joined(step.message, calls_text(step.calls)))
        for call in [*step.calls, *(Call(name="", result=r) for r in step.observations)]:
            if call.result and is_new(f"result {call.name}", call.result.content):
                conversation.result(call.result, call.id, call.name, anywhere=True)
    add_context(given.pending)
    seen |= here


def _add_runs(conversation: Conversation, starts: list[float], runs: list[ToolRun]) -> None:
    """A run answers a call that no later input answered, or else is a call of its own."""
    steps = conversation.steps
    unclaimed = [list(step.calls) for step in steps]
    for run in sorted(runs, key=lambda run: run.start) if steps else []:
        place = max(bisect_right(starts, run.start) - 1, 0)
        result = read_result(_output(run.output), conversation.source, is_error=run.is_error)
        if call := _claim(unclaimed[place::-1], run.call):
            call.result = call.result or (result if run.output is not None else None)
            if call.result and run.is_error:
                call.result.is_error = True
        else:
            run.call.result = result
            steps[place].calls.append(run.call)


def _claim(latest_first: list[list[Call]], run: Call) -> Call | None:
    for key in ("id", "name"):
        for calls in latest_first if getattr(run, key) else []:
            alike = [i for i, call in enumerate(calls) if getattr(call, key) == getattr(run, key)]
            same = [i for i in alike if unpacked(calls[i].arguments) == unpacked(run.arguments)]
            if alike:
                return calls.pop((same or alike)[0])
    return None


def _output(value: Any) -> Any:
    """A tool's own answer, without the message that a framework wraps it in."""
    inner = unpacked(value)
    if isinstance(inner, dict) and list(inner) == ["output"]:
        value = inner = inner["output"]
    message = unwrapped(mapping(inner))
    return message.get("content") if role_of(message) == "tool" else value
