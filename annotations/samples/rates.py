"""A rate that was measured on a sample, with its confidence interval. It needs no Django."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np


class Rate(TypedDict):
    value: float
    low: float
    high: float


def error_rate(
    wrong: Sequence[int], steps: Sequence[int], population: int, confidence: float = 0.95
) -> Rate | None:
    """Wrong steps over all steps, from one pair of counts for each drawn unit. None with no steps.

    Errors come in clusters, so the steps count as fewer independent ones: Korn and Graubard's
    interval. While there are few errors, each unit counts as little more than one observation.
    """
    errors, sizes = np.asarray(wrong, float), np.asarray(steps, float)
    if not sizes.sum():
        return None
    units, value = len(sizes), float(errors.sum() / sizes.sum())
    if units >= population:
        return {"value": value, "low": value, "high": value}
    # Besides the units that were seen, allow for one in which every step goes the other way.
    unseen = (sizes @ sizes / sizes.sum() * max(value, 1 - value)) ** 2
    variance = (((errors - value * sizes) ** 2).sum() + unseen) / sizes.sum() ** 2
    size = max(value * (1 - value) / variance, sizes.sum() ** 2 / (sizes @ sizes))
    size = min(size, sizes.sum()) / (1 - units / population)
    return binomial_interval(value, size, confidence)


def binomial_interval(value: float, size: float, confidence: float) -> Rate:
    """Clopper and Pearson's, for a rate that is as sure as one of `size` independent trials."""
    from scipy.special import betaincinv

    found, tail = value * size, (1 - confidence) / 2
    return {
        "value": value,
        "low": float(betaincinv(found, size - found + 1, tail)) if value > 0 else 0.0,
        "high": float(betaincinv(found + 1, size - found, 1 - tail)) if value < 1 else 1.0,
    }
