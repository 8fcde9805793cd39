"""Reward models' scores against the final labels, beside a baseline that reads no text."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from analytics.stats.baseline import baseline_scores, step_features
from analytics.stats.best_of_n import NO_OUTCOME
from analytics.stats.bootstrap import Array, Ratios, Result, merged
from analytics.stats.cases import MAX_GROUPS
from analytics.stats.scores import Steps, chances, first_error_f1, threshold_range

LENGTHS = {5: "1–5", 10: "6–10", 20: "11–20", 50: "21–50", 200: "51–200"}
LONGEST = "201+"
MISSES = 15
# How a trace's score follows from the probabilities of its steps. Logarithms do not underflow.
REDUCERS: dict[str, Callable[[Array], float]] = {
    "min": np.min,
    "product": lambda good: float(np.log(np.maximum(good, 1e-300)).sum()),
    "last": lambda good: float(good[-1]),
    "mean": np.mean,
}


@dataclass(slots=True)
class ScoredTrace:
    """The arrays go by step, with NaN where there is no label or no score."""

    key: int
    task: int
    agent: str
    polarities: Array
    calls: Array
    scores: Mapping[
        str, Array
    ]  # by reward model; empty for a trace that only the baseline learns from
    outcome: str = ""
    categories: Mapping[int, str] = field(default_factory=dict)  # by step


class Comparison:
    """Every model is measured on the same steps: those that all of them have scored."""

    def __init__(self, traces: Sequence[ScoredTrace], logits: Mapping[str, bool]) -> None:
        """`logits` says, for each model's name, whether its scores are no probabilities."""
        self.traces, self.logits = traces, logits
        self.lengths = np.array([len(trace.polarities) for trace in traces], dtype=int)
        self.starts = self.lengths.cumsum() - self.lengths
        self.trace_of = np.repeat(np.arange(len(traces)), self.lengths)
        self.tested = [number for number, trace in enumerate(traces) if trace.scores]
        self.polarities = self._by_step(lambda trace: trace.polarities)
        self.tasks = np.array([trace.task for trace in traces], dtype=np.int64)[self.trace_of]
        self.scores = {name: self._scores_of(name) for name in logits}
        self.scored = np.isfinite(list(self.scores.values())).all(axis=0)
        self.counted = self.scored & np.isfinite(self.polarities)

    def _by_step(self, of: Callable[[ScoredTrace], Array]) -> Array:
        return np.concatenate([np.empty(0), *map(of, self.traces)])

    def _scores_of(self, name: str) -> Array:
        return self._by_step(lambda t: t.scores.get(name, np.full(len(t.polarities), np.nan)))

    def _steps(self, scores: Array) -> Steps:
        return Steps(scores, self.polarities >= 0, self.tasks).where(self.counted)

    @cached_property
    def baseline(self) -> Array:
        features = np.concatenate(
            [np.empty((0, 3)), *(step_features(t.calls) for t in self.traces)]
        )
        good = np.where(np.isfinite(self.polarities), self.polarities >= 0, np.nan)
        wanted = np.isin(self.trace_of, self.tested)
        return np.where(self.scored, baseline_scores(features, good, self.tasks, wanted), np.nan)

    def result(self) -> Result:
        """The first model's figures stand at the top, and every model's under `checkpoints`."""
        plain = self._steps(self.baseline)
        baseline, checkpoints = self._figures(self.baseline, plain, False), {}
        for name, scores in self.scores.items():
            scores = np.where(self.scored, scores, np.nan)
            steps = self._steps(scores)
            found = merged(self._figures(scores, steps, self.logits[name]), steps.gain_over(plain))
            checkpoints[name] = found | {
                "logits": self.logits[name],
                "misses": self._misses(scores),
            }
        first, labeled = next(iter(checkpoints)), np.isfinite(self.polarities)
        of_baseline = {
            part: {"baseline_auroc": baseline[part]["auroc"]}
            for part in ("n", "intervals", "reasons")
            if "auroc" in baseline[part]
        }
        return merged(checkpoints[first], of_baseline) | {
            "source": first,
            "n_steps": int(self.counted.sum()),
            "n_wrong_steps": int((self.polarities[self.counted] < 0).sum()),
            "n_traces": len(np.unique(self.trace_of[self.counted])),
            "n_tasks": len(np.unique(self.tasks[self.counted])),
            "unscored_steps": int(
                (labeled & ~self.scored)[np.isin(self.trace_of, self.tested)].sum()
            ),
            "baseline_auroc": baseline["auroc"],
            "baseline": baseline,
            "checkpoints": checkpoints,
        }

    def _figures(self, scores: Array, steps: Steps, logits: bool) -> Result:
        own = [
            (self.traces[n], scores[self.starts[n] : self.starts[n] + self.lengths[n]])
            for n in self.tested
        ]
        own = [(trace, values) for trace, values in own if np.isfinite(values).any()]
        rated = [(trace, values) for trace, values in own if np.isfinite(trace.polarities).any()]
        ranges = [threshold_range(values, _first_error(trace)) for trace, values in rated]
        first_error = first_error_f1(np.array(ranges), np.array([trace.task for trace, _ in rated]))
        groups = {
            by: {name: steps.where(chosen).ranking() for name, chosen in parts.items()}
            for by, parts in self._groups.items()
        }
        figures = merged(steps.ranking(), steps.calibration(logits), first_error)
        return figures | {"best_of_n": _best_of_n(own, logits), "groups": groups}

    @cached_property
    def _groups(self) -> dict[str, dict[str, Array]]:
        """For each way to group, which of the counted steps are in each group."""
        trace_of, good = self.trace_of[self.counted], self.polarities[self.counted] >= 0
        agents = np.array([trace.agent for trace in self.traces], dtype=object)[trace_of]
        sizes = np.searchsorted(list(LENGTHS), self.lengths)[trace_of]
        categories = np.full(len(self.trace_of), "", dtype=object)
        for start, trace in zip(self.starts, self.traces, strict=True):
            for step, category in trace.categories.items():
                categories[start + step] = category
        categories = np.where(good, "", categories[self.counted])
        names = [*LENGTHS.values(), LONGEST]
        return {
            "agent_model": {name: agents == name for name in _commonest(agents)},
            "length": {names[size]: sizes == size for size in np.unique(sizes)},
            # The wrong steps of one category, against all good steps.
            "category": {k: good | (categories == k) for k in _commonest(categories) if k},
        }

    def _misses(self, scores: Array) -> Result:
        """The wrong steps with the highest scores, and the good ones with the lowest."""

        def worst(side: Array, sign: int) -> list[Result]:
            steps = np.flatnonzero(self.counted & side)
            return [
                {
                    "pk": self.traces[self.trace_of[step]].key,
                    "step": int(step - self.starts[self.trace_of[step]]),
                    "score": float(scores[step]),
                }
                for step in steps[np.argsort(sign * scores[steps], kind="stable")[:MISSES]]
            ]

        return {
            "wrong_steps": worst(self.polarities < 0, -1),
            "good_steps": worst(self.polarities >= 0, 1),
        }


def _commonest(names: Array) -> list[str]:
    values, counts = np.unique(names, return_counts=True)
    return list(values[np.argsort(-counts, kind="stable")[:MAX_GROUPS]])


def _first_error(trace: ScoredTrace) -> int | None:
    return int(wrong[0]) if len(wrong := np.flatnonzero(trace.polarities < 0)) else None


def _best_of_n(scored: Sequence[tuple[ScoredTrace, Array]], logits: bool) -> Result:
    """How often the attempt with the best score is a success. Tied attempts share the credit."""
    tasks = defaultdict(list)
    for trace, scores in scored:
        if trace.outcome:
            good, success = chances(scores[np.isfinite(scores)], logits), trace.outcome == "success"
            tasks[trace.task].append([0, *(reduce(good) for reduce in REDUCERS.values()), success])
    ways = ("random", *REDUCERS, "oracle")
    ratios = Ratios(dict.fromkeys(ways, NO_OUTCOME))
    for attempts in map(np.array, tasks.values()):
        picks = attempts == attempts.max(axis=0)
        credits = attempts[:, -1] @ picks / picks.sum(axis=0)
        ratios.add(**{way: (credit, 1) for way, credit in zip(ways, credits, strict=True)})
    alone = sum(len(attempts) == 1 for attempts in tasks.values())
    return ratios.result() | {"n_tasks": len(tasks), "single_trace_tasks": alone}
