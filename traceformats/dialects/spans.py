"""Steps from recorded model calls, each of which has the whole history as its input."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from traceformats.dialects.chat import read_tools
from traceformats.dialects.conversation import Conversation, joined
from traceformats.dialects.envelopes import messages_in
from traceformats.dialects.items import add_items
from traceformats.dialects.printed import lift_react_lines
from traceformats.dialects.toolruns import ToolRun, add_runs
from traceformats.source import RecordContext
from traceformats.steptext import as_text, calls_text
from traceformats.trace import Call, Message, Result, Step, Trace
from traceformats.values import Json, number, text, unpacked

__all__ = ["ModelCall", "ToolRun", "messages_in", "moment", "read_spans", "reply_of", "request_in"]

_RETOLD = ("Observation:", "Call id:")


@dataclass
class ModelCall:
    start: float
    input: list[Json]
    output: list[Json]
    model: str = ""
    tools: list[Any] = field(default_factory=list)
    error: str = ""
    reply: Step | None = None  # `output`, once it has been read


def moment(value: Any) -> float:
    """A start time to sort by, from a number, ISO 8601, or seconds with nanoseconds."""
    if isinstance(value, list) and len(value) == 2:
        return (number(value[0]) or 0) + (number(value[1]) or 0) / 1e9
    if isinstance(value, str) and not value.isdecimal():
        try:
            time = datetime.fromisoformat(value)
            return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
        except ValueError:
            return 0
    return float(value) if isinstance(value, str) else number(value) or 0


def _read(messages: list[Json], source: RecordContext) -> Conversation:
    conversation = Conversation(source)
    add_items(conversation, messages)
    for step in conversation.steps:
        if step.message.startswith("Thought: "):
            lift_react_lines(step)
    return conversation


def request_in(value: Any, source: RecordContext) -> str:
    """What the user asked last, in the input of a whole run."""
    conversation = _read(messages_in(value, "user"), source)
    said = [m for step in conversation.steps for m in step.context] + conversation.pending
    return next((m.content for m in reversed(said) if m.role == "user"), "")


def reply_of(call: ModelCall, source: RecordContext) -> Step:
    if call.reply is None:
        conversation = Conversation(source)
        conversation.turn(reply := Step())
        for step in _read(call.output, source).steps:
            conversation.turn(step, into=reply)
        if call.error:
            reply.observations.append(Result(content=call.error, is_error=True))
        call.reply = reply
    return call.reply


def read_spans(
    calls: list[ModelCall],
    runs: list[ToolRun],
    source: RecordContext,
    task: str = "",
    answer: list[Json] | None = None,
) -> Trace:
    """A step per model call, with only that part of its input which no earlier call had."""
    calls = _whole(sorted(calls, key=lambda call: call.start))
    calls = [turn for call in calls for turn in _turns(call, source)]
    history = _History(source)
    tools: dict[str, Json] = {}
    offered: list[Any] = []
    for call in calls:
        given = _read(call.input, source)
        history.add_input(given)
        if not task and any(m.get("role") in ("system", "developer") for m in call.input):
            task = given.task  # a call without a system prompt is often a planner's or a router's
        history.add_reply(reply_of(call, source), recorded=bool(call.output or call.error))
        if call.tools != offered:
            offered = call.tools
            tools |= {text(tool["function"], "name"): tool for tool in read_tools(offered)}
    for step in _read(answer[-1:], source).steps if answer and history.unrecorded else []:
        history.recover(step)
    add_runs(history.conversation.steps, [call.start for call in calls], runs, source)
    trace = history.conversation.trace()
    trace.task, trace.tools = task or trace.task, list(tools.values())
    trace.agent_model = next((call.model for call in calls if call.model), "")
    return trace


def _whole(calls: list[ModelCall]) -> list[ModelCall]:
    """Some tracers write a span for each event of a call: its start, its reply, its end."""
    whole: list[ModelCall] = []
    for call in calls:
        before = whole[-1] if whole else None
        is_open = before and not (before.output or before.error)
        if before and is_open and call.output and call.input in ([], before.input):
            before.output, before.reply = call.output, None
        elif call.input or call.output or call.error:
            whole.append(call)
    return whole


def _turns(call: ModelCall, source: RecordContext) -> list[ModelCall]:
    """A client that runs the tools itself records its whole loop as the reply of one call."""
    steps = _read(call.output, source).steps if len(call.output) > 2 else []
    if not any(step.results for step in steps[:-1]):
        return [call]
    asked = [n for n, step in enumerate(steps) if any(m.role == "user" for m in step.context)]
    conversation, running = Conversation(source), None
    for step in steps[max(asked, default=0) :]:  # the reply may repeat the request
        conversation.turn(step, into=running)
        running = None if step.results else conversation.steps[-1]
    turns = [ModelCall(call.start, [], call.output, reply=step) for step in conversation.steps]
    turns[0].input, turns[0].model, turns[0].tools = call.input, call.model, call.tools
    if call.error:
        conversation.steps[-1].observations.append(Result(content=call.error, is_error=True))
    return turns


def _mark(step: Step) -> str:
    """Tells a reply when it comes back as history, where its arguments may be spelled anew."""
    return joined(_spelled_alike(step.message), *(call.name for call in step.calls))


def _spelled_alike(message: str) -> str:
    """A tracer may parse a reply that is JSON, and keep it as text in the next input.

    smolagents adds the tag that its stop sequence cut off.
    """
    return as_text(unpacked(message)).strip().removesuffix("</code>").rstrip()


class _History:
    """The conversation so far, and what of it each further input only repeats."""

    def __init__(self, source: RecordContext) -> None:
        self.conversation = Conversation(source)
        self.unrecorded: Step | None = None  # the last step, if its span had no reply
        self._seen: Counter[tuple[str, str]] = Counter()
        self._here: Counter[tuple[str, str]] = Counter()
        self._replies: dict[str, Step] = {}
        self._call_ids: set[tuple[str, str]] = set()
        self._said: set[str] = set()

    def add_reply(self, step: Step, *, recorded: bool) -> None:
        self.conversation.turn(step)
        self.unrecorded = None if recorded else step
        self._seen["assistant", _mark(step)] += 1
        self._seen.update((f"result {c.name}", c.result.content) for c in step.calls if c.result)
        self._note(step)

    def _note(self, step: Step) -> None:
        self._replies[_mark(step)] = step
        self._call_ids.update((call.id, call.name) for call in step.calls if call.id)
        self._said.add(_spelled_alike(step.message))

    def recover(self, told: Step) -> None:
        """Gives a step the reply that only a later input, or the run's output, recorded."""
        if self.unrecorded:
            calls = [replace(call, result=None) for call in told.calls]
            self.conversation.turn(
                replace(told, calls=calls, observations=[]), into=self.unrecorded
            )
            self._note(self.unrecorded)
            self.unrecorded = None

    def add_input(self, given: Conversation) -> None:
        self._here = Counter()
        for step in given.steps:
            self._add_context(step.context)
            self._add_turn(step)
            for call in [*step.calls, *(Call(name="", result=r) for r in step.observations)]:
                if call.result and self._is_new(f"result {call.name}", call.result.content):
                    self.conversation.result(call.result, call.id, call.name, anywhere=True)
        self._add_context(given.pending)
        self._seen |= self._here

    def _is_new(self, role: str, content: str) -> bool:
        self._here[role, content] += 1
        return self._here[role, content] > self._seen[role, content]

    def _add_turn(self, step: Step) -> None:
        mark = _mark(step)
        if not self._is_new("assistant", mark):
            if step.reasoning and (own := self._replies.get(mark)) and _same_calls(own, step):
                own.reasoning = own.reasoning or step.reasoning
        elif self.unrecorded and not self.conversation.pending:
            self.recover(step)
        elif mark in self._replies or not self._is_part_of_a_reply(step):
            self.conversation.say("assistant", joined(step.message, calls_text(step.calls)))

    def _is_part_of_a_reply(self, step: Step) -> bool:
        """A history may have one reply as several messages, or without its calls."""
        said = _spelled_alike(step.message)
        known = all((call.id, call.name) in self._call_ids for call in step.calls)
        return known and (not said or said in self._said)

    def _add_context(self, messages: list[Message]) -> None:
        conversation = self.conversation
        for message in messages:
            if not self._is_new(message.role, message.content):
                continue
            # Some frameworks retell a call's result as if the user had said it.
            retold = message.role == "user" and message.content.startswith(_RETOLD)
            if (retold or message.role == "tool") and conversation.waiting():
                conversation.result(Result(content=message.content, images=message.images))
            else:
                conversation.say(message.role, message.content, message.name, message.images)


def _same_calls(own: Step, told: Step) -> bool:
    """Turns that only call one tool have one mark, so it takes their ids to tell them apart."""
    return [c.id or c.arguments for c in own.calls] == [c.id or c.arguments for c in told.calls]
