"""How far several sources agree: overall, by pair, by label and over time."""

from array import array
from collections.abc import Hashable, Iterable, Iterator, Sequence
from datetime import date, timedelta

import numpy as np

from analytics.stats.bootstrap import Array, Result, merged
from analytics.stats.careless import caution_for
from analytics.stats.cases import Evidence, Marks, RatedTrace
from analytics.stats.coefficients import (
    FirstErrorAgreement,
    Units,
    coefficients,
    cohen,
    label_agreement,
    label_pairs,
)

MOST_DISPUTED = 25
MAX_PERIODS = 31
NOTHING_SHARED = "These two share no labeled step."
# Among more sources than this, pairs that share nothing are only counted.
ALL_PAIRS_UP_TO = 10


class Ratings:
    """Step labels in columns, which hold a million of them in a few megabytes."""

    def __init__(self, sources: Sequence[str]) -> None:
        self.sources = {name: code for code, name in enumerate(sources)}
        self.kinds: dict[tuple[str, float], int] = {}  # a label may be rescored in a new version
        self.unit, self.source, self.kind = array("i"), array("i"), array("i")
        self.keys, self.steps, self.days = array("q"), array("i"), array("i")
        self.suggested = array("b")
        self.tasks = array("i")
        self._task_numbers: dict[Hashable, int] = {}
        self._units = 0

    def add(self, case: RatedTrace, marks: list[Marks]) -> None:
        for said in marks:
            source = self.sources[said.source]
            for step, (label, score) in enumerate(zip(said.labels, said.scores, strict=True)):
                if label is not None and score is not None:
                    self.unit.append(self._units + step)
                    self.source.append(source)
                    self.kind.append(self.kinds.setdefault((label, score), len(self.kinds)))
        self._units += case.steps
        self.keys.append(case.key)
        task = ("alone", case.key) if case.task is None else case.task
        self.tasks.append(self._task_numbers.setdefault(task, len(self._task_numbers)))
        self.steps.append(case.steps)
        self.days.append(max((said.day.toordinal() for said in marks if said.day), default=0))
        self.suggested.append(any(said.suggested for said in marks))


def agreement(
    cases: Iterable[RatedTrace], sources: Sequence[str], evidence: Evidence | None = None
) -> Result:
    evidence = evidence or Evidence()
    ratings, first_errors, equal = Ratings(sources), FirstErrorAgreement(), 0
    for case in cases:
        marks = [said for said in case.marks if said.rated]
        if len(marks) < 2:
            continue
        ratings.add(case, marks)
        if not first_errors.compare(marks, case.task):
            evidence.add(case.key, "first_error_differs")
        equal += len({(tuple(said.labels), said.outcome) for said in marks}) == 1
    study = Study(ratings, evidence)
    return merged(coefficients(study.units), first_errors.result()) | {
        "sources": list(sources),
        "traces_with_equal_steps_and_outcome": equal,
        **study.by_pair(),
        **study.by_label(),
        **study.over_time(),
        "by_suggestion": study.by_suggestion(),
        "most_disputed": study.most_disputed(),
    }


class Study:
    """The views of one set of ratings. Traces are numbered from 0, and `keys` names them."""

    def __init__(self, ratings: Ratings, evidence: Evidence) -> None:
        self.ratings, self.evidence = ratings, evidence
        self.keys = np.array(ratings.keys, dtype=int)
        self.tasks = np.asarray(ratings.tasks)
        self.unit, kind = np.asarray(ratings.unit), np.asarray(ratings.kind)
        self.trace_of = np.repeat(np.arange(len(self.keys)), np.asarray(ratings.steps))
        best_first = sorted(ratings.kinds, key=lambda pair: (-pair[1], pair[0]))
        self.labels = list(dict.fromkeys(label for label, _ in best_first))
        self.label = np.array([self.labels.index(label) for label, _ in ratings.kinds], int)[kind]
        scores, score = np.unique([score for _, score in ratings.kinds], return_inverse=True)
        by_label = self._count(self.label, len(self.labels))
        steps = Units(
            self.trace_of, by_label, self._count(score[kind], len(scores)), scores, self.tasks
        )
        self.units = steps.where(by_label.sum(axis=1) > 1)
        self.split = (self.units.by_label > 0).sum(axis=1) > 1

    def _count(self, codes: Array, kinds: int) -> Array:
        counts = np.zeros((len(self.trace_of), kinds), np.int16)
        np.add.at(counts, (self.unit, codes), 1)
        return counts

    def _note(self, traces: Array, *figure: str) -> None:
        self.evidence.set(self.keys[np.unique(traces)], *figure)

    def by_pair(self) -> Result:
        names = list(self.ratings.sources)
        pairs, apart = [], 0
        for a, b, units, first, second in self._shared():
            figures: Result
            if len(units):
                traces = self.trace_of[units]
                figures = cohen(self.tasks[traces], first, second)
                figures["confusion"] = self._confusion(first, second)
                self._note(traces[first != second], "pair", names[a], names[b])
            else:
                apart += 1
                if len(names) > ALL_PAIRS_UP_TO:
                    continue
                traces, null = units, dict.fromkeys(("percent_agreement", "cohen_kappa"))
                reasons = dict.fromkeys(null, NOTHING_SHARED)
                figures = null | {"intervals": null, "reasons": reasons, "confusion": {}}
            counts = {"n_traces": len(np.unique(traces)), "n_steps": len(units)}
            pair = {"sources": [names[a], names[b]], **counts, **figures}
            pairs.append(pair | {"caution": caution_for(pair)})
        return {"pairs": pairs, "pairs_sharing_nothing": apart}

    def _shared(self) -> Iterator[tuple[int, int, Array, Array, Array]]:
        source = np.asarray(self.ratings.source)
        rows = [np.flatnonzero(source == code) for code in self.ratings.sources.values()]
        columns = [(self.unit[own], self.label[own]) for own in rows]
        for a, (units, labels) in enumerate(columns):
            given = np.full(len(self.trace_of), -1, np.int16)
            given[units] = labels
            for b, (other_units, other_labels) in enumerate(columns[a + 1 :], a + 1):
                both = given[other_units] >= 0
                yield a, b, other_units[both], given[other_units[both]], other_labels[both]

    def _confusion(self, first: Array, second: Array) -> dict[str, dict[str, int]]:
        size = len(self.labels)
        table = np.bincount(first * size + second, minlength=size**2).reshape(size, size)
        return {
            label: dict(zip(self.labels, row, strict=True))
            for label, row in zip(self.labels, table.tolist(), strict=True)
        }

    def by_label(self) -> Result:
        confusion = {label: dict.fromkeys(self.labels, 0) for label in self.labels}
        confused: list[Result] = []
        for (a, b), traces in label_pairs(self.units).items():
            one, other = self.labels[a], self.labels[b]
            confusion[one][other] = confusion[other][one] = len(traces)
            self._note(traces, "labels", *sorted((one, other)))
            if a != b and len(traces):
                confused.append({"labels": [one, other], "n_steps": len(traces)})
        for code, label in enumerate(self.labels):
            contested = self.split & (self.units.by_label[:, code] > 0)
            self._note(self.units.traces[contested], "label", label)
        return {
            "labels": {
                label: label_agreement(self.units, code) for code, label in enumerate(self.labels)
            },
            "confusion": confusion,
            "confused": sorted(confused, key=lambda row: -row["n_steps"]),
        }

    def over_time(self) -> Result:
        """A trace belongs to the day of its last annotation."""
        days = np.asarray(self.ratings.days)[self.units.traces]
        seen = [date.fromordinal(day) for day in np.unique(days[days > 0]).tolist()]
        for period in ("day", "week", "month"):
            starts: dict[date, list[int]] = {}
            for day in seen:
                starts.setdefault(_start_of(period, day), []).append(day.toordinal())
            if len(starts) <= MAX_PERIODS:
                break
        rows = [
            {"start": str(start)} | self._part(np.isin(days, within), "period", str(start))
            for start, within in starts.items()
        ]
        return {"period": period, "over_time": rows}

    def by_suggestion(self) -> Result:
        shown = np.asarray(self.ratings.suggested)[self.units.traces] > 0
        if not shown.any():
            return {}
        parts = {"shown": shown, "blind": ~shown}
        return {name: self._part(part, "suggestion", name) for name, part in parts.items()}

    def _part(self, chosen: Array, *figure: str) -> Result:
        self._note(self.units.traces[chosen & self.split], *figure)
        return coefficients(self.units.where(chosen))

    def most_disputed(self) -> list[Result]:
        """By the share of steps with differing labels, then by their number."""
        steps = np.bincount(self.units.traces, minlength=len(self.keys))
        split = np.bincount(self.units.traces[self.split], minlength=len(self.keys))
        order = np.lexsort((-split, -split / np.maximum(steps, 1)))[: np.count_nonzero(split)]
        self.evidence.set(self.keys[order], "differs")
        self._note(self.units.traces, "shared")
        return [
            {"pk": int(self.keys[i]), "n_steps": int(steps[i]), "disputed_steps": int(split[i])}
            for i in order[:MOST_DISPUTED]
        ]


def _start_of(period: str, day: date) -> date:
    if period == "week":
        return day - timedelta(days=day.weekday())
    return day.replace(day=1) if period == "month" else day
