"""Each person's pace and judgement, and what suggestions do to both."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from statistics import median

from analytics.stats.bootstrap import MIN_TRACES, Ratios, Result, merged, undefine
from analytics.stats.careless import Screening
from analytics.stats.cases import Evidence, Marks, RatedTrace

# A person is lenient or strict when the whole interval of their leniency lies beyond this.
LENIENCY_MARGIN = 0.05
MIN_SECONDS_PER_STEP = 1.0
FAST_SHARE_OF_TEAM = 0.25
UNCHECKED = "No second person has checked their final labels."
ALONE = "Nobody else labeled the same steps."


def _equal(one: Marks, other: Marks) -> tuple[int, int]:
    """Of the steps that both rated, how many got the same label."""
    both = [a == b for a, b in zip(one.labels, other.labels, strict=False) if a and b]
    return sum(both), len(both)


def _leniency(own: Marks, others: list[Marks]) -> tuple[float, int]:
    """How many more errors the others saw than this person did, and in how many steps."""
    gap, steps = 0.0, 0
    for step, polarity in enumerate(own.polarities):
        theirs = [p for other in others if (p := other.polarity(step)) is not None]
        if polarity is not None and theirs:
            gap += theirs.count(-1) / len(theirs) - (polarity == -1)
            steps += 1
    return gap, steps


class Work:
    def __init__(self) -> None:
        self.ratios = Ratios(
            {
                "agreement_with_final": UNCHECKED,
                "leniency": ALONE,
                "share_negative": "No step was rated.",
                "agreement_with_model": "The suggesting model judged none of these traces.",
            }
        )
        self.steps, self.seconds = 0, 0.0
        self.paces = array("d")

    def add(
        self, steps: int, said: Marks, parts: dict[str, tuple[float, float]], task: Hashable = None
    ) -> None:
        self.ratios.add(task, **parts)
        self.steps += steps
        self.seconds += said.seconds
        if said.seconds and steps:
            self.paces.append(said.seconds / steps)

    def result(self) -> Result:
        pace = {"n": {"seconds_per_step": len(self.paces)}}
        result = merged(self.ratios.result(), pace)
        if self.paces:
            result["seconds_per_step"] = round(median(self.paces), 3)
        else:
            undefine(result, "seconds_per_step", "No active time was reported.")
        volume = {"traces": self.ratios.count, "steps": self.steps}
        return volume | {"active_seconds": round(self.seconds, 1)} | result


def labelers(
    cases: Iterable[RatedTrace],
    in_period: Callable[[Marks], bool] = lambda said: True,
    model: str | None = None,
    evidence: Evidence | None = None,
    judges: Collection[str] = (),
) -> Result:
    """`marks` are people's annotations, and those of `judges` and the suggesting `model`."""
    evidence = evidence or Evidence()
    screening = Screening(evidence)
    people: defaultdict[str, Work] = defaultdict(Work)
    sides = {"shown": Work(), "blind": Work()}
    for case in cases:
        theirs = [said for said in case.marks if said.source != model and said.source not in judges]
        votes = [said for said in theirs if said.counts and in_period(said)]
        screening.add(case, votes, [said for said in case.marks if said.source in judges])
        advice = next((said for said in case.marks if said.source == model), None)
        for said in filter(in_period, theirs):
            parts = _compare(case, said, [o for o in theirs if o is not said and o.counts])
            if advice:
                parts["agreement_with_model"] = _equal(said, advice)
            people[said.source].add(case.steps, said, parts, case.task)
            evidence.add(case.key, "labeled_by", said.source)
            equal, compared = parts.get("agreement_with_final", (0, 0))
            if equal < compared:
                evidence.add(case.key, "overruled", said.source)
            if parts["leniency"][0]:
                evidence.add(case.key, "leaning", said.source)
            side = "shown" if said.suggested else "blind"
            sides[side].add(case.steps, said, parts, case.task)
            if said is theirs[0] or said.suggested != theirs[0].suggested:
                evidence.add(case.key, "labeled", side)
    results = {name: people[name].result() for name in sorted(people)}
    for name, result in results.items():
        paces = [r["seconds_per_step"] for n, r in results.items() if n != name]
        result["flags"] = _flags(result, [pace for pace in paces if pace])
    for name, signs in screening.results().items():
        results[name] = merged(results[name], signs) | {
            "flags": results[name]["flags"] + signs["flags"]
        }
    compared_sides = sides if sides["shown"].ratios.count else {}
    return {
        "labelers": results,
        "suggestions": {side: work.result() for side, work in compared_sides.items()},
    }


def _compare(case: RatedTrace, said: Marks, peers: list[Marks]) -> dict[str, tuple[float, float]]:
    rated = len(said.polarities) - said.polarities.count(None)
    others = [case.final] if case.final and case.adjudicated else peers
    parts: dict[str, tuple[float, float]] = {
        "share_negative": (said.polarities.count(-1), rated),
        "leniency": _leniency(said, others),
    }
    # A lone vote is its own final label, which would make everyone perfect.
    if case.final and (others or said.accepted):
        parts["agreement_with_final"] = _equal(said, case.final)
    return parts


def _flags(person: Result, others_paces: list[float]) -> list[str]:
    flags = []
    low, high = person["intervals"]["leniency"] or (0, 0)
    if low > LENIENCY_MARGIN:
        flags.append("lenient")
    if high < -LENIENCY_MARGIN:
        flags.append("strict")
    usual = median(others_paces) if others_paces else 0
    floor = max(MIN_SECONDS_PER_STEP, FAST_SHARE_OF_TEAM * usual)
    if person["n"]["seconds_per_step"] >= MIN_TRACES and person["seconds_per_step"] < floor:
        flags.append("fast")
    return flags
