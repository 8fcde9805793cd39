"""Cutting long tool results. Every cut is marked in the text, and counted."""

from collections import Counter

from msgspec.structs import replace

from traceformats.trace import Message, Result, Step, Trace

_CUT = "\n[… {count} characters cut …]\n"


def shorten(text: str, limit: int) -> str:
    """The start and the end, where errors and summaries are. The mark is within the limit."""
    kept = limit - len(_CUT.format(count=len(text)))
    tail = kept // 2
    return text[: kept - tail] + _CUT.format(count=len(text) - kept) + text[len(text) - tail :]


def with_short_results(trace: Trace, limit: int | None, counts: Counter[str]) -> Trace:
    if limit is None:
        return trace

    def text(content: str) -> str:
        if len(content) <= limit:
            return content
        counts["results_shortened"] += 1
        return shorten(content, limit)

    def result(one: Result) -> Result:
        return replace(one, content=text(one.content))

    def message(one: Message) -> Message:
        return replace(one, content=text(one.content)) if one.role == "tool" else one

    def step(one: Step) -> Step:
        return replace(
            one,
            context=list(map(message, one.context)),
            calls=[replace(call, result=call.result and result(call.result)) for call in one.calls],
            observations=list(map(result, one.observations)),
        )

    return replace(trace, steps=list(map(step, trace.steps)))
