"""The reward that a training run or an evaluation gave to a trace."""

from typing import Any

from traceformats.fields import reward_labels
from traceformats.source import Found
from traceformats.trace import Trace
from traceformats.values import number


def rewarded(trace: Trace, reward: Any) -> Found:
    """Keeps the number, to filter and compare by. A scale that goes past 1 tells no outcome."""
    score = number(reward)
    if score is None:
        return trace, None
    trace.metadata["reward"] = score
    return trace, reward_labels(score) if score <= 1 else None
