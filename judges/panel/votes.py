"""The judges' labels as arrays, and what the panel reads from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytics.stats.bootstrap import Array

UNKNOWN = -1


@dataclass
class Votes:
    """Labels are numbered from 0. The steps of a trace are adjacent, and every trace has one."""

    said: Array  # step × judge, or UNKNOWN
    truth: Array  # by step, or UNKNOWN
    lengths: Array  # by trace
    tasks: Array  # by trace
    kinds: int  # how many labels there are
    # Step × column: other numbers, such as a failed call or a score. NaN if unknown.
    signals: Array | None = None

    @cached_property
    def starts(self) -> Array:
        return self.lengths.cumsum() - self.lengths

    @cached_property
    def trace_of(self) -> Array:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def by_trace(self, values: Array) -> Array:
        """Sums over the steps of each trace."""
        return np.add.reduceat(values, self.starts, dtype=float)

    @cached_property
    def _shares(self) -> tuple[Array, Array, Array]:
        """The share of judges for each label: by step, by trace, and for each trace's task."""
        votes = [(self.said == kind).mean(axis=1, dtype=np.float32) for kind in range(self.kinds)]
        steps = np.column_stack(votes)
        traces = self.by_trace(steps) / self.lengths[:, None]
        task = np.unique(self.tasks, return_inverse=True)[1]
        tasks = np.column_stack([np.bincount(task, share) for share in traces.T])
        return steps, traces, (tasks / np.bincount(task)[:, None])[task]

    @cached_property
    def _signals(self) -> Array:
        """Each column that varies, as centred ranks, so that no outlier sets the scale."""
        columns = []
        for column in () if self.signals is None else self.signals.T:
            given = np.isfinite(column)
            _, place, counts = np.unique(column[given], return_inverse=True, return_counts=True)
            if len(counts) > 1:
                columns.append(np.zeros(len(column), np.float32))
                columns[-1][given] = 3 * ((counts.cumsum() - counts / 2)[place] / len(place) - 0.5)
        return np.array(columns, np.float32).reshape(len(columns), len(self.truth)).T

    def features(self, steps: Array) -> tuple[Array, Array]:
        """Evidence for each label (step × label × feature), and about the step (step × feature).

        Evidence has one weight for all labels: how far a judge can be trusted is learned once,
        which a few hundred steps can afford. The second set lets each label depart from that.
        A larger factor means a weaker penalty: the crowd is trusted sooner than any one habit.
        """
        trace, (by_step, by_trace, by_task) = self.trace_of[steps], self._shares
        size, place = self.lengths[trace], steps - self.starts[trace]
        first, last = place == 0, place == size - 1
        before = by_step[steps - 1] * ~first[:, None]
        after = by_step[(steps + 1) % len(by_step)] * ~last[:, None]
        crowd = np.stack([by_step[steps], before, after, by_trace[trace], by_task[trace]], axis=2)
        own = self.said[steps][:, None, :] == np.arange(self.kinds)[:, None]
        evidence = np.concatenate([own, 5 * crowd], axis=2, dtype=np.float32)
        context = [2 * crowd.reshape(len(steps), -1), own.reshape(len(steps), -1) / 3]
        context += [first, last, place / size, np.log(size) / 2, np.full(len(steps), 5)]
        context.append(self._signals[steps])
        return evidence, np.column_stack(context).astype(np.float32)
