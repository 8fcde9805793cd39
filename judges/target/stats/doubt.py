"""The panel of a target, and how many wrong steps to expect of it. No bound depends on this."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytics.stats.bootstrap import Array
from judges.panel.model import predict_by_fold
from judges.panel.votes import UNKNOWN, Votes

FOLDS = 5
PENALTY, TRAINING_STEPS = 40.0, 6000
PRIOR_LINE, PRIOR_WEIGHT = (0.05, 0.4), 3.0  # two shares at which the panel starts out as right
PRIOR_TRACES = 4.0  # a task's correction starts from this many traces that were as expected


@dataclass
class VotesWithPeers(Votes):
    """Adds how the judges fared on a trace's peers: the labeled traces of the same task."""

    @cached_property
    def _missed_by_peers(self) -> Array:
        """Step × label × 3: over peers' steps: all, at this place, and with these votes."""
        known, trace = self.truth != UNKNOWN, self.trace_of
        shares = self._shares[0]
        missed = ((self.truth[:, None] == np.arange(self.kinds)) - shares) * known[:, None]
        place = np.arange(len(trace)) - self.starts[trace]
        task = np.unique(self.tasks, return_inverse=True)[1][trace]
        found = []
        for alike, prior in ((0 * place, 6), (np.minimum(place, 31), 1), (shares.argmax(1), 3)):
            width = alike.max() + 1
            of_task, of_trace = task * width + alike, trace * width + alike
            sums = [
                np.bincount(of_task, column)[of_task] - np.bincount(of_trace, column)[of_trace]
                for column in (known, *missed.T)
            ]
            found.append(np.column_stack(sums[1:]) / (sums[0] + prior)[:, None])
        return np.stack(found, axis=2).astype(np.float32)

    def features(self, steps: Array) -> tuple[Array, Array]:
        evidence, context = super().features(steps)
        return np.concatenate([evidence, 5 * self._missed_by_peers[steps]], axis=2), context


def folds_of(votes: Votes) -> Array:
    """By task, or by trace where there are too few tasks."""
    task = np.unique(votes.tasks, return_inverse=True)[1]
    return (task if task.max() >= 2 * FOLDS else np.arange(len(task))) % FOLDS


def chances_of(votes: Votes, folds: Array) -> Array:
    """Each label's chance at each step. No fit sees the fold of a trace that it predicts."""
    peers = VotesWithPeers(
        votes.said, votes.truth, votes.lengths, votes.tasks, votes.kinds, votes.signals
    )
    return predict_by_fold(peers, folds, PENALTY, TRAINING_STEPS)


def doubt_of(votes: Votes, chances: Array, labels: Array) -> Array:
    """The share of each trace's `labels` that the panel itself expects to be wrong."""
    return votes.by_trace(1 - chances[np.arange(len(labels)), labels]) / votes.lengths


def corrected(doubt: Array, wrong: Array, steps: Array, tasks: Array, folds: Array) -> Array:
    """The same, after what people found. `wrong` is NaN for traces that they have not labeled."""
    seen, share = ~np.isnan(wrong), np.empty(len(doubt))
    found = wrong[seen] / steps[seen]
    for fold in np.unique(folds):
        own, rest = folds == fold, folds[seen] != fold
        # A line, since people saw mostly doubtful traces: a mere factor would flatter the others.
        weights = np.append(steps[seen][rest] ** 0.25, [PRIOR_WEIGHT] * 2)
        said, truth = np.append(doubt[seen][rest], PRIOR_LINE), np.append(found[rest], PRIOR_LINE)
        slope, base = np.polyfit(said, truth, 1, w=weights)
        share[own] = np.maximum(base + max(slope, 0.2) * doubt[own], doubt[own] / 2)
    task = np.unique(tasks, return_inverse=True)[1]
    surprises = np.bincount(task[seen], found - share[seen], task.max() + 1)
    peers = np.bincount(task[seen], minlength=task.max() + 1)
    share = np.maximum(share + (surprises / (peers + PRIOR_TRACES))[task], share / 2)
    return np.clip(share, 0.002, 0.9)
