"""Agreement coefficients. A unit is a step with two or more labels."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement

import numpy as np

from analytics.stats.bootstrap import (
    MIN_TRACES,
    Array,
    Ratios,
    Result,
    estimate,
    pools_of,
    undefine,
)
from analytics.stats.cases import Marks

NO_OVERLAP = "No step has two or more labels."
NO_SHARED_TRACE = "No trace has two or more answers."
ONE_LABEL = "Only one label was used, so agreement beyond chance cannot be measured."
ONE_SCORE = "All labels that were used have the same score."
UNEVEN = "Fleiss' kappa needs equally many labels on every step. Use alpha."

ON_LABELS = ("percent_agreement", "fleiss_kappa", "alpha_nominal", "gwet_ac1")
ON_SCORES = ("alpha_ordinal", "alpha_interval")
FIRST_ERROR = ("first_error_exact_agreement", "first_error_near_agreement")


@dataclass
class Units:
    """A row per unit: its trace, and how often it got each label and each score."""

    traces: Array
    by_label: Array
    by_score: Array
    scores: Array  # ascending
    tasks: Array | None = None  # by trace; without it, each trace is a task

    @property
    def pools(self) -> Array:
        return pools_of(self.traces if self.tasks is None else self.tasks[self.traces])

    def where(self, chosen: Array) -> "Units":
        return Units(
            self.traces[chosen],
            self.by_label[chosen],
            self.by_score[chosen],
            self.scores,
            self.tasks,
        )


def coefficients(units: Units) -> Result:
    size = len(units.traces)
    result: Result = {"intervals": {}, "reasons": {}}
    if size:
        pools = units.pools
        by_label = units.by_label[:, units.by_label.any(axis=0)]
        result = _on_labels(pools, by_label)
        graded = _on_scores(pools, units, ONE_LABEL if by_label.shape[1] == 1 else ONE_SCORE)
        result |= graded | {key: result[key] | graded[key] for key in ("intervals", "reasons")}
        if result["fleiss_kappa"] is not None and np.ptp(by_label.sum(axis=1)):
            undefine(result, "fleiss_kappa", UNEVEN)
    else:
        for name in ON_LABELS + ON_SCORES:
            undefine(result, name, NO_OVERLAP)
    counts = {"n_traces": len(np.unique(units.traces)), "n_steps": size}
    return counts | result | {"n": dict.fromkeys(ON_LABELS + ON_SCORES, size)}


def _on_labels(pools: Array, counts: Array) -> Result:
    raters, kinds = counts.sum(axis=1, dtype=float), counts.shape[1]
    alike = sum(column * (column - 1.0) for column in counts.T) / (raters - 1)
    sums = [np.bincount(pools), np.bincount(pools, alike / raters), np.bincount(pools, alike)]
    sums += [np.bincount(pools, column) for column in counts.T]
    sums += [np.bincount(pools, column / raters) for column in counts.T]

    def statistic(totals: Array) -> dict[str, Array]:
        steps, agreement, matches = totals[:, :3].T
        used, shares = totals[:, 3 : 3 + kinds], totals[:, 3 + kinds :] / steps[:, None]
        observed, labels = agreement / steps, used.sum(axis=1)
        varied = np.where((used > 0).sum(axis=1) > 1, 1, np.nan)
        chance = (shares**2).sum(axis=1) * varied
        gwet_chance = (1 - chance) / (kinds - 1)
        unlike_pairs = (labels**2 - (used**2).sum(axis=1)) * varied
        return {
            "percent_agreement": observed,
            "fleiss_kappa": (observed - chance) / (1 - chance),
            "alpha_nominal": 1 - (labels - 1) * (labels - matches) / unlike_pairs,
            "gwet_ac1": (observed - gwet_chance) / (1 - gwet_chance),
        }

    return estimate(np.column_stack(sums), statistic, ONE_LABEL)


def _on_scores(pools: Array, units: Units, reason: str) -> Result:
    counts, kinds = units.by_score, len(units.scores)
    others = counts.sum(axis=1) - 1.0
    low, high = np.triu_indices(kinds, 1)
    sums = [np.bincount(pools, column) for column in counts.T]
    sums += [
        np.bincount(pools, counts[:, a] / others * counts[:, b])
        for a, b in zip(low, high, strict=True)
    ]

    def statistic(totals: Array) -> dict[str, Array]:
        used, coincidences = totals[:, :kinds], totals[:, kinds:]

        def alpha(places: Array) -> Array:
            distance = (places[..., low] - places[..., high]) ** 2
            expected = (used[:, low] * used[:, high] * distance).sum(axis=1)
            return 1 - (used.sum(axis=1) - 1) * (coincidences * distance).sum(axis=1) / expected

        # Krippendorff's ordinal distance is the interval distance between mid-ranks.
        midranks = used.cumsum(axis=1) - used / 2
        return {"alpha_ordinal": alpha(midranks), "alpha_interval": alpha(units.scores)}

    return estimate(np.column_stack(sums), statistic, reason)


def label_agreement(units: Units, label: int) -> Result:
    """`agreement`: how often a second labeler gave this label where a first one did."""
    given = units.by_label[:, label].astype(float)
    others = units.by_label.sum(axis=1) - 1
    pools = units.pools
    sums = np.column_stack(
        [np.bincount(pools, given * (given - 1) / others), np.bincount(pools, given)]
    )
    result = estimate(sums, lambda totals: {"agreement": totals[:, 0] / totals[:, 1]}, NO_OVERLAP)
    if np.count_nonzero(sums[:, 1]) < MIN_TRACES:
        result["intervals"]["agreement"] = None
    return result | {"n": {"agreement": int(given.sum())}}


def cohen(traces: Array, first: Array, second: Array) -> Result:
    """Two labelers' label codes on the steps that they share, and each step's trace or task."""
    kinds = int(max(first.max(), second.max())) + 1
    pools = pools_of(traces)
    size = (pools.max() + 1) * kinds
    margins = [
        np.bincount(pools * kinds + s, minlength=size).reshape(-1, kinds) for s in (first, second)
    ]

    def statistic(totals: Array) -> dict[str, Array]:
        one, other = totals[:, 1 : 1 + kinds], totals[:, 1 + kinds :]
        steps = one.sum(axis=1)
        observed, chance = totals[:, 0] / steps, (one * other).sum(axis=1) / steps**2
        return {"percent_agreement": observed, "cohen_kappa": (observed - chance) / (1 - chance)}

    sums = np.column_stack([np.bincount(pools, first == second), *margins])
    return estimate(sums, statistic, ONE_LABEL)


def label_pairs(units: Units) -> dict[tuple[int, int], Array]:
    """For two labels, the trace of each step that got both; for one, of each that got it twice."""
    counts = units.by_label
    return {
        (a, b): units.traces[(counts[:, a] > 0) & (counts[:, b] > (a == b))]
        for a, b in combinations_with_replacement(range(counts.shape[1]), 2)
    }


class FirstErrorAgreement(Ratios):
    def __init__(self) -> None:
        super().__init__(dict.fromkeys(FIRST_ERROR, NO_SHARED_TRACE))

    def compare(self, marks: list[Marks], task: Hashable = None) -> bool:
        """Count one trace's rated annotations. Returns whether they name the same first error."""
        pairs = list(combinations((said.first_error for said in marks), 2))
        exact = sum(a == b for a, b in pairs)
        near = sum(a == b if a is None or b is None else abs(a - b) <= 1 for a, b in pairs)
        self.add(
            task,
            first_error_exact_agreement=(exact / len(pairs), 1),
            first_error_near_agreement=(near / len(pairs), 1),
        )
        return exact == len(pairs)
