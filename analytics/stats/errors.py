"""Where agents go wrong, by each trace's final label."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from itertools import accumulate

from analytics.stats.bootstrap import Ratios, Result, merged
from analytics.stats.cases import Evidence, Marks, RatedTrace
from analytics.stats.coefficients import FirstErrorAgreement

NO_FINAL = "No trace has final step labels yet."
TENTHS = [f"{tenth / 10:.1f}" for tenth in range(10)]


def tenth_of(first_error: int, steps: int) -> str:
    """The start of the tenth of its trace in which a step begins."""
    return TENTHS[10 * first_error // steps]


class ErrorCounts:
    def __init__(self) -> None:
        self.ratios = Ratios(
            {
                "all_correct_pct": NO_FINAL,
                "avg_first_error_step": "No trace has an error.",
                "avg_correct_prefix_length": NO_FINAL,
                "share_positive": NO_FINAL,
                "success_rate": "No trace has a final outcome.",
                "mean_length": NO_FINAL,
            }
        )
        self.positions: Counter[int] = Counter()
        self.tenths = dict.fromkeys(TENTHS, 0)
        self.categories: Counter[str] = Counter()
        self.rewards: defaultdict[int, float] = defaultdict(float)
        self.reached: Counter[int] = Counter()

    def add(self, steps: int, final: Marks, task: Hashable = None) -> None:
        first = final.first_error
        rated = len(final.polarities) - final.polarities.count(None)
        self.ratios.add(
            task,
            all_correct_pct=(100 * (first is None), 1),
            avg_first_error_step=(first or 0, first is not None),
            avg_correct_prefix_length=(steps if first is None else first, 1),
            share_positive=(final.polarities.count(1), rated),
            success_rate=(final.outcome == "success", bool(final.outcome)),
            mean_length=(steps, 1),
        )
        if first is not None:
            self.positions[first] += 1
            self.tenths[tenth_of(first, steps)] += 1
        self.categories.update(final.categories)
        for step, reward in enumerate(accumulate(score or 0 for score in final.scores)):
            self.rewards[step] += reward
            self.reached[step] += 1

    def result(self) -> Result:
        return {
            "total_traces": self.ratios.count,
            "all_correct_count": self.ratios.count - self.positions.total(),
            **self.ratios.result(),
            "error_by_position": {str(step): n for step, n in sorted(self.positions.items())},
            "error_by_relative_position": self.tenths,
            "error_categories": dict(self.categories.most_common()),
            "reward_curve": [
                {"step": step, "mean": round(self.rewards[step] / n, 6), "n": n}
                for step, n in sorted(self.reached.items())
            ],
        }


def errors(cases: Iterable[RatedTrace], evidence: Evidence | None = None) -> Result:
    """`marks` are the votes: they give the first-error agreement, on disputed traces too."""
    evidence = evidence or Evidence()
    whole, first_errors = ErrorCounts(), FirstErrorAgreement()
    groups: defaultdict[str, ErrorCounts] = defaultdict(ErrorCounts)
    references = 0
    for case in cases:
        votes = [said for said in case.marks if said.rated]
        if len(votes) > 1 and not first_errors.compare(votes, case.task):
            evidence.add(case.key, "first_error_differs")
        if case.final and case.final.rated:
            whole.add(case.steps, case.final, case.task)
            groups[case.group].add(case.steps, case.final, case.task)
            references += case.by_reference
            _note(evidence, case, case.final)
    return merged(whole.result(), first_errors.result()) | {
        "reference_traces": references,
        "multi_annotator": first_errors.count,
        "groups": {name: groups[name].result() for name in sorted(groups)},
    }


def _note(evidence: Evidence, case: RatedTrace, final: Marks) -> None:
    evidence.add(case.key, "final")
    evidence.add(case.key, "group", case.group)
    if (first := final.first_error) is None:
        evidence.add(case.key, "no_error")
    else:
        evidence.add(case.key, "error")
        evidence.add(case.key, "position", first)
        evidence.add(case.key, "tenth", tenth_of(first, case.steps))
    for category in set(final.categories):
        evidence.add(case.key, "category", category)
