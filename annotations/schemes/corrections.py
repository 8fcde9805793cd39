"""A trace with a labeler's edits applied."""

import json
from collections.abc import Iterable

from msgspec.structs import replace

from annotations.schemes.stored import StoredEdit
from annotations.schemes.toolcalls import free_form_tools, read_calls
from traceformats.steptext import action_text, as_text, observation_text
from traceformats.trace import Call, Result, Step, Trace


def apply_edits(trace: Trace, edits: Iterable[StoredEdit]) -> Trace:
    """The corrected trace, from stored edits. The original is left as it is.

    An edited call keeps the id and the result of the call that stood in its place. That result is
    stale: `first_edited_call` tells from where.
    """
    steps, final_answer = list(trace.steps), trace.final_answer
    free_form = free_form_tools(trace)
    for edit in edits:
        index, text = edit["step_index"], edit["edited_text"]
        if index is not None:
            steps[index] = _edited(steps[index], edit["field"], text, trace, free_form)
        elif trace.style == "chat" and steps:
            steps[-1] = replace(steps[-1], message=text)
        else:
            final_answer = text
    if trace.style == "chat" and steps and final_answer == trace.steps[-1].message:
        final_answer = steps[-1].message
    return replace(trace, steps=steps, final_answer=final_answer)


def changes_call(trace: Trace, edit: StoredEdit) -> bool:
    """Whether the edit changes something that the environment answered, or was to answer."""
    if edit["step_index"] is None:
        return False
    step = trace.steps[edit["step_index"]]
    return _part(step, edit["field"]) == "action" and bool(step.calls or step.results)


def first_edited_call(trace: Trace, edits: Iterable[StoredEdit]) -> int | None:
    """The first step whose recorded results no longer follow from its action."""
    steps = (edit["step_index"] for edit in edits if changes_call(trace, edit))
    return min((step for step in steps if step is not None), default=None)


def _part(step: Step, field: str) -> str | None:
    """Which part of the step a field is. A plain step can name its parts as it likes."""
    if field in ("action", "thought", "observation"):
        return field
    if step.fields is None or field not in step.fields:
        return "action"
    texts = {
        "action": action_text(step),
        "thought": step.reasoning,
        "observation": observation_text(step),
    }
    own = as_text(step.fields[field])
    return next((part for part, text in texts.items() if own and text == own), None)


def _edited(step: Step, field: str, text: str, trace: Trace, free_form: frozenset[str]) -> Step:
    part = _part(step, field)
    own_field = step.fields is not None and field in step.fields
    if step.fields is not None and own_field:
        value = json.loads(text) if isinstance(step.fields[field], dict | list) else text
        step = replace(step, fields=step.fields | {field: value})
    if part == "thought":
        return replace(step, reasoning=text)
    if part == "observation":
        calls = [replace(call, result=None) for call in step.calls]
        return replace(step, calls=calls, observations=[Result(content=text)])
    if part is None:
        return step
    if not step.calls:
        return replace(step, message=text)
    try:
        calls = read_calls(text, trace, free_form)
        return replace(step, calls=_in_place_of(step.calls, calls))
    except ValueError:
        if not own_field:
            raise
        # A plain step's action is free text, even where the original read as a call.
        return replace(step, message=text, calls=[], observations=step.results)


def _in_place_of(old: list[Call], new: list[Call]) -> list[Call]:
    """Unchanged calls keep their own results; the others take what is left, in order."""
    left = list(old)
    same: list[Call | None] = []
    for call in new:
        match = next(
            (c for c in left if (c.name, c.arguments) == (call.name, call.arguments)), None
        )
        if match:
            left.remove(match)
        same.append(match)
    return [
        match or (replace(left.pop(0), name=call.name, arguments=call.arguments) if left else call)
        for call, match in zip(new, same, strict=True)
    ]
