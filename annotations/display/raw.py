"""A trace's texts as they were stored: no Markdown, maths, trees, diffs or colours."""

import json
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from annotations.display.blocks import Block
from annotations.display.layout import Layout, Section, speaker_title
from traceformats.trace import Message, Result

Text = tuple[str, str]  # a title, and what stands under it


def raw_group(layout: Layout, name: str) -> list[Section] | None:
    """None for a group that the trace lacks or that the reader may not see."""
    if (index := layout.step_index(name)) is not None:
        texts = _step(layout, index)
    elif name in ("task", "end", *layout.panels):
        texts = _outside_steps(layout, name)
    else:
        return None
    return [Section("call", title, [Block("code", text)]) for title, text in texts if text]


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)


def _messages(messages: list[Message]) -> Iterator[Text]:
    return ((speaker_title(message), message.content) for message in messages)


def _result(result: Result) -> Text:
    return _("Error") if result.is_error else _("Result"), result.content


def _step(layout: Layout, index: int) -> Iterator[Text]:
    step = layout.trace.steps[index]
    # The system prompt has a group of its own.
    yield from _messages([m for m in step.context if index or m.role != "system"])
    yield _("Reasoning"), step.reasoning
    yield _("Message"), step.message
    for call in step.calls:
        yield call.name or "?", call.arguments or _("(empty)")
        if call.result:
            yield _result(call.result)
    yield from map(_result, step.observations)
    if layout.shows_fields_of(step):
        yield _("Other fields"), _written(step.metadata)


def _outside_steps(layout: Layout, name: str) -> Iterator[Text]:
    trace = layout.trace
    match name:
        case "task":
            yield _("Task"), trace.task
        case "end":
            yield from _messages(trace.closing)
            yield _("Final answer"), trace.final_answer or ""
            yield _("Final patch"), trace.patch or ""
        case "system":
            yield from _messages([m for m in layout.opening if m.role == "system"])
        case "tools":
            yield _("Tools"), _written(trace.tools)
        case "truth":
            yield _("Ground truth"), _written(trace.ground_truth)
        case "details":
            yield _("Metadata"), _written(trace.metadata)
