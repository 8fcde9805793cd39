"""What is wrong with a draft's edits so far, found while the labeler types."""

from typing import Any

from annotations.schemes import AnswerError, Config
from annotations.schemes.trajectory_edit import TrajectoryEdit
from traceformats.trace import Trace

# Checking an edit also measures it, which takes seconds for a long text. Submitting checks all.
_LONGEST_CHECKED = 20_000


def check_edits(config: Config, draft: dict[str, Any], trace: Trace) -> dict[str, dict[str, str]]:
    """`errors` and `warnings`, by field path. One edit's error does not hide another's warning."""
    found: dict[str, dict[str, str]] = {"errors": {}, "warnings": {}}
    for scheme in config.schemes:
        if not isinstance(scheme, TrajectoryEdit):
            continue
        for number, edit in _worth_checking(scheme, draft.get(scheme.name), trace):
            try:
                stored = config.derive({scheme.name: {"edits": [edit]}}, trace, partial=True)
                kind, messages = "warnings", config.warnings(stored, trace)
            except AnswerError as error:
                kind, messages = "errors", error.errors
            if messages:
                path = f"{scheme.name}.edits.{number}.edited_text"
                found[kind][path] = " ".join(messages.values())
    return found


def _worth_checking(scheme: TrajectoryEdit, part: Any, trace: Trace) -> list[tuple[int, Any]]:
    """A draft is unchecked, so it may have any shape."""
    edits = part.get("edits") if isinstance(part, dict) else None
    if not isinstance(edits, list) or not edits:
        return []
    with_syntax = {
        (str(target.step_index), target.field)
        for target in scheme.targets(trace)
        if target.syntax and len(target.text) <= _LONGEST_CHECKED
    }
    return [
        (number, edit)
        for number, edit in enumerate(edits)
        if isinstance(edit, dict)
        and (str(edit.get("step_index")), str(edit.get("field"))) in with_syntax
        and len(str(edit.get("edited_text"))) <= _LONGEST_CHECKED
    ]
