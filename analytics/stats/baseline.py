"""What can be told of a step without reading it: from its position, and whether it calls a tool."""

import numpy as np

from analytics.stats.bootstrap import Array
from analytics.stats.scores import FOLDS, chances, folds_of

MAX_TRAINING_STEPS = 100_000


def step_features(calls: Array) -> Array:
    """A row for each step of one trace."""
    place = np.arange(len(calls))
    return np.column_stack([np.log1p(place), place / max(len(calls) - 1, 1), calls])


def _fit(features: Array, good: Array) -> Array:
    """Logistic regression with a ridge penalty of 1. The last weight is the intercept."""
    # Only the worker builds reports, so web processes do without SciPy's memory.
    from scipy.optimize import minimize

    every = max(1, -(-len(good) // MAX_TRAINING_STEPS))
    features, good = features[::every], good[::every]
    penalty = np.array([1.0] * (features.shape[1] - 1) + [1e-6])

    def objective(weights: Array) -> tuple[float, Array]:
        logits = features @ weights
        loss = np.logaddexp(0, logits).sum() - logits[good].sum() + penalty @ weights**2 / 2
        return loss, features.T @ (chances(logits, True) - good) + penalty * weights

    return np.asarray(minimize(objective, np.zeros(len(penalty)), jac=True, method="L-BFGS-B").x)


def baseline_scores(features: Array, good: Array, tasks: Array, wanted: Array) -> Array:
    """A probability for each `wanted` step, from a model fitted to the labels of other tasks.

    Steps whose `good` is NaN have no label. Those that are not wanted are only learned from.
    """
    features = np.column_stack([features, np.ones(len(features))])
    folds, scores = np.where(wanted, folds_of(tasks), FOLDS), np.full(len(good), np.nan)
    for fold in range(FOLDS):
        known = (folds != fold) & np.isfinite(good)
        weights = _fit(features[known], good[known] > 0)
        scores[folds == fold] = chances(features[folds == fold] @ weights, True)
    return scores
