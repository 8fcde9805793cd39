"""One model call or tool run is often recorded by several spans. Here each comes out once."""

from dataclasses import dataclass

from traceformats.dialects.envelopes import Guessed
from traceformats.dialects.spans import ModelCall, ToolRun, reply_of, request_in
from traceformats.source import RecordContext
from traceformats.trace import Step
from traceformats.values import Json, unpacked

_DEEPEST = 50


@dataclass(slots=True)
class Span:
    """A span, an observation or a run, as each tracing tool calls it."""

    id: str
    parent: str
    name: str
    kind: str  # "model", "tool", "agent", another word, or nothing for a plain span
    start: float
    end: float
    event: ModelCall | ToolRun | None = None


def _above(span: Span, spans: dict[str, Span]) -> list[Span]:
    """The spans of the same kind around it. An agent or a tool in between starts anew."""
    found: list[Span] = []
    at = span
    for _ in range(_DEEPEST):
        at = spans.get(at.parent, span)
        if at is span or at.kind not in ("", span.kind):
            break
        if at.kind:
            found.append(at)
    return found


def model_calls(spans: dict[str, Span], source: RecordContext) -> list[ModelCall]:
    """The innermost spans are the calls. What they lack is taken from the spans around them."""
    calls = {s.id: s.event for s in spans.values() if isinstance(s.event, ModelCall)}
    around = {key: [s.id for s in _above(spans[key], spans) if s.id in calls] for key in calls}
    inside: dict[str, list[ModelCall]] = {key: [] for keys in around.values() for key in keys}
    for key in sorted(calls.keys() - inside.keys(), key=lambda key: (spans[key].start, key)):
        for wrapper in around[key]:
            inside[wrapper].append(calls[key])
    for key in sorted(inside, key=lambda key: -len(around[key])):
        if inside[key] and _only_wraps(calls[key], inside[key], source):
            _hand_down(calls.pop(key), inside[key], source)
    return _once([(spans[key], call) for key, call in calls.items()], source)


def _only_wraps(outer: ModelCall, inner: list[ModelCall], source: RecordContext) -> bool:
    """A span that stays open after its reply can have other calls inside, such as a subagent's."""
    own, replies = reply_of(outer, source), [reply_of(call, source) for call in inner]
    if own.calls:
        names = {call.name for reply in replies for call in reply.calls}
        is_vague = len(inner) == 1 and not _is_exact(inner[0].output)
        return is_vague or any(call.name in names for call in own.calls)
    if not _is_exact(outer.input) or any(_alike(own.message, r.message) for r in replies):
        return True
    asked = request_in(outer.input, source)
    return any(_alike(asked, request_in(call.input, source)) for call in inner)


def _alike(one: str, other: str) -> bool:
    return one in other or other in one


def _is_exact(messages: list[Json]) -> bool:
    return bool(messages) and not any(isinstance(message, Guessed) for message in messages)


def _hand_down(outer: ModelCall, inner: list[ModelCall], source: RecordContext) -> None:
    start, last, alone = inner[0], inner[-1], len(inner) == 1
    if outer.input and (not start.input or _is_exact(outer.input) > _is_exact(start.input)):
        start.input, start.tools = outer.input, start.tools or outer.tools
    lacks_calls = alone and reply_of(outer, source).calls and not reply_of(last, source).calls
    if outer.output and (not last.output or lacks_calls):
        last.output, last.reply = outer.output, None
    for call in inner:
        call.model = call.model or outer.model


def _once(calls: list[tuple[Span, ModelCall]], source: RecordContext) -> list[ModelCall]:
    """Two instrumentations record one call side by side: at one time, under two names."""
    kept: list[tuple[Span, ModelCall]] = []
    for span, call in sorted(calls, key=lambda pair: pair[0].start):
        if not any(
            _side_by_side(other, span)
            and call.output
            and _gist(reply_of(earlier, source)) == _gist(reply_of(call, source))
            for other, earlier in kept[-4:]
        ):
            kept.append((span, call))
    return [call for _, call in kept]


def _side_by_side(earlier: Span, later: Span) -> bool:
    return later.start < earlier.end and earlier.name != later.name


def _gist(step: Step) -> object:
    return step.message, [(call.name, call.id or unpacked(call.arguments)) for call in step.calls]


def tool_runs(spans: dict[str, Span]) -> list[ToolRun]:
    """A second record of a run may still answer its call, but is no call of its own."""
    runs = [(s, s.event) for s in spans.values() if isinstance(s.event, ToolRun)]
    runs.sort(key=lambda pair: pair[0].start)
    for place, (span, run) in enumerate(runs):
        others = _above(span, spans)
        others += [s for s, _ in runs[max(place - 8, 0) : place] if _side_by_side(s, span)]
        events = (other.event for other in others)
        if any(
            isinstance(e, ToolRun) and e.certain and e.call.name == run.call.name for e in events
        ):
            run.certain = False
    return [run for _, run in runs]
