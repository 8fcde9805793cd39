"""Figures with their n, their 95% interval and, where undefined, the reason.

Attempts at one task are alike, so tasks are resampled, each with all of its traces. Every figure is
a function of sums over tasks, so a resample is a weighted sum. Beyond `POOLS` tasks, they are dealt
into that many pools and the pools are resampled: the variance is the same, and the cost is bounded.
"""

import zlib
from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Result = dict[str, Any]
Statistic = Callable[[Array], Mapping[str, Array]]

RESAMPLES = 1000
POOLS = 997  # a prime, so that files that cycle through their agents still mix in each pool
MIN_TRACES = 5


@lru_cache(maxsize=4)
def resamples(size: int) -> Array:
    """How often each of `size` items is drawn, in each resample."""
    draws = np.random.default_rng(0).integers(size, size=(RESAMPLES, size))
    draws += np.arange(RESAMPLES)[:, None] * size
    return np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)


def pools_of(traces: Array) -> Array:
    """A pool for each item, given its trace. Traces of one task come with one number."""
    return np.unique(traces, return_inverse=True)[1] % POOLS


def interval(values: Array) -> list[float] | None:
    defined = values[np.isfinite(values)]
    if len(defined) < len(values) / 2:
        return None
    return [round(float(end), 6) for end in np.quantile(defined, [0.025, 0.975])]


def estimate(sums: Array, statistic: Statistic, reason: str) -> Result:
    """`sums` has a row per pool. `statistic` maps rows of totals to figures, NaN if undefined."""
    with np.errstate(divide="ignore", invalid="ignore"):
        values = statistic(sums.sum(axis=0, keepdims=True))
        spread = statistic(resamples(len(sums)) @ sums) if len(sums) >= MIN_TRACES else {}
    result: Result = {"intervals": {}, "reasons": {}}
    for name, (value,) in values.items():
        if np.isfinite(value):
            result[name] = round(float(value), 6) + 0.0
            result["intervals"][name] = interval(spread[name]) if spread else None
        else:
            undefine(result, name, reason)
    return result


def undefine(result: Result, name: str, reason: str) -> None:
    result[name] = result["intervals"][name] = None
    result["reasons"][name] = reason


def merged(*results: Result) -> Result:
    """Several sets of figures as one."""
    notes = ("n", "intervals", "reasons")
    figures = {name: v for result in results for name, v in result.items() if name not in notes}
    return figures | {
        note: {name: v for result in results for name, v in result.get(note, {}).items()}
        for note in notes
    }


class Ratios:
    """Shares and means, gathered one trace at a time. Each is named with why it may be null."""

    def __init__(self, reasons: Mapping[str, str]) -> None:
        self.reasons = reasons
        self.count = 0
        self._place = {name: 2 * index for index, name in enumerate(reasons)}
        self._pools: list[list[float]] = []
        self._first_tasks: dict[Hashable, int] = {}

    def add(self, task: Hashable = None, /, **parts: tuple[float, float]) -> None:
        """One trace's numerator and denominator for each figure. With no task, it stands alone."""
        pool = self._pools[self._pool_of(("alone", self.count) if task is None else task)]
        self.count += 1
        for name, (numerator, denominator) in parts.items():
            pool[self._place[name]] += numerator
            pool[self._place[name] + 1] += denominator

    def _pool_of(self, task: Hashable) -> int:
        if task not in self._first_tasks:
            if len(self._pools) == POOLS:
                return zlib.crc32(repr(task).encode()) % POOLS
            self._first_tasks[task] = len(self._pools)
            self._pools.append([0.0] * (2 * len(self._place)))
        return self._first_tasks[task]

    def result(self) -> Result:
        sums = np.array(self._pools).reshape(-1, 2 * len(self._place))
        result = estimate(sums, self._divide, "")
        result["reasons"] = {name: self.reasons[name] for name in result["reasons"]}
        result["n"] = {name: round(sums[:, at + 1].sum()) for name, at in self._place.items()}
        for name, at in self._place.items():
            if np.count_nonzero(sums[:, at + 1]) < MIN_TRACES:
                result["intervals"][name] = None
        return result

    def _divide(self, totals: Array) -> dict[str, Array]:
        return {name: totals[:, at] / totals[:, at + 1] for name, at in self._place.items()}
