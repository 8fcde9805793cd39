"""Seeded runs of a target on the public traces: `python -m benchmarks.target --help`.

It runs the platform's own statistics, with the published labels standing in for people.
"""

import argparse
import sys
from dataclasses import replace

import numpy as np

from benchmarks import public
from judges.panel.votes import Votes
from judges.target.stats.doubt import FOLDS
from tests.judges.simulated_target import run_target


def repeated(votes: Votes, copies: int) -> Votes:
    """Each copy has tasks of its own, so that a trace is no peer of its copies."""
    tasks = votes.tasks + (votes.tasks.max() + 1) * np.arange(copies)[:, None]
    said, truth, lengths, signals = (
        np.concatenate([part] * copies)
        for part in (votes.said, votes.truth, votes.lengths, votes.signals)
    )
    return Votes(said, truth, lengths, tasks.ravel(), votes.kinds, signals)


def as_first_error(votes: Votes) -> Votes:
    def lasting(labels: np.ndarray) -> np.ndarray:
        parts = np.split(labels == public.NEGATIVE, votes.starts[1:])
        return np.concatenate([np.maximum.accumulate(part) for part in parts]).astype(int)

    return replace(votes, said=lasting(votes.said), truth=lasting(votes.truth), kinds=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--accuracy", type=float, default=0.9)
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--judges", type=int, default=3, choices=(1, 2, 3))
    parser.add_argument("--first-error", action="store_true")
    options = parser.parse_args()
    once = public.load(public.JUDGES[: options.judges]).votes
    once = as_first_error(once) if options.first_error else once
    votes, ends = repeated(once, options.copies), []
    for seed in range(options.first_seed, options.first_seed + options.runs):
        rng = np.random.default_rng(seed)
        # All copies of a task share a fold: no fit sees a copy of a trace that it predicts.
        folds = np.tile(rng.permutation(once.tasks.max() + 1)[once.tasks] % FOLDS, options.copies)
        ends.append(run_target(votes, options.accuracy, rng, folds, options.first_error))
        print(f"Seed {seed}: {ends[-1]}", file=sys.stderr)
    effort, right = np.array([(end.effort, end.accuracy) for end in ends]).T
    print(vars(options))
    print(f"People label {effort.mean():.1%} of the steps on average", end=" ")
    print("({:.1%} to {:.1%} in nine runs of ten)".format(*np.quantile(effort, [0.05, 0.95])))
    print(f"Steps right: {right.mean():.1%} on average, {right.min():.1%} at least")
    print(f"Runs below the target: {(right < options.accuracy).sum()} of {len(ends)}")
    print(f"Rounds: {np.mean([end.rounds for end in ends]):.0f}")


if __name__ == "__main__":
    main()
