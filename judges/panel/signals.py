"""What a trace says about its own steps, at no cost."""

import numpy as np

from analytics.stats.bootstrap import Array
from annotations.display.landmarks import landmarks
from traceformats.trace import Trace
from traceformats.updates import reward_of

COLUMNS = 6


def signals_of(trace: Trace) -> Array:
    """Step × column, as in `Votes.signals`. The panel knows each step's position already."""
    reward, failed_before, rows = reward_of(trace), False, []
    for step, marks in zip(trace.steps, landmarks(trace), strict=True):
        repeats = marks.repeats is not None
        rows.append((marks.failed, failed_before, repeats, marks.user, len(step.calls), reward))
        failed_before |= marks.failed
    return np.array(rows, float).reshape(-1, COLUMNS)
