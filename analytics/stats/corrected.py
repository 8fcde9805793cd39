"""Judges' rates, corrected by a random sample of tasks. docs/accuracy.md has the method."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytics.stats.bootstrap import Array
from annotations.samples.rates import Rate, binomial_interval

CONFIDENCE = 0.95
MIN_TASKS = 5
MOST_TRUST = 1.5
# An interval allows for one more task going the other way: a usual one, or this share of a long.
UNSEEN = 0.3


@dataclass
class Counts:
    """Task × group. A rate is a sum of hits over a sum of `sizes`, such as steps or traces."""

    sizes: Array
    judged: Array  # the hits by the judges, in every task
    sampled: Array  # by task
    found: Array  # the hits by people; only those of sampled tasks are read

    def of(self, tasks: Array, groups: list[int]) -> "Counts":
        cells = np.ix_(tasks, np.array(groups))
        return Counts(self.sizes[cells], self.judged[cells], self.sampled[tasks], self.found[cells])

    def off_rate(self, hits: Array) -> Array:
        """For each sampled task, how far its hits are from its group's rate in the sample."""
        hits, sizes = hits[self.sampled], self.sizes[self.sampled]
        return hits - sizes * hits.sum(axis=0) / np.maximum(sizes.sum(axis=0), 1)

    @property
    def trust(self) -> float:
        """How much of what the judges see is borne out. All groups share it, to keep it steady."""
        judged, found = self.off_rate(self.judged), self.off_rate(self.found)
        spread = (judged**2).sum()
        return (
            float(np.clip((judged * found).sum() / spread, 0, MOST_TRUST)) if spread > 1e-9 else 0
        )


@dataclass
class Estimate:
    """One group's rate. With no `trust` it is that of people alone."""

    counts: Counts
    group: int
    trust: float

    @cached_property
    def _sizes(self) -> Array:
        return self.counts.sizes[self.counts.sampled, self.group]

    @cached_property
    def tasks(self) -> int:
        return int(np.count_nonzero(self._sizes))

    @cached_property
    def population(self) -> int:
        return int(np.count_nonzero(self.counts.sizes[:, self.group]))

    @cached_property
    def value(self) -> float:
        counts, group, size = self.counts, self.group, self._sizes.sum()
        everywhere = counts.judged[:, group].sum() / counts.sizes[:, group].sum()
        missed = everywhere - counts.judged[counts.sampled, group].sum() / size
        found = counts.found[counts.sampled, group].sum() / size
        return float(np.clip(found + self.trust * missed, 0, 1))

    @cached_property
    def surprises(self) -> Array:
        """By sampled task, what the judges do not explain. The last entry is the unseen task."""
        own, sizes = self.counts.of(np.arange(len(self.counts.sizes)), [self.group]), self._sizes
        left = own.off_rate(own.found - self.trust * own.judged)[:, 0]
        # Long tasks bring the large surprises, and we know whether the sample has missed them.
        every = own.sizes[own.sizes > 0]
        left *= np.sqrt(np.clip((every**2).mean() * self.tasks / (sizes @ sizes), 1, 2))
        unseen = max(UNSEEN * np.quantile(every, 1 - 0.3 / self.tasks), every.mean())
        unseen *= max(self.value, 1 - self.value)
        return np.append(left, unseen) / sizes.sum()

    @cached_property
    def rate(self) -> Rate | None:
        """None if too few of the group's tasks are in the sample."""
        from scipy.special import ndtri, stdtrit

        tasks, tail = self.tasks, (1 + CONFIDENCE) / 2
        if tasks == self.population > 0:
            return {"value": self.value, "low": self.value, "high": self.value}
        if tasks < MIN_TASKS:
            return None
        value, sizes = self.value, self._sizes
        variance = self.surprises @ self.surprises * tasks / (tasks - 1)
        # With hardly a hit, the sample cannot show how hits cluster: a task then counts once.
        size = max(value * (1 - value) / variance, sizes.sum() ** 2 / (sizes @ sizes))
        size *= (ndtri(tail) / stdtrit(tasks - 1, tail)) ** 2 / (1 - tasks / self.population)
        return binomial_interval(value, size, CONFIDENCE)


def difference(base: Estimate, other: Estimate) -> Rate | None:
    """`other` minus `base`, on the same tasks: Zou and Donner's way to join two intervals."""
    if not (base.rate and other.rate):
        return None
    ours, theirs = other.surprises, base.surprises
    alike = ours[:-1] @ theirs[:-1] / np.sqrt((ours @ ours) * (theirs @ theirs))

    def joined(one: float, two: float) -> float:
        return float(np.sqrt(max(one**2 + two**2 - 2 * alike * one * two, 0)))

    value = other.value - base.value
    below = joined(other.value - other.rate["low"], base.rate["high"] - base.value)
    above = joined(other.rate["high"] - other.value, base.value - base.rate["low"])
    return {"value": value, "low": value - below, "high": value + above}


def tasks_to_settle(found: Rate, tasks: int, population: int) -> int:
    """How many more tasks would take the interval off zero, if the difference stays as it is."""
    if found["low"] > 0 or found["high"] < 0 or tasks >= population:
        return 0
    value = found["value"]
    reach = value - found["low"] if value > 0 else found["high"] - value
    needed = 1 / ((1 / tasks - 1 / population) * (value / reach) ** 2 + 1 / population)
    return int(np.clip(np.ceil(needed - 1e-9) - tasks, 1, population - tasks))
