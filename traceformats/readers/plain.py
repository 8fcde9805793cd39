"""The plain format: a list of steps, or one long text, under field names that the user can give."""

import re
from typing import Any

from traceformats.dialects.content import read_result
from traceformats.dialects.web import WEB_KEYS, read_web_action
from traceformats.fields import describe, first_error_labels, take
from traceformats.limits import BadRecord
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Step, Trace
from traceformats.values import VERDICT_KEYS, Json, mappings, unpacked, without

_TEXT_KEYS = ("action", "text", "content", "step", "message")
_LONG_TEXT_KEYS = ("reasoning", "chain_of_thought", "cot", "solution")
_VERDICT_KEYS = VERDICT_KEYS - {"answer", "target", "success"}  # in a step these are the agent's
_CUTS = {
    "blank_lines": re.compile(r"\n[ \t\r]*\n"),
    "lines": re.compile(r"\n"),
    "numbering": re.compile(r"^(?=[#*]{0,4} ?(?:step \d+\b|\d+[.)][\s*]))", re.I | re.M),
}


def cut_text(text: str, split: str = "") -> list[str]:
    """Cuts at numbering where the text has some, else at blank lines, unless `split` says how."""
    if not split:
        split = "numbering" if len(_CUTS["numbering"].findall(text)) > 1 else "blank_lines"
    pieces = _CUTS[split].split(text) if split in _CUTS else text.split(split)
    return [piece.strip() for piece in pieces if piece.strip()]


def _steps_key(record: Json) -> str | None:
    if "steps" in record:
        return "steps"
    for key in ("trajectory", "trace"):
        if any("action" in step for step in mappings(record.get(key))):
            return key
    return next((key for key in _LONG_TEXT_KEYS if isinstance(record.get(key), str)), None)


def _read_step(written: Any, position: int, source: RecordContext) -> Step:
    options = source.options
    if isinstance(written, str):
        return Step(message=written, fields={options.step_text_key or "action": written})
    if not isinstance(written, dict):
        raise BadRecord(f"Step {position} is neither a text nor an object.")
    fields = without(written, _VERDICT_KEYS - {options.step_text_key})
    rest = dict(fields)
    step = Step(
        message=take(rest, options.step_text_key, *_TEXT_KEYS),
        reasoning=take(rest, options.thought_key, "thought", "reasoning"),
        web=read_web_action(written, source),
        fields=fields,
    )
    if (observation := rest.pop(options.observation_key or "observation", None)) not in (None, ""):
        step.observations = [read_result(observation, source)]
    if step.web and not step.message:
        step.message = " ".join(filter(None, (step.web.action_type, step.web.element)))
    if step.web and step.web.screenshot:  # the bytes are stored once, beside the trace
        step.fields = {k: v for k, v in fields.items() if not str(v).startswith("data:image/")}
    if rest and not (step.message or step.reasoning or step.web):
        source.warn("A step has no action or thought, so it is shown whole. Name its text field.")
        step.message, rest = as_text(rest), {}
    step.metadata = {
        key: value
        for key, value in rest.items()
        if value not in (None, "") and not (step.web and key in WEB_KEYS)
    }
    return step


def _read(record: Json, source: RecordContext) -> Found:
    options = source.options
    key = options.steps_key if options.steps_key in record else _steps_key(record)
    if key is None:
        raise BadRecord(f'The record has no "{options.steps_key or "steps"}" field.')
    written = record[key]
    if isinstance(written, str):
        inner = unpacked(written)
        written = inner if isinstance(inner, list) else cut_text(written, options.split)
    if not isinstance(written, list):
        raise BadRecord(f'"{key}" must be a list of steps, or a text.')
    steps = [_read_step(step, place, source) for place, step in enumerate(written, 1)]
    trace = Trace(id="", style="plain", steps=steps)
    rest = without(record, (key, options.first_error_key))
    verdicts = {
        str(index): found
        for index, step in enumerate(written)
        if isinstance(step, dict) and (found := {k: step[k] for k in step if k in _VERDICT_KEYS})
    }
    if verdicts:
        rest = {"step_labels": verdicts} | rest
    describe(trace, rest, options)
    if options.first_error_key and options.first_error_key in record:
        return trace, first_error_labels(record[options.first_error_key], trace)
    return trace, None


FORMAT = Format("Plain steps", lambda record: bool(_steps_key(record)), _read)
