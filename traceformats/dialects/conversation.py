"""Builds steps from messages in order, and puts each result on its call."""

from typing import Literal

from traceformats.source import RecordContext
from traceformats.trace import Call, Image, Message, Result, Step, Trace
from traceformats.values import Json

Role = Literal["system", "user", "assistant", "tool"]


def joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


class Conversation:
    def __init__(self, source: RecordContext, *, verbatim: bool = False) -> None:
        self.source = source
        self.verbatim = verbatim  # whether tags in an agent's message stay there
        self.steps: list[Step] = []
        self.pending: list[Message] = []
        self.task = ""
        # After a call written in the text, the result comes back as if the user had said it.
        self.user_is_environment = False
        self.unfinished: Step | None = None  # a turn that the agent's next message goes on with
        self.instructions = ""  # of frameworks that send them again with every request
        self.tools: list[Json] = []  # definitions that stood among the messages
        self.speakers: list[tuple[Step, str]] = []
        self._unanswered: dict[str, list[list[Call]]] = {}  # by id, then by step

    def say(
        self, role: Role, content: str, name: str = "", images: list[Image] | None = None
    ) -> None:
        """Adds context. The first thing that the user says is the task."""
        if content or images:
            self.unfinished = None
            self.pending.append(Message(role=role, content=content, name=name, images=images or []))
        if role == "user" and not self.task:
            self.task = content

    def turn(self, step: Step, *, into: Step | None = None) -> None:
        """Adds an agent turn, or with `into` more of an earlier one."""
        by_id: dict[str, list[Call]] = {}
        for call in step.calls:
            if call.id and not call.result:
                by_id.setdefault(call.id, []).append(call)
        for call_id, calls in by_id.items():
            self._unanswered.setdefault(call_id, []).append(calls)
        if into is not None:
            into.reasoning = joined(into.reasoning, step.reasoning)
            into.message = joined(into.message, step.message)
            into.calls += step.calls
            into.observations += step.observations
        else:
            step.context, self.pending = self.pending, []
            self.steps.append(step)

    def result(
        self, result: Result, call_id: str = "", name: str = "", *, anywhere: bool = False
    ) -> None:
        """With `anywhere`, a call of that name in an earlier step will do: subagents interleave."""
        self.user_is_environment, self.unfinished = False, None
        call = self.called(call_id) or (self._named(name) if anywhere else None)
        if call := call or self._next_in_line(call_id, name):
            call.result = result
        elif self.steps and not self.pending:
            self.steps[-1].observations.append(result)
        else:
            self.say("tool", result.content, name, result.images)

    def called(self, call_id: str) -> Call | None:
        """The unanswered call with this id. Ids repeat, so the latest step goes first."""
        steps = self._unanswered.get(call_id, [])
        while steps:
            if call := next((call for call in steps[-1] if not call.result), None):
                return call
            steps.pop()
        return None

    def waiting(self) -> list[Call]:
        """The last step's calls that have no result yet."""
        return [call for call in self.steps[-1].calls if not call.result] if self.steps else []

    def _named(self, name: str) -> Call | None:
        calls = (call for step in reversed(self.steps) for call in step.calls)
        return next((call for call in calls if call.name == name and not call.result), None)

    def _next_in_line(self, call_id: str, name: str) -> Call | None:
        calls = self.waiting()
        if call_id in self._unanswered:  # a second result for one call answers no other
            return None
        return next((call for call in calls if call.name == name), calls[0] if calls else None)

    def trace(self) -> Trace:
        if len({speaker for _, speaker in self.speakers}) > 1:
            for step, speaker in self.speakers:
                step.speaker = speaker
        return Trace(
            id="", task=self.task, steps=self.steps, closing=self.pending, tools=self.tools
        )
