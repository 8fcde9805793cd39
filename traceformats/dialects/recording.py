"""Reads the spans of one run, from whichever tracing tool, as a trace."""

from collections import Counter
from typing import Any

from traceformats.dialects.envelopes import (
    Guessed,
    first_choice,
    messages_in,
    replies_in,
    tool_definition,
    tools_in,
)
from traceformats.dialects.nesting import Span, model_calls, tool_runs
from traceformats.dialects.spans import ModelCall, read_spans, request_in
from traceformats.dialects.toolruns import ToolRun, steps_without_calls
from traceformats.limits import BadRecord
from traceformats.loss import counted
from traceformats.source import RecordContext
from traceformats.trace import Trace
from traceformats.values import Json, first, unpacked

_TURN_ON_CAPTURE = "turn on content capture in your tracing"
_HIDDEN = "__REDACTED__"  # OpenInference's


class Recording:
    """Collects spans, and notes what they say for the check against loss."""

    def __init__(self, source: RecordContext, advice: str = _TURN_ON_CAPTURE) -> None:
        """`advice` says how to get a file whose model calls have their messages."""
        self.source, self._advice = source, advice
        self.spans: dict[str, Span] = {}
        self._spoken = source.spoken = []
        self._kinds: Counter[str] = Counter()
        self._outputs: list[tuple[Span, Any]] = []
        self._last_input: list[Json] = []

    def add(self, span: Span, named_kind: str) -> None:
        self.spans[span.id] = span
        self._kinds[named_kind[:40] or f'"{span.name[:40]}"'] += 1

    def retrieved(self, span: Span, documents: Any) -> None:
        """They are no step. They should turn up in a prompt, and are missed if they do not."""
        self._spoken.append((f'"{span.name[:60]}", output', documents))

    def unmarked(self, span: Span, output: Any) -> None:
        """A span of no kind with none inside may be a tool's run, so its output is looked for."""
        if output is not None:
            self._outputs.append((span, output))

    def attributes(self, span: Span, said: Json) -> None:
        """Attributes whose names suggest that the agent wrote them or read them."""
        self._spoken += [(f'"{span.name[:60]}", {name[:60]}', said[name]) for name in said]

    def model_call(
        self, span: Span, request: Any, reply: Any, error: str, *, choices: bool = False
    ) -> ModelCall:
        """Makes the span a model call. With `choices`, it is known to have asked for several."""
        call = ModelCall(span.start, [], [], tools=list(tools_in(request)), error=error)
        for message in messages_in(request, "user"):
            if tool := tool_definition(message):
                call.tools.append(tool)
                self.source.skipped.append(message)
            elif message.get("role") == "tool-call":  # smolagents tells the reply's calls again
                self.source.skipped.append(message)
            else:
                call.input.append(message)
        if _HIDDEN in (request, reply):
            self.source.warn(f'The tracer hid messages as "{_HIDDEN}": {self._advice}.')
        repeated = zip(call.input, self._last_input, strict=False)
        self.source.skipped += [now for now, before in repeated if now == before]
        self._last_input = call.input
        replies = replies_in(reply)
        call.output = replies[:1] if choices else first_choice(replies)
        if len(call.output) < len(replies):
            self.source.warn(f'"{span.name[:60]}" has several choices. The first is the step.')
        self._spoken += [
            (f'"{span.name[:60]}", input', request),
            (f'"{span.name[:60]}", output', reply),
        ]
        span.kind, span.event = "model", call
        return call

    def trace(self, request: Any = None, answer: Any = None) -> Trace:
        """`request` and `answer` are the input and the output of the whole run."""
        source = self.source
        calls, runs = model_calls(self.spans, source), tool_runs(self.spans)
        asked, answered = messages_in(request, "user"), messages_in(answer, "assistant")
        if not any(call.input or call.output for call in calls):
            return self._without_calls(asked, runs, answered, calls)
        if not any(_is_system(message) for call in calls for message in call.input):
            calls[0].input = [*filter(_is_system, asked), *calls[0].input]
        parents = {span.parent for span in self.spans.values()}
        names = {span.name for span in self.spans.values()}  # a router returns the next one's
        source.outputs = [
            (f'"{span.name[:60]}" (a span that is not marked as a tool), output', output)
            for span, output in self._outputs
            if span.id not in parents and not (isinstance(output, str) and output in names)
        ]
        for last in answered[-1:]:
            said = first(last, "content", "parts", "text")
            if not isinstance(last, Guessed) or unpacked(said) is said:  # or else a program's state
                self._spoken.append(("the output of the whole run", said))
        return read_spans(calls, runs, source, request_in(asked, source), answered)

    def _without_calls(
        self, asked: list[Json], runs: list[ToolRun], answered: list[Json], empty: list[ModelCall]
    ) -> Trace:
        cause = "The spans include no model call"
        if empty:
            cause = f"The model calls hold no messages: {self._advice}"
        trace = steps_without_calls(asked, runs, answered, self.source)
        error = next((f" A model call failed: {c.error[:200]}" for c in empty if c.error), "")
        if trace is None:
            raise BadRecord(f"{cause}. The spans are: {counted(self._kinds)}.{error}")
        made = "The steps were made from the tool runs and the run's output."
        self.source.warn(f"{cause}. {made}{error}")
        trace.agent_model = next((call.model for call in empty if call.model), "")
        return trace


def _is_system(message: Json) -> bool:
    return message.get("role") in ("system", "developer")
