"""The fields that records of many formats have beside their steps."""

import re
from collections.abc import Iterable
from typing import Any

from traceformats.dialects.chat import read_tools
from traceformats.limits import BadRecord
from traceformats.mapping.names import MODELS, TASKS
from traceformats.source import Options
from traceformats.steptext import as_text
from traceformats.trace import Labels, Trace
from traceformats.values import Json, mapping, number, split_verdicts, text, without


def take(record: Json, *keys: str) -> str:
    """Removes the first of these fields that holds something, and gives it as text."""
    for key in keys:
        if key in record and key and record[key] not in (None, ""):
            return as_text(record.pop(key))
    return ""


def describe(trace: Trace, record: Json, options: Options, used: Iterable[str] = ()) -> Trace:
    """Fills the trace from the record's usual fields, and keeps those that are left over."""
    rest = without(record, used)
    trace.id = take(rest, options.id_key, "id", "trace_id") or trace.id
    trace.task = take(rest, options.task_key, "task_description", "question") or trace.task
    # Beside a conversation these are as often a category or a template as the request itself.
    trace.task = trace.task or take(rest, *TASKS)
    inner = dict(mapping(rest.get("metadata")))
    trace.instance_id = take(rest, "instance_id") or text(inner, "instance_id") or trace.instance_id
    trace.task_id = take(rest, "task_id") or trace.task_id or trace.instance_id
    trace.agent_model = take(rest, options.model_key, *MODELS) or trace.agent_model
    trace.agent_model = trace.agent_model or text(inner, *MODELS)
    trace.final_answer = take(rest, options.final_answer_key, "final_answer") or trace.final_answer
    trace.patch = take(rest, "model_patch", "patch", "git_patch") or trace.patch
    trace.patch = trace.patch or take(inner, "model_patch") or None
    if tools := read_tools(rest.get("tools") or rest.get("functions")):
        trace.tools = tools + [tool for tool in trace.tools if tool not in tools]
        rest = without(rest, ("tools", "functions"))
    if isinstance(rest.get("metadata"), dict):
        del rest["metadata"]
        shadowed = {key: value for key, value in inner.items() if key in rest}
        rest = inner | rest | ({"metadata": shadowed} if shadowed else {})
    return keep(trace, rest)


def keep(trace: Trace, fields: Json) -> Trace:
    """Keeps fields as metadata, except verdicts, which go where a labeler does not see them."""
    shown, hidden = split_verdicts(fields)
    trace.metadata |= shown
    hidden = mapping(trace.ground_truth) | hidden
    if hidden:
        trace.ground_truth = hidden["ground_truth"] if list(hidden) == ["ground_truth"] else hidden
    return trace


def first_error_labels(index: Any, trace: Trace, first: int = 0) -> Labels:
    """Steps before the first error are right and later ones unlabeled; null or -1 is no error.

    `first` is the number that the file gives to the first step.
    """
    total = len(trace.steps)
    # Data frames write a column of whole numbers as 2.0 once it has a null.
    if whole := re.fullmatch(r"(-?[0-9]{1,9})(\.0)?", as_text(index).strip()):
        index = int(whole[1])
    if index in (None, "", -1) or (first and index == 0):
        return Labels(scores=dict.fromkeys(range(total), 1.0))
    if type(index) is not int or not 0 <= index - first < total:
        raise BadRecord(
            f"The first error is {as_text(index)[:40]}, but steps are {first} to"
            f" {total - 1 + first}."
        )
    return Labels(scores=dict.fromkeys(range(index - first), 1.0) | {index - first: -1.0})


def reward_labels(reward: Any) -> Labels | None:
    """A reward from 0 to 1 as an outcome: all of it is success, and none of it failure."""
    score = number(reward)
    if score is None:
        return None
    return Labels(outcome=1.0 if score >= 1 - 1e-6 else -1.0 if score <= 0 else 0.0)
