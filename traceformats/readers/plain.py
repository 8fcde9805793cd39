"""The plain format: a list of steps, or one long text, under field names that the user can give."""

import re
from typing import Any

from traceformats.dialects.content import read_result
from traceformats.dialects.web import WEB_KEYS, read_web_action
from traceformats.fields import describe, take
from traceformats.limits import BadRecord, check_steps
from traceformats.mapping.names import LONG_TEXTS, RESULTS, STEP_LISTS, STEP_TEXTS, TOOLS
from traceformats.mapping.options import Mapping, as_mapping
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Call, Step, Trace
from traceformats.values import VERDICT_KEYS, Json, mappings, unpacked, without

_LIST_START = re.compile(r"""\s*\[\s*(?:\{\s*)?["']""")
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
    return next((key for key in LONG_TEXTS if isinstance(record.get(key), str)), None)


def _read_step(written: Any, position: int, options: Mapping, source: RecordContext) -> Step:
    if isinstance(written, str):
        return Step(message=written, fields={options.step_text_key or "action": written})
    if isinstance(written, list):
        if not options.step_text_key:
            raise BadRecord(
                f"Step {position} is a list. Set step_text_key to the place of its text in that"
                ' list, such as "0" for the first.'
            )
        written = {str(place): part for place, part in enumerate(written)}
    if not isinstance(written, dict):
        raise BadRecord(f"Step {position} is neither a text nor an object.")
    fields = without(written, _VERDICT_KEYS - {options.step_text_key})
    if options.label_key:
        fields.pop(options.label_key, None)
    rest = dict(fields)
    tool = take(rest, options.tool_key) if options.tool_key else ""
    step = Step(
        message=take(rest, options.step_text_key, *STEP_TEXTS),
        reasoning=take(rest, options.thought_key, "thought", "reasoning"),
        web=read_web_action(written, source),
        fields=fields,
    )
    if (observation := rest.pop(options.observation_key or "observation", None)) not in (None, ""):
        step.observations = [read_result(observation, source)]
    if tool:
        result = step.observations.pop() if step.observations else None
        step.calls = [Call(name=tool, arguments=take(rest, options.arguments_key), result=result)]
    if step.web and not step.message:
        step.message = " ".join(filter(None, (step.web.action_type, step.web.element)))
    if step.web and step.web.screenshot:  # the bytes are stored once, beside the trace
        step.fields = {k: v for k, v in fields.items() if not str(v).startswith("data:image/")}
    if rest and not (step.message or step.reasoning or step.web or tool):
        source.warn(
            "A step has no action or thought, so all of its fields are shown as JSON. Choose the"
            f" field with its text (step_text_key) from: {', '.join(list(rest)[:20])[:300]}."
        )
        step.message, rest = as_text(rest), {}
    if not rest:
        return step
    _warn_of_unnamed(step, rest, source)
    step.metadata = {
        key: value
        for key, value in rest.items()
        if value not in (None, "") and not (step.web and key in WEB_KEYS)
    }
    return step


def _warn_of_unnamed(step: Step, rest: Json, source: RecordContext) -> None:
    """A tool or a result under another name would be missed by labelers and by exports."""
    for name in rest:
        if name in TOOLS and not (step.message or step.calls):
            part = "tool (tool_key)"
        elif name in RESULTS and not step.results:
            part = "result (observation_key)"
        else:
            continue
        if rest[name]:
            source.warn(
                f'The field "{name}" of a step is kept only as metadata. If it is the step\'s'
                f" {part}, choose it in the mapping."
            )


def _written_steps(record: Json, key: str, source: RecordContext) -> list[Any]:
    written = record[key]
    if isinstance(written, str):
        if isinstance(inner := unpacked(written), list):
            written = inner
        elif _LIST_START.match(written):
            raise BadRecord(f'"{key}" starts like a list, but is not valid JSON. Is it cut off?')
        else:
            written = cut_text(written, source.options.split)
    if not isinstance(written, list):
        raise BadRecord(f'"{key}" must be a list of steps, or a text.')
    check_steps(len(written), source.limits)
    return written


def _refuse_runs(key: str, written: list[Any], options: Mapping) -> None:
    """A list of runs that was named as the steps would give one trace with a run in each step."""
    said = (options.step_text_key, options.thought_key, options.tool_key, "thought", *STEP_TEXTS)
    for inner in STEP_LISTS:
        if written and all(
            isinstance(run, dict) and isinstance(run.get(inner), list) and not run.keys() & said
            for run in written
        ):
            raise BadRecord(
                f'Each entry of "{key}" has a list "{inner}", so it looks like a whole run. Set'
                f' runs_key to "{key}" and steps_key to "{inner}". If each entry is one step, set'
                f' step_text_key to "{inner}".'
            )


def _read(record: Json, source: RecordContext) -> Found:
    options = as_mapping(source.options)
    key = options.steps_key if options.steps_key in record else _steps_key(record)
    if key is None:
        raise BadRecord(f'The record has no "{options.steps_key or "steps"}" field.')
    written = _written_steps(record, key, source)
    if key == options.steps_key:
        _refuse_runs(key, written, options)
    elif key in LONG_TEXTS and record.get("action") and "observation" in record:
        source.warn(
            'This record looks like one step: its "action" and "observation" are not shown. If'
            " several records are one run, choose the field that they share (group_key)."
        )
    steps = [_read_step(step, place, options, source) for place, step in enumerate(written, 1)]
    trace = Trace(id="", style="plain", steps=steps)
    rest = without(record, (key, options.first_error_key))
    verdicts = {
        str(index): found
        for index, step in enumerate(written)
        if isinstance(step, dict) and (found := {k: step[k] for k in step if k in _VERDICT_KEYS})
    }
    if verdicts:
        rest = {"step_labels": verdicts} | rest
    return describe(trace, rest, options), None


FORMAT = Format("Plain steps", lambda record: bool(_steps_key(record)), _read)
