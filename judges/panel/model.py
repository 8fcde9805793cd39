"""A multinomial logistic model with a ridge penalty, which cross-validation by task chooses."""

import numpy as np

from analytics.stats.bootstrap import Array
from judges.panel.votes import UNKNOWN, Votes

FOLDS = 10
PENALTIES = (256, 128, 64, 32, 16, 8, 4, 2, 1)
MAX_TRAINING_STEPS = 20_000
CROWD_WEIGHT = 0.3
CHUNK = 20_000  # steps whose features are in memory at once
_MAX_ITERATIONS, _TOLERANCE = 300, 1e-6


def _probabilities(weights: Array, evidence: Array, context: Array) -> Array:
    steps, kinds, shared = evidence.shape
    weights = weights.astype(np.float32)
    logits = (evidence.reshape(-1, shared) @ weights[:shared]).reshape(steps, kinds)
    logits = (logits + context @ weights[shared:].reshape(-1, kinds)).astype(float)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _loss(chances: Array, truth: Array) -> float:
    return float(-np.log(chances[np.arange(len(truth)), truth] + 1e-12).sum())


def _fit(
    evidence: Array,
    context: Array,
    truth: Array,
    penalty: float,
    start: Array,
    centre: Array | float = 0,
    tolerance: float = _TOLERANCE,
) -> Array:
    """The penalty pulls the weights towards `centre`."""
    # Only the worker fits a panel, so web processes do without SciPy's memory.
    from scipy.optimize import minimize

    def objective(weights: Array) -> tuple[float, Array]:
        chances = _probabilities(weights, evidence, context)
        away = weights - centre
        value = _loss(chances, truth) + penalty / 2 * float(away @ away)
        chances[np.arange(len(truth)), truth] -= 1
        misses = chances.astype(np.float32)
        shared = misses.ravel() @ evidence.reshape(misses.size, -1)
        return value, np.concatenate([shared, (context.T @ misses).ravel()]) + penalty * away

    options = {"maxiter": _MAX_ITERATIONS, "ftol": tolerance}
    return np.asarray(minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x)


def predict(votes: Votes) -> Array:
    """Each label's chance at each step. A labeled step is never predicted from its own task.

    The steps whose truth is known must span two tasks or more.
    """
    known, folds = _training_steps(votes)
    evidence, context = votes.features(known)
    truth = votes.truth[known]
    penalty, held_out, start = _cross_validate(evidence, context, truth, folds)
    weights = _fit(evidence, context, truth, penalty, start)
    chunks = np.array_split(np.arange(len(votes.truth)), -(-len(votes.truth) // CHUNK))
    chances = np.concatenate([_probabilities(weights, *votes.features(part)) for part in chunks])
    chances[known] = held_out
    return chances


def predict_by_fold(votes: Votes, folds: Array, penalty: float, most_steps: int) -> Array:
    """Each label's chance at each step, from a fit that saw no trace of the step's own fold.

    `folds` go by trace. The fit learns from random labeled traces with about `most_steps` steps.
    """
    known = votes.truth != UNKNOWN
    lots = np.random.default_rng(0).random(len(votes.lengths))
    taught = np.flatnonzero(known & (lots * known.sum() < most_steps)[votes.trace_of])
    evidence, context = votes.features(taught if len(taught) else np.arange(1))
    truth, fold_of = votes.truth[taught], folds[votes.trace_of]
    chances = np.empty((len(known), votes.kinds))
    # Until labels say otherwise, go with most of the judges.
    crowd = np.zeros(evidence.shape[2] + context.shape[1] * votes.kinds)
    crowd[votes.said.shape[1]] = CROWD_WEIGHT
    for fold in np.unique(folds):
        rest, own = fold_of[taught] != fold, np.flatnonzero(fold_of == fold)
        weights = crowd
        if rest.any():
            weights = _fit(evidence[rest], context[rest], truth[rest], penalty, crowd, crowd, 1e-4)
        for part in np.array_split(own, -(-len(own) // CHUNK)):
            chances[part] = _probabilities(weights, *votes.features(part))
    return chances


def _training_steps(votes: Votes) -> tuple[Array, Array]:
    """The labeled steps, or those of enough random tasks, and a fold for each."""
    known = np.flatnonzero(votes.truth != UNKNOWN)
    _, task, sizes = np.unique(
        votes.tasks[votes.trace_of[known]], return_inverse=True, return_counts=True
    )
    order = np.random.default_rng(0).permutation(len(sizes))
    taken = max(FOLDS, int(np.searchsorted(sizes[order].cumsum(), MAX_TRAINING_STEPS, "right")))
    rank = order.argsort()[task]
    return known[rank < taken], rank[rank < taken] % FOLDS


def _cross_validate(
    evidence: Array, context: Array, truth: Array, folds: Array
) -> tuple[float, Array, Array]:
    """Weaken the penalty while that helps. Gives it, its held-out chances and its mean weights."""
    size = evidence.shape[2] + context.shape[1] * evidence.shape[1]
    fitted = np.zeros((folds.max() + 1, size))
    least = np.inf
    for penalty in PENALTIES:
        chances = np.empty(evidence.shape[:2])
        for fold, start in enumerate(fitted):
            out, rest = folds == fold, folds != fold
            fitted[fold] = _fit(evidence[rest], context[rest], truth[rest], penalty, start)
            chances[out] = _probabilities(fitted[fold], evidence[out], context[out])
        if (loss := _loss(chances, truth)) >= least:
            break
        least, best = loss, (penalty, chances, fitted.mean(axis=0))
    return best
