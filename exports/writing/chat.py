"""A trace as chat messages."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import msgspec

from exports.writing.output import encode
from exports.writing.shortening import with_short_results
from traceformats.steptext import calls_text
from traceformats.trace import Call, Message, Step, Trace

Json = dict[str, Any]

# Arrow's readers refuse a whole file for one larger integer, or for deeper nesting.
_INTEGERS = range(-(2**63), 2**63)
_MAX_DEPTH = 100


def arguments_of(call: Call) -> Json | None:
    """The arguments as an object that every reader takes, if they are one."""
    try:
        value = msgspec.json.decode(call.arguments.strip() or "{}", type=dict)
    except (msgspec.DecodeError, RecursionError):
        return None
    return value if _fits(value, _MAX_DEPTH) else None


def _fits(value: Any, depth: int) -> bool:
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return depth > 0 and all(_fits(item, depth - 1) for item in inner)
    return not isinstance(value, int) or value in _INTEGERS


def opening(trace: Trace) -> list[Message]:
    """What came before the first step. A plain trace has only its task.

    Where the agent speaks before it is asked, the user's turn is empty: chat templates need one.
    """
    context = trace.steps[0].context
    if any(message.role == "user" for message in context):
        return context
    later = (m.content for step in trace.steps for m in step.context if m.role == "user")
    asked_later = trace.task.strip() in next(later, "")
    return [*context, Message(role="user", content="" if asked_later else trace.task)]


def context_message(message: Message) -> Json:
    # Chat templates refuse a tool message that answers no call.
    role = "user" if message.role == "tool" else message.role
    return {"role": role, "content": message.content}


def tools_text(trace: Trace) -> str | None:
    """As one string, since tools of different shapes in one column get padded with nulls."""
    return encode(trace.tools).decode() if trace.tools else None


@dataclass
class Turn:
    before: list[Json]
    message: Json
    results: list[Json]

    @property
    def is_blank(self) -> bool:
        message = self.message
        return not (message["content"].strip() or message.keys() - {"role", "content"})


class Chat:
    """A turn per step, and one more for a plain trace's final answer.

    With `verbatim`, arguments stay the text that the agent wrote. Otherwise they are objects, and
    a call whose arguments cannot be one is written into the message as `name(arguments)`.
    """

    def __init__(
        self,
        trace: Trace,
        reasoning: str,
        *,
        verbatim: bool = False,
        max_result_chars: int | None = None,
    ) -> None:
        self.losses: Counter[str] = Counter()
        trace = with_short_results(trace, max_result_chars, self.losses)
        self.trace, self.reasoning, self.verbatim = trace, reasoning, verbatim
        self._calls = 0
        self.turns = [
            self._turn(step, step.context if index else opening(trace))
            for index, step in enumerate(trace.steps)
        ]
        if trace.style == "plain" and trace.final_answer is not None:
            self.turns.append(self._turn(Step(message=trace.final_answer), []))

    def history(self, index: int) -> list[Json]:
        """Everything that the agent had seen when it took this turn."""
        earlier = self.turns[:index]
        seen = [m for turn in earlier for m in (*turn.before, turn.message, *turn.results)]
        return [*seen, *self.turns[index].before]

    @property
    def last(self) -> int:
        """The turn that a whole trace ends with. A final answer that says nothing new is none."""
        steps = self.trace.steps
        repeats = (self.trace.final_answer or "").strip() in ("", steps[-1].message.strip())
        return len(steps if repeats else self.turns) - 1

    def after_opening(self) -> list[Json]:
        whole = [*self.history(self.last), self.turns[self.last].message]
        return whole[len(self.turns[0].before) :]

    def _turn(self, step: Step, context: list[Message]) -> Turn:
        texts, calls, results, unanswered = [step.message], [], [], []
        for call in step.calls:
            arguments = call.arguments if self.verbatim else arguments_of(call)
            if arguments is None:
                self.losses["calls_written_as_text"] += 1
                texts.append(calls_text([call]))
                unanswered += [call.result] if call.result else []
                continue
            self._calls += 1
            id = call.id or f"call{self._calls:05}"
            function = {"name": call.name, "arguments": arguments}
            calls.append({"id": id, "type": "function", "function": function})
            if call.result:
                answer = {"role": "tool", "tool_call_id": id, "name": call.name}
                results.append(answer | {"content": call.result.content})
        results += [{"role": "user", "content": r.content} for r in unanswered + step.observations]

        message: Json = {"role": "assistant", "content": "\n".join(filter(None, texts))}
        if step.speaker:  # OpenAI allows no other characters in a name
            message["name"] = re.sub(r"[^\w-]+", "_", step.speaker).strip("_")[:64]
        if step.reasoning and self.reasoning == "field":
            message["reasoning_content"] = step.reasoning
        elif step.reasoning and self.reasoning == "inline":
            message["content"] = f"<think>\n{step.reasoning}\n</think>\n\n{message['content']}"
        if calls:
            message["tool_calls"] = calls
        screenshots = bool(step.web and step.web.screenshot)
        shown = sum(len(part.images) for parts in (context, step.results) for part in parts)
        self.losses["images_dropped"] += shown + screenshots
        return Turn(list(map(context_message, context)), message, results)
