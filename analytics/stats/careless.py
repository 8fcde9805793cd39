"""Signs of careless work that a partner's agreement cannot hide. See docs/bad-work.md."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median_low

from analytics.stats.bootstrap import Ratios, Result
from analytics.stats.cases import Evidence, Marks, RatedTrace

BARELY_VARIES, FAR_FROM_JUDGES = "barely_varies", "far_from_judges"
LEAST_TRACES = 10
ONE_LABEL = 0.95  # of their steps
LESS_VARIED = 1 / 3  # of the expected share of traces with any other label
BY_CHANCE = 0.001
ASSUMED_VARIED = 0.5  # of the traces, where there is nobody to compare with
JUDGES_MARGIN = 0.1
NO_JUDGE = "No judge has labeled the same steps."

Labels = Sequence[str | None]


def majority_of(judges: Sequence[Marks]) -> Labels:
    """By step, the label that most judges gave. None for a tie."""
    if len(judges) == 1:
        return judges[0].labels
    labels: list[str | None] = []
    for step in range(max((len(judge.labels) for judge in judges), default=0)):
        said = [judge.labels[step] for judge in judges if step < len(judge.labels)]
        top = Counter(filter(None, said)).most_common(2)
        is_clear = top and (len(top) == 1 or top[0][1] > top[1][1])
        labels.append(top[0][0] if is_clear else None)
    return labels


class Variety:
    """How many traces there are, and how many have one label on every step."""

    def __init__(self) -> None:
        self.traces = 0
        self.only: Counter[str] = Counter()

    def add(self, labels: Labels) -> str | None:
        """Returns the trace's only label, if it has just one."""
        kinds = set(filter(None, labels))
        self.traces += bool(kinds)
        if len(kinds) != 1:
            return None
        self.only.update(kinds)
        return kinds.pop()

    def varied(self, label: str) -> int:
        return self.traces - self.only[label]


class Habits:
    """One person's."""

    def __init__(self) -> None:
        self.steps: Counter[str] = Counter()
        self.own, self.judges = Variety(), Variety()
        self.ratios = Ratios({"differs_from_judges": NO_JUDGE})


class Screening:
    """Reads votes a trace at a time, and then compares each person with the others."""

    def __init__(self, evidence: Evidence | None = None) -> None:
        self.evidence = evidence or Evidence()
        self.people: defaultdict[str, Habits] = defaultdict(Habits)

    def add(self, case: RatedTrace, votes: Sequence[Marks], judges: Sequence[Marks]) -> None:
        majority = majority_of(judges) if votes else ()
        for vote in votes:
            habits = self.people[vote.source]
            habits.steps.update(filter(None, vote.labels))
            if only := habits.own.add(vote.labels):
                self.evidence.add(case.key, "one_label", vote.source, only)
            both = [(a, b) for a, b in zip(vote.labels, majority, strict=False) if a and b]
            if not both:
                continue
            habits.judges.add([theirs for _own, theirs in both])
            differing = sum(own != theirs for own, theirs in both)
            habits.ratios.add(case.task, differs_from_judges=(differing, len(both)))
            if differing:
                self.evidence.add(case.key, "against_judges", vote.source)

    def results(self) -> dict[str, Result]:
        """By person: `flags`, and the figures behind them."""
        apart = {name: habits.ratios.result() for name, habits in self.people.items()}
        compared = [name for name in apart if self.people[name].ratios.count >= LEAST_TRACES]
        for name, result in apart.items():
            peers = [apart[other]["differs_from_judges"] for other in compared if other != name]
            # The lower middle, so that a careless partner does not raise it.
            usual = result["peers_differ_from_judges"] = median_low(peers) if peers else None
            variety = result["variety"] = self._variety(name)
            result["flags"] = [BARELY_VARIES] if variety and _barely_varies(variety) else []
            low, _high = result["intervals"]["differs_from_judges"] or (0, 0)
            if name in compared and usual is not None and low > usual + JUDGES_MARGIN:
                result["flags"].append(FAR_FROM_JUDGES)
        return apart

    def _variety(self, name: str) -> Result | None:
        habits = self.people[name]
        if not habits.steps:
            return None
        [(label, steps)] = habits.steps.most_common(1)
        expected, going_by = self._expected(habits, label)
        return {
            "label": label,
            "share": round(steps / habits.steps.total(), 6),
            "traces": habits.own.traces,
            "varied_traces": habits.own.varied(label),
            "expected_share": round(expected, 6),
            "going_by": going_by,
        }

    def _expected(self, habits: Habits, label: str) -> tuple[float, str | None]:
        """The share of traces that should have another label. On clean data it is small."""
        if habits.judges.traces >= LEAST_TRACES:
            return habits.judges.varied(label) / habits.judges.traces, "judges"
        peers = [p.own for p in self.people.values() if p is not habits and p.own.varied(label)]
        if (traces := sum(peer.traces for peer in peers)) >= LEAST_TRACES:
            return sum(peer.varied(label) for peer in peers) / traces, "peers"
        return ASSUMED_VARIED, None


def _barely_varies(variety: Result) -> bool:
    from scipy.special import bdtr

    varied, traces, expected = (variety[k] for k in ("varied_traces", "traces", "expected_share"))
    return bool(
        traces >= LEAST_TRACES
        and variety["share"] >= ONE_LABEL
        and varied < LESS_VARIED * expected * traces
        and bdtr(varied, traces, expected) < BY_CHANCE
    )


def caution_for(pair: Result) -> str | None:
    """Why a pair's high agreement may mean little: `one_label`, `identical`, or None."""
    same = [row[label] for label, row in pair["confusion"].items()]
    if pair["n_traces"] >= LEAST_TRACES / 2 and max(same) >= ONE_LABEL * pair["n_steps"]:
        return "one_label"
    if pair["n_traces"] >= 2 * LEAST_TRACES and sum(same) == pair["n_steps"]:
        return "identical"
    return None
