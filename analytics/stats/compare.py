"""Groups of traces side by side: by the judges, by people, and by both together."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from analytics.stats.bootstrap import Array, Result
from analytics.stats.cases import Marks, RatedTrace
from analytics.stats.corrected import MIN_TASKS, Counts, Estimate, difference, tasks_to_settle

ALL_PAIRS = 6  # with more groups than this, each is compared with the first only
MOST_CATEGORIES, MOST_WORSE = 30, 20


@dataclass(slots=True)
class Tally:
    """What a comparison keeps of one annotation. None where it says nothing."""

    errors: int | None
    success: bool | None
    categories: Sequence[str]

    @classmethod
    def of(cls, marks: Marks) -> "Tally":
        errors = marks.polarities.count(-1) if marks.rated else None
        return cls(errors, marks.outcome == "success" if marks.outcome else None, marks.categories)


@dataclass(slots=True)
class Rollout:
    key: int
    steps: int
    task: Hashable
    group: str
    final: Tally | None
    judges: list[Tally]

    @classmethod
    def of(cls, case: RatedTrace) -> "Rollout":
        final = Tally.of(case.final) if case.final else None
        if final and final.errors is None:
            # A reference with only an outcome still waits for people. Their own answer is final.
            final = None if case.by_reference else Tally(0, final.success, ())
        return cls(case.key, case.steps, case.task, case.group, final, [*map(Tally.of, case.marks)])


@dataclass
class Measure:
    counts: Counts
    known: Array  # task × group: the sizes that judges spoke of
    said: Array  # their hits in those
    has_people: bool

    def judges_only(self, group: int) -> float | None:
        size = self.known[:, group].sum()
        return float(self.said[:, group].sum() / size) if size else None

    def of(self, tasks: Array, groups: list[int]) -> "Measure":
        cells = np.ix_(tasks, np.array(groups))
        counts = self.counts.of(tasks, groups)
        return Measure(counts, self.known[cells], self.said[cells], self.has_people)

    def figures(self, trust: float, group: int, base: int | None = None) -> Result:
        """The group's rate or, with a `base`, by how much it exceeds that group's."""

        def rate(trust: float) -> Mapping[str, object] | None:
            own = Estimate(self.counts, group, trust)
            if not self.has_people:
                return None
            return own.rate if base is None else difference(Estimate(self.counts, base, trust), own)

        ours, theirs = self.judges_only(group), 0 if base is None else self.judges_only(base)
        judges = None if ours is None or theirs is None else ours - theirs
        return {"estimate": rate(trust), "people_only": rate(0), "judges_only": judges}


class Comparison:
    """`places` are those of the drawn traces in their sample. Groups keep the rollouts' order."""

    def __init__(self, rollouts: Sequence[Rollout], places: Mapping[int, int]) -> None:
        self.rollouts, self.places = rollouts, places
        tasks: dict[Hashable, int] = {}
        groups: dict[str, int] = {}
        self.task = np.array([tasks.setdefault(r.task, len(tasks)) for r in rollouts], int)
        self.group = np.array([groups.setdefault(r.group, len(groups)) for r in rollouts], int)
        self.names, self.shape = list(groups), (len(tasks), len(groups))
        self.keys = np.array([r.key for r in rollouts], int)
        self.waiting = [r.key for r in rollouts if r.key in places and not r.final]
        self.waiting.sort(key=places.__getitem__)
        # Only the start of the draw is random: what is finished first may be easy, or picked.
        end = places[self.waiting[0]] if self.waiting else np.inf
        self.used = np.array([places.get(r.key, np.inf) < end for r in rollouts], bool)
        self.sampled: Any = self.grid(self.used).any(axis=1)
        self.steps = np.array([r.steps for r in rollouts], float)
        self.traces = self.grid(np.ones(len(rollouts)))

    def grid(self, values: Array) -> Array:
        cells = np.zeros(self.shape)
        np.add.at(cells, (self.task, self.group), values)
        return cells

    def _hits(self, count: Callable[[Tally], float | None]) -> tuple[Array, Array]:
        """By rollout: people's, and the mean of the judges who answered. NaN for none."""
        found, judged = [], []
        for rollout in self.rollouts:
            said = [hits for hits in map(count, rollout.judges) if hits is not None]
            judged.append(sum(said) / len(said) if said else None)
            found.append(rollout.final and count(rollout.final))
        return np.array(found, float), np.array(judged, float)

    @cached_property
    def _errors(self) -> tuple[Array, Array]:
        return self._hits(lambda tally: tally.errors)

    def _measure(self, sizes: Array, found: Array, judged: Array) -> Measure:
        known, said = self.grid(sizes * ~np.isnan(judged)), self.grid(np.nan_to_num(judged))
        whole = self.grid(sizes)
        # What no judge saw is taken to be like the rest of its group. People correct that too.
        filled = said + (whole - known) * said.sum(axis=0) / np.maximum(known.sum(axis=0), 1)
        counts = Counts(whole, filled, self.sampled, self.grid(np.nan_to_num(found)))
        return Measure(counts, known, said, not np.isnan(found[self.used]).any())

    def _category(self, name: str, judges_give_it: bool) -> Measure:
        found, judged = self._hits(lambda t: None if t.errors is None else t.categories.count(name))
        if judges_give_it:
            return self._measure(self.steps, found, judged)
        measure = self._measure(self.steps, found, self._errors[1])
        measure.known = np.zeros(self.shape)
        return measure

    def _pairs(self) -> list[tuple[int, int, Array, bool]]:
        """Each with its tasks: those that both groups have, or all if they share too few."""
        every = range(len(self.names))
        pairs = [p for p in combinations(every, 2) if len(every) <= ALL_PAIRS or p[0] == 0]
        found = []
        for base, other in pairs:
            has = self.traces[:, [base, other]] > 0
            is_paired = has.all(axis=1).sum() >= min(MIN_TASKS, has.any(axis=1).sum())
            tasks = np.flatnonzero(has.all(axis=1) if is_paired else has.any(axis=1))
            found.append((base, other, tasks, bool(is_paired)))
        return found

    def result(self) -> Result:
        pairs, ones = self._pairs(), np.ones(len(self.rollouts))
        groups: list[Result] = [
            {
                "traces": int(own.sum()),
                "tasks": int(np.count_nonzero(own)),
                "sampled_tasks": int(np.count_nonzero(own[self.sampled])),
            }
            for own in self.traces.T
        ]
        differences: list[Result] = [
            {"base": self.names[base], "other": self.names[other], "paired": is_paired}
            | {"tasks": len(tasks), "sampled_tasks": int(self.sampled[tasks].sum())}
            for base, other, tasks, is_paired in pairs
        ]
        rows = [*groups, *differences]

        def figures(measure: Measure) -> list[tuple[Result, Result]]:
            trust = measure.counts.trust
            found = [measure.figures(trust, group) for group in range(len(groups))]
            found += [measure.of(tasks, [a, b]).figures(trust, 1, 0) for a, b, tasks, _ in pairs]
            return list(zip(rows, found, strict=True))

        for row, found in figures(self._measure(self.steps, *self._errors)):
            row |= {"error_rate": found.pop("estimate"), **found, "categories": {}}
        some = {
            "traces_with_error": self._hits(lambda t: None if t.errors is None else t.errors > 0),
            "success_rate": self._hits(lambda tally: tally.success),
        }
        for name, hits in some.items():
            for row, found in figures(self._measure(ones, *hits)):
                row[name] = found
        by_judges = Counter(k for r in self.rollouts for one in r.judges for k in one.categories)
        by_people = Counter(k for r in self.rollouts if r.final for k in r.final.categories)
        for name, _count in (by_people + by_judges).most_common(MOST_CATEGORIES):
            for row, found in figures(self._category(name, name in by_judges)):
                row["categories"][name] = found
        for row, (base, other, tasks, is_paired) in zip(differences, pairs, strict=True):
            rate = row["error_rate"]
            more = rate and tasks_to_settle(rate, row["sampled_tasks"], row["tasks"])
            # A sample is drawn from all tasks, and only some of them belong to this pair.
            row["more_tasks"] = more and min(
                -(-more * self.shape[0] // len(tasks)), int((~self.sampled).sum())
            )
            row |= self._worse(base, other, tasks if is_paired else tasks[:0])
        return {"groups": dict(zip(self.names, groups, strict=True)), "differences": differences}

    def _worse(self, base: int, other: int, tasks: Array) -> Result:
        """By people where they labeled every rollout of both groups, else by the judges."""
        cells = np.ix_(tasks, np.array([base, other]))
        people, judges = (
            self.grid(hits)[cells] / self.grid(self.steps)[cells] for hits in self._errors
        )
        by_people: Any = ~np.isnan(people).any(axis=1)
        rates = np.where(by_people[:, None], people, judges)
        rise = rates[:, 1] - rates[:, 0]
        worse = [at for at in np.lexsort((-rise, ~by_people)) if rise[at] > 1e-9]
        in_pair = np.isin(self.group, (base, other))
        return {
            "worse_tasks": len(worse),
            "worse": [
                {
                    "base": float(rates[at, 0]),
                    "other": float(rates[at, 1]),
                    "by": "people" if by_people[at] else "judges",
                    "traces": self.keys[in_pair & (self.task == tasks[at])][:100].tolist(),
                }
                for at in worse[:MOST_WORSE]
            ],
        }
