"""The reward that a training run or an evaluation gave to a trace."""

import re
from typing import Any

from traceformats.fields import reward_labels
from traceformats.source import Found
from traceformats.trace import Trace
from traceformats.values import number

# Reward functions add fields of their own, which often quote the right answer.
_GRADING = re.compile(r"reward|score|correct|feedback|^acc(uracy)?$")


def _hide_grading(trace: Trace) -> None:
    if names := [name for name in trace.metadata if _GRADING.search(name)]:
        known = trace.ground_truth
        if not isinstance(known, dict):
            known = {} if known is None else {"ground_truth": known}
        trace.ground_truth = known | {name: trace.metadata.pop(name) for name in names}


def rewarded(trace: Trace, reward: Any) -> Found:
    """Keeps the number, to filter and compare by. A scale that goes past 1 tells no outcome."""
    _hide_grading(trace)
    score = number(reward)
    if score is None:
        return trace, None
    trace.metadata["reward"] = score
    return trace, reward_labels(score) if score <= 1 else None
