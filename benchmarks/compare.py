"""Seeded samples for the `compare` report on the public traces: `python -m benchmarks.compare`."""

import argparse
from collections import defaultdict
from itertools import combinations

import numpy as np

from analytics.stats.corrected import Counts, Estimate, difference
from benchmarks import public
from judges.panel.votes import UNKNOWN


def measures(data: public.Public) -> dict[str, tuple[np.ndarray, ...]]:
    """Sizes, the judges' hits and the true hits, by task and agent."""
    votes = data.votes

    def grid(values: np.ndarray) -> np.ndarray:
        cells = np.zeros((votes.tasks.max() + 1, data.agents.max() + 1))
        np.add.at(cells, (votes.tasks, data.agents), values)
        return cells

    said, found = (votes.by_trace(x == public.NEGATIVE) for x in (votes.said, votes.truth))
    answered = votes.by_trace(votes.said != UNKNOWN) > 0

    def mean(hits: np.ndarray) -> np.ndarray:
        return (hits * answered).sum(axis=1) / np.maximum(answered.sum(axis=1), 1)

    return {
        "Wrong steps": (grid(votes.lengths), grid(mean(said)), grid(found)),
        "Traces with an error": (grid(np.ones(len(found))), grid(mean(said > 0)), grid(found > 0)),
    }


def trial(
    sizes: np.ndarray, judged: np.ndarray, found: np.ndarray, tasks: int, samples: int
) -> dict[str, np.ndarray]:
    """Sample × figure × (corrected, people alone) × (value, low, high), less the true value."""
    truth, rows = found.sum(axis=0) / sizes.sum(axis=0), defaultdict(list)
    for seed in range(samples):
        sampled = np.random.default_rng(seed).permutation(len(sizes)) < tasks
        counts, groups = Counts(sizes, judged, sampled, found), range(len(truth))
        ways = [[Estimate(counts, g, trust) for g in groups] for trust in (counts.trust, 0)]
        rows["each agent"].append(
            [[np.array([*way[g].rate.values()]) - truth[g] for way in ways] for g in groups]
        )
        rows["differences"].append(
            [
                [np.array([*difference(w[a], w[b]).values()]) - truth[b] + truth[a] for w in ways]
                for a, b in combinations(groups, 2)
            ]
        )
    return {name: np.array(found) for name, found in rows.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--tasks", type=int, default=30)
    options = parser.parse_args()
    print("| Figure | Covered | In the worst case | Squared error | Width |\n|" + " --- |" * 5)
    for measure, grids in measures(public.load()).items():
        for name, off in trial(*grids, options.tasks, options.samples).items():
            value, low, high = np.moveaxis(off, 3, 0)
            covered = ((low <= 0) & (high >= 0))[:, :, 0].mean(axis=0)
            error, width = ((x.mean(axis=(0, 1))) for x in (value**2, high - low))
            figures = (covered.mean(), covered.min(), error[0] / error[1], width[0] / width[1])
            print(f"| {measure}, {name} | {' | '.join(f'{x:.1%}' for x in figures)} |")


if __name__ == "__main__":
    main()
