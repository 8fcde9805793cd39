"""How well a number per step tells good steps from wrong ones. Intervals resample tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytics.stats.bootstrap import MIN_TRACES as MIN_TASKS
from analytics.stats.bootstrap import Array, Result, estimate, interval, merged, pools_of, resamples

FOLDS = 5
BINS = 10  # of the calibration plot
RANKS = 1024  # intervals treat scores as tied within so many quantiles; the figures do not
THRESHOLDS = 200
ONE_SIDED = "It needs both good and wrong steps."


def as_array(values: Sequence[float | None]) -> Array:
    """NaN stands for None."""
    return np.array(values, dtype=float)


def chances(scores: Array, logits: bool) -> Array:
    """The probability that each step is good."""
    return (1 + np.tanh(scores / 2)) / 2 if logits else scores


def folds_of(tasks: Array) -> Array:
    """Each task's steps or traces share a fold."""
    task = np.unique(tasks, return_inverse=True)[1]
    return np.random.default_rng(0).permutation(task.max(initial=0) + 1)[task] % FOLDS


def _sums(pools: Array, columns: Array, width: int, weights: Array | None = None) -> Array:
    size = pools.max(initial=-1) + 1
    return np.bincount(pools * width + columns, weights, size * width).reshape(size, width)


def _ranking(good: Array, wrong: Array) -> dict[str, Array]:
    """The arguments count steps by score, from the lowest, in a row per sample."""
    goods, wrongs = good.sum(axis=1), wrong.sum(axis=1)
    pairs = np.where(goods * wrongs > 0, goods * wrongs, np.nan)

    def precision(found: Array, others: Array) -> Array:
        so_far = np.maximum(found.cumsum(axis=1) + others.cumsum(axis=1), 1)
        return (found * found.cumsum(axis=1) / so_far).sum(axis=1)

    return {
        "auroc": (good * (wrong.cumsum(axis=1) - wrong / 2)).sum(axis=1) / pairs,
        "average_precision": precision(good[:, ::-1], wrong[:, ::-1]) * wrongs / pairs,
        "error_average_precision": precision(wrong, good) * goods / pairs,
    }


@dataclass
class Steps:
    """Labeled steps with one model's scores. Each array goes by step."""

    scores: Array
    good: Array
    tasks: Array

    def where(self, chosen: Array) -> "Steps":
        return Steps(self.scores[chosen], self.good[chosen], self.tasks[chosen])

    @cached_property
    def pools(self) -> Array:
        return pools_of(self.tasks)

    @cached_property
    def _exact(self) -> dict[str, float]:
        values, ranks = np.unique(self.scores, return_inverse=True)
        counts = (np.bincount(ranks, side, len(values))[None] for side in (self.good, ~self.good))
        return {name: float(value[0]) for name, value in _ranking(*counts).items()}

    @cached_property
    def _spread(self) -> dict[str, Array]:
        if self.pools.max(initial=-1) + 1 < MIN_TASKS:
            return {}
        values = np.unique(self.scores)
        if len(values) > RANKS:
            values = np.unique(np.quantile(self.scores, np.arange(1, RANKS + 1) / RANKS))
        ranks, draws = np.searchsorted(values, self.scores), resamples(self.pools.max() + 1)
        sides = (self.good, ~self.good)
        return _ranking(*(draws @ _sums(self.pools, ranks, len(values), side) for side in sides))

    def ranking(self) -> Result:
        """AUROC, where ties count half, and average precision for good and for wrong steps."""
        return self._figures(self._exact, self._spread)

    def gain_over(self, baseline: "Steps") -> Result:
        """The difference in AUROC on the same steps. Both sides get the same resamples."""
        gain = {"auroc_gain": self._exact["auroc"] - baseline._exact["auroc"]}
        ours, theirs = self._spread.get("auroc"), baseline._spread.get("auroc")
        paired = {} if ours is None or theirs is None else {"auroc_gain": ours - theirs}
        return self._figures(gain, paired)

    def _figures(self, values: Mapping[str, float], spread: Mapping[str, Array]) -> Result:
        known = {name: value for name, value in values.items() if np.isfinite(value)}
        return dict.fromkeys(values) | {
            **{name: round(value, 6) + 0.0 for name, value in known.items()},
            "n": dict.fromkeys(values, len(self.scores)),
            "intervals": {
                name: interval(spread[name]) if name in known and spread else None
                for name in values
            },
            "reasons": {name: ONE_SIDED for name in values if name not in known},
        }

    def calibration(self, logits: bool) -> Result:
        said = chances(self.scores, logits)
        bins = np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], said)
        parts = (None, said, self.good, (said - self.good) ** 2)
        sums = np.hstack([_sums(self.pools, bins, BINS, part) for part in parts]).astype(float)

        def statistic(totals: Array) -> dict[str, Array]:
            steps, expected, good, squares = np.split(totals, 4, axis=1)
            figures = {f"bin_{at}": good[:, at] / steps[:, at] for at in range(BINS)}
            return figures | {
                "brier": squares.sum(axis=1) / steps.sum(axis=1),
                "calibration_error": np.abs(expected - good).sum(axis=1) / steps.sum(axis=1),
            }

        found = estimate(sums, statistic, "No step has both a score and a final label.")
        steps, expected = np.split(sums.sum(axis=0), 4)[:2]
        plot = [
            {
                "low": at / BINS,
                "high": (at + 1) / BINS,
                "n": int(steps[at]),
                "mean_score": round(expected[at] / steps[at], 6) if steps[at] else None,
                "share_good": found.pop(f"bin_{at}"),
                "interval": found["intervals"].pop(f"bin_{at}"),
            }
            for at in range(BINS)
        ]
        found["reasons"] = {name: why for name, why in found["reasons"].items() if name in found}
        return found | {"calibration": plot, "n": dict.fromkeys(found["intervals"], len(said))}


def threshold_range(scores: Array, first_error: int | None) -> tuple[float, float]:
    """The thresholds that are right for one trace: above the first number, up to the second.

    The model's first error is its first step with a score below the threshold.
    """
    scores = np.nan_to_num(scores, nan=np.inf)
    if first_error is None:
        return -np.inf, float(scores.min(initial=np.inf))
    return float(scores[first_error]), float(scores[:first_error].min(initial=np.inf))


def _f1(totals: Array) -> dict[str, Array]:
    faulty, clean = totals[:, 0] / totals[:, 1], totals[:, 2] / totals[:, 3]
    both = 2 * faulty * clean / np.maximum(faulty + clean, 1e-12)
    return {"first_error_f1": both, "faulty_accuracy": faulty, "clean_accuracy": clean}


def first_error_f1(ranges: Array, tasks: Array) -> Result:
    """`ranges` has a `threshold_range` per trace. No trace helps to choose its own threshold."""
    low, high = ranges.reshape(-1, 2).T
    faulty, folds = low > -np.inf, folds_of(tasks)
    ends = np.unique(ranges[np.isfinite(ranges)])
    candidates = (ends[1:] + ends[:-1]) / 2 if len(ends) > 1 else np.array([0.5])
    candidates = candidates[:: -(-len(candidates) // THRESHOLDS)]

    def parts(threshold: Array | float) -> Array:
        right = (low < threshold) & (threshold <= high)
        return np.column_stack([right & faulty, faulty, right & ~faulty, ~faulty]).astype(float)

    by_fold = np.array([np.eye(FOLDS)[folds].T @ parts(one) for one in candidates])

    def best(totals: Array) -> float:
        with np.errstate(invalid="ignore"):
            merit = np.nan_to_num(_f1(totals)["first_error_f1"])
        tied = np.flatnonzero(merit == merit.max())
        return float(candidates[tied[len(tied) // 2]])

    everything = by_fold.sum(axis=1)
    chosen = np.array([best(everything - by_fold[:, fold]) for fold in range(FOLDS)])
    pools = pools_of(tasks)
    sums = np.zeros((pools.max(initial=-1) + 1, 4))
    if len(sums) > 1:
        np.add.at(sums, pools, parts(chosen[folds]))
    why = "It needs traces with and without an error, from at least two tasks."
    sizes = {"first_error_f1": len(low), "faulty_accuracy": int(faulty.sum())}
    found = merged(
        estimate(sums, _f1, why), {"n": sizes | {"clean_accuracy": int((~faulty).sum())}}
    )
    threshold = None if found["first_error_f1"] is None else round(best(everything), 6)
    return found | {"threshold": threshold}
