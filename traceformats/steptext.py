"""A step as text: what editors start from and what text exports hold."""

import json
import re
from typing import Any

from traceformats.trace import Call, Step

_CALL_START = re.compile(r"\s*([^\s()]+)\(")
# Free-form arguments run to the parenthesis that ends a line, before the next call or the end.
_FREE_FORM_END = re.compile(r"\)[ \t]*(?=\n\s*[^\s()]+\(\s*\{|\s*\Z)")
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int):
        return "true" if value is True else "false" if value is False else int.__repr__(value)
    return "" if value is None else _ENCODER.encode(value)


def calls_text(calls: list[Call]) -> str:
    """One `name(arguments)` per call, with the arguments exactly as the agent wrote them."""
    return "\n".join(f"{call.name}({call.arguments})" for call in calls)


def action_text(step: Step) -> str:
    """The step's tool calls, or its message when it has none."""
    return calls_text(step.calls) if step.calls else step.message


def observation_text(step: Step) -> str:
    return "\n".join(result.content for result in step.results)


def content_text(step: Step) -> str:
    """Everything that the agent wrote in the step: reasoning, message and calls, after its name."""
    parts = (step.reasoning, step.message, calls_text(step.calls))
    written = "\n".join(part for part in parts if part)
    return f"{step.speaker}: {written}" if step.speaker else written


def field_text(step: Step, field: str) -> str | None:
    """The text of an editable field, or None if this step has no such field."""
    if step.fields is not None and field in step.fields:
        return as_text(step.fields[field])
    if field == "action":
        return action_text(step)
    if field == "thought":
        return step.reasoning
    return observation_text(step) if field == "observation" else None


def parse_calls(text: str, free_form: frozenset[str] = frozenset()) -> list[Call]:
    """The reverse of `calls_text`. Raises ValueError with a message for the labeler.

    Arguments must be a JSON object, except for the tools named in `free_form`.
    """
    calls: list[Call] = []
    position, size = 0, len(text.rstrip())
    while position < size:
        start = _CALL_START.match(text, position)
        if not start:
            raise ValueError('Write each call as name({"argument": "value"}).')
        name = start[1]
        try:
            end = _object_end(text, start.end(), name)
        except ValueError:
            closing = _FREE_FORM_END.search(text, start.end()) if name in free_form else None
            if not closing:
                raise
            end = closing.start()
        calls.append(Call(name=name, arguments=text[start.end() : end]))
        position = end + 1
    return calls


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _object_end(text: str, start: int, name: str) -> int:
    """Where the parenthesis stands that closes the JSON arguments beginning at `start`."""
    end = _skip_space(text, start)
    if not text.startswith(")", end):
        try:
            value, end = _DECODER.raw_decode(text, end)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise ValueError(
                f"The arguments of {name} are not JSON: {error.msg} ({place})."
            ) from None
        except RecursionError:
            raise ValueError(f"The arguments of {name} are nested too deeply.") from None
        if not isinstance(value, dict):
            raise ValueError(f"The arguments of {name} must be a JSON object.")
        end = _skip_space(text, end)
    if not text.startswith(")", end):
        raise ValueError(f"The call to {name} needs a closing parenthesis after its arguments.")
    return end
