"""How often a judge's pick among a task's traces is a success."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from analytics.stats.bootstrap import Ratios, Result
from analytics.stats.cases import Evidence, Marks, RatedTrace
from annotations.schemes.outcome import OUTCOME_SCORES

# What each way of picking looks at, in order. Looking at nothing is a random pick.
PICKS = {
    "random": (),
    "outcome": ("outcome",),
    "share_positive": ("share_positive",),
    "two_stage": ("outcome", "share_positive"),
    "oracle": ("success",),
}
NO_OUTCOME = "No trace has a final outcome."
_NO_ANSWER = -2  # below every label


class Candidate(NamedTuple):
    key: int
    success: bool
    outcome: int
    share_positive: float


def best_of_n(cases: Iterable[RatedTrace], evidence: Evidence | None = None) -> Result:
    """`marks` holds the one judge's annotation, if any. Tasks are what is resampled."""
    evidence = evidence or Evidence()
    tasks: defaultdict[Hashable, list[Candidate]] = defaultdict(list)
    judged = references = 0
    for case in cases:
        if case.final and case.final.outcome:
            judged += bool(case.marks)
            references += case.by_reference
            said = case.marks[0] if case.marks else Marks()
            share = said.polarities.count(1) / max(case.steps, 1)
            success = case.final.outcome == "success"
            tasks[case.task].append(Candidate(case.key, success, _outcome(said, case), share))
    ratios = Ratios(dict.fromkeys(PICKS, NO_OUTCOME))
    for candidates in tasks.values():
        credits = {}
        for name, fields in PICKS.items():
            ranks = [[getattr(one, field) for field in fields] for one in candidates]
            best = max(ranks)
            tied = [one for one, rank in zip(candidates, ranks, strict=True) if rank == best]
            credits[name] = (sum(one.success for one in tied) / len(tied), 1)
            for one in tied:
                if not one.success:
                    evidence.add(one.key, "bad_pick", name)
        ratios.add(**credits)
    return ratios.result() | {
        "n_tasks": len(tasks),
        "n_traces": sum(map(len, tasks.values())),
        "reference_traces": references,
        "judged_traces": judged,
        "single_trace_tasks": sum(len(candidates) == 1 for candidates in tasks.values()),
    }


def _outcome(said: Marks, case: RatedTrace) -> int:
    if said.outcome:
        return OUTCOME_SCORES[said.outcome]
    last = said.polarity(case.steps - 1) if case.steps else None
    return _NO_ANSWER if last is None else last
