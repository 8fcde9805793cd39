"""How well each judge matches the final labels, by polarity."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

from analytics.stats.bootstrap import Ratios, Result
from analytics.stats.cases import Evidence, Marks, RatedTrace
from analytics.stats.errors import NO_FINAL

POLARITIES = {1: "positive", 0: "neutral", -1: "negative"}
ANSWERS: dict[int | None, str] = {1: "positive", 0: "neutral", -1: "negative", None: "unanswered"}
Cells = Counter[tuple[int, int | None]]
_SILENCE = Marks()


class Score:
    def __init__(self) -> None:
        self.ratios = Ratios(
            {
                "step_acc": NO_FINAL,
                "first_error_acc": NO_FINAL,
                "step_acc_judged": "It judged no trace that has a final label.",
            }
            | {f"recall_{name}": f"No final label is {name}." for name in POLARITIES.values()}
        )
        self.cells: Cells = Counter()
        self.judged = 0

    def add(
        self, cells: Cells, same_first_error: bool, judged: bool, task: Hashable = None
    ) -> None:
        self.cells.update(cells)
        self.judged += judged
        recalls = {
            f"recall_{name}": (cells[truth, truth], sum(cells[truth, said] for said in ANSWERS))
            for truth, name in POLARITIES.items()
        }
        steps = (sum(right for right, _ in recalls.values()), cells.total())
        self.ratios.add(
            task,
            step_acc=steps,
            first_error_acc=(same_first_error, 1),
            step_acc_judged=steps if judged else (0, 0),
            **recalls,
        )

    def result(self) -> Result:
        return self.ratios.result() | {
            "n_traces": self.ratios.count,
            "n_steps": self.cells.total(),
            "judged_traces": self.judged,
            "unanswered_steps": sum(self.cells[truth, None] for truth in POLARITIES),
            "confusion": {
                name: {answer: self.cells[truth, said] for said, answer in ANSWERS.items()}
                for truth, name in POLARITIES.items()
            },
        }


def leaderboard(
    cases: Iterable[RatedTrace],
    sources: Sequence[str],
    *,
    grouped: bool = False,
    evidence: Evidence | None = None,
) -> Result:
    """Every judge is held to every labeled step, so that their figures can be compared."""
    evidence = evidence or Evidence()
    whole = {source: Score() for source in sources}
    groups: defaultdict[str, dict[str, Score]] = defaultdict(lambda: {s: Score() for s in sources})
    references = 0
    for case in cases:
        if not (case.final and case.final.rated):
            continue
        references += case.by_reference
        truths = [(step, p) for step, p in enumerate(case.final.polarities) if p is not None]
        replies = {said.source: said for said in case.marks}
        for source in sources:
            said = replies.get(source, _SILENCE)
            cells: Cells = Counter((truth, said.polarity(step)) for step, truth in truths)
            same = said.first_error == case.final.first_error
            whole[source].add(cells, same, source in replies, case.task)
            if grouped:
                groups[case.group][source].add(cells, same, source in replies, case.task)
            for truth, answer in cells:
                evidence.add(case.key, "judged", source, POLARITIES[truth], ANSWERS[answer])
            if not same:
                evidence.add(case.key, "missed_first_error", source)
            if any(truth != answer for truth, answer in cells):
                evidence.add(case.key, "missed", source)
                if grouped:
                    evidence.add(case.key, "missed_in", source, case.group)
    return _ranked(whole) | {
        "reference_traces": references,
        "groups": {name: _ranked(groups[name]) for name in sorted(groups)},
    }


def _ranked(scores: dict[str, Score]) -> Result:
    results = {source: score.result() for source, score in scores.items()}
    return {"judges": dict(sorted(results.items(), key=lambda item: -(item[1]["step_acc"] or 0)))}
