"""Recorded runs of tools, and the calls that they answer."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from traceformats.dialects.chat import role_of, unwrapped
from traceformats.dialects.content import read_result
from traceformats.dialects.conversation import Conversation
from traceformats.dialects.items import add_items
from traceformats.dialects.printed import from_python
from traceformats.source import RecordContext
from traceformats.trace import Call, Result, Step, Trace
from traceformats.values import Json, dig, listed, mapping, unpacked

_MERGED = "(merged tools)"  # Google ADK's summary of parallel runs


@dataclass
class ToolRun:
    start: float
    call: Call
    output: Any
    is_error: bool = False
    certain: bool = True  # a span that only may be a tool's run is never a call of its own

    def result(self, source: RecordContext) -> Result:
        """The tool's own answer, without the message that a framework wraps it in."""
        value, inner = self.output, unpacked(self.output)
        if isinstance(inner, dict) and [*inner] in (["output"], ["output", "kwargs"]):
            value = inner = inner["output"]
        updates = listed(dig(inner, "update", "messages"))  # of LangGraph's `Command`
        message = unwrapped(mapping(updates[-1] if updates else inner))
        if role_of(message) == "tool" or {"content", "tool_call_id"} <= message.keys():
            value = message.get("content")
        return read_result(value, source, is_error=self.is_error)


def add_runs(
    steps: list[Step], starts: list[float], runs: list[ToolRun], source: RecordContext
) -> None:
    """A run answers a call that no later input answered, or else is a call of its own."""
    unclaimed = [list(step.calls) for step in steps]
    for run in sorted(runs, key=lambda run: (not run.certain, run.start)) if steps else []:
        if run.call.name == _MERGED or (run.output is None and not run.certain):
            continue
        place = max(bisect_right(starts, run.start) - 1, 0)
        if call := _claim(unclaimed[place::-1], run):
            if call.result is None and run.output is not None:
                call.result = run.result(source)
            if call.result and run.is_error:
                call.result.is_error = True
        elif run.certain:
            _add_call(steps[place], run, source)


def _add_call(step: Step, run: ToolRun, source: RecordContext) -> None:
    run.call.result = run.result(source)
    # Where the reply's calls were not recorded, a later input may have had the result.
    step.observations = [o for o in step.observations if o.content != run.call.result.content]
    step.message = "" if step.message == "None" else step.message  # as Python prints no text
    step.calls.append(run.call)


def _claim(latest_first: list[list[Call]], run: ToolRun) -> Call | None:
    own = run.call
    tests: list[tuple[list[list[Call]], Callable[[Call], bool]]] = [
        (latest_first if own.id else [], lambda call: call.id == own.id),
        (latest_first if run.certain else latest_first[:1], lambda call: call.name == own.name),
        # A span may be named after the tool's class, or have more than the name.
        (latest_first[:1], lambda call: call.name.lower() in own.name.lower()),
        (latest_first[:1], lambda call: run.certain and _same_arguments(call, own)),
    ]
    for steps, test in tests:
        for calls in steps:
            if alike := [place for place, call in enumerate(calls) if test(call)]:
                same = (p for p in alike if len(alike) > 1 and _same_arguments(calls[p], own))
                return calls.pop(next(same, alike[0]))
    return None


def _same_arguments(call: Call, run: Call) -> bool:
    asked, given = unpacked(call.arguments), unpacked(run.arguments)
    given = from_python(given) if isinstance(given, str) else given
    wrapped = (mapping(given).get(key) for key in ("input", "inputs", "kwargs"))
    return bool(asked) and (asked == given or asked in wrapped)


def steps_without_calls(
    asked: list[Json], runs: list[ToolRun], answered: list[Json], source: RecordContext
) -> Trace | None:
    """Without model calls, there are the turns in the run's own output, or else its tools."""
    runs = [run for run in runs if run.certain and run.call.name != _MERGED and _has_content(run)]
    if not (asked or runs):
        return None
    conversation = Conversation(source)
    add_items(conversation, asked)
    given = len(conversation.steps)
    add_items(output := Conversation(source), answered)
    if any(step.calls for step in output.steps):
        repeats_request = bool(output.task)
        add_items(conversation, [] if repeats_request else answered)
        conversation = output if repeats_request else conversation
        _add_untimed_runs([step for step in conversation.steps if step.calls], runs, source)
        return conversation.trace()
    for run in runs:
        conversation.turn(step := Step())
        _add_call(step, run, source)
    add_items(conversation, answered[-1:])
    return conversation.trace() if len(conversation.steps) > given else None


def _has_content(run: ToolRun) -> bool:
    """Google ADK writes "{}" for what it was told not to capture."""
    return any(part and part != "{}" for part in (run.call.arguments, run.output))


def _add_untimed_runs(steps: list[Step], runs: list[ToolRun], source: RecordContext) -> None:
    """A run that no turn asked for, as a subagent's, goes with the run before it."""
    step_of = {id(call): step for step in steps for call in step.calls}
    unclaimed, step = [[call for step in steps for call in step.calls]], steps[0]
    for run in runs:
        if call := _claim(unclaimed, run):
            call.result, step = call.result or run.result(source), step_of[id(call)]
        else:
            _add_call(step, run, source)
