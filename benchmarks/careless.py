"""Hits and false alarms of the flags for careless work: `python -m benchmarks.careless`.

Each seeded team has six scripted labelers on the traces of AgentProcessBench. Four give the
published labels, with slips. Two are careless in the same way, share their traces and agree on
every step. The judges are three real ones.
"""

import random
from collections import Counter
from collections.abc import Callable, Sequence

from analytics.stats.careless import Screening
from analytics.stats.cases import Marks, RatedTrace
from benchmarks.public import load

TEAMS, SIZES, CAREFUL = 200, (10, 25, 100), 4
SLIPS = (0, 0.05, 0.1, 0.15)  # by careful labeler: the share of steps that get another label
LABELS = CORRECT, _NEUTRAL, INCORRECT = ("correct", "neutral", "incorrect")

Script = Callable[[Sequence[str], random.Random], list[str]]
CARELESS: dict[str, Script] = {
    "Calls every step correct": lambda truth, rng: [CORRECT] * len(truth),
    "Calls every step correct on 9 traces in 10": lambda truth, rng: (
        list(truth) if rng.random() < 0.1 else [CORRECT] * len(truth)
    ),
    "Calls every step incorrect": lambda truth, rng: [INCORRECT] * len(truth),
    "Picks labels at random": lambda truth, rng: rng.choices(LABELS, k=len(truth)),
    "Picks at random on half of the traces": lambda truth, rng: (
        list(truth) if rng.random() < 0.5 else rng.choices(LABELS, k=len(truth))
    ),
    "Reads only the last step": lambda truth, rng: [CORRECT] * (len(truth) - 1) + [truth[-1]],
}


def public_traces() -> list[RatedTrace]:
    """Each with the published labels as `final`, and the judges' as `marks`."""
    votes, traces = load().votes, []
    for key, (start, length) in enumerate(zip(votes.starts, votes.lengths, strict=True)):
        steps = slice(start, start + length)
        truth, *judges = (
            Marks(labels=[LABELS[code] if code >= 0 else None for code in column])
            for column in (votes.truth[steps], *votes.said[steps].T)
        )
        traces.append(RatedTrace(key, length, votes.tasks[key], final=truth, marks=judges))
    return traces


def slipping(share: float) -> Script:
    return lambda truth, rng: [
        rng.choice([other for other in LABELS if other != label]) if rng.random() < share else label
        for label in truth
    ]


def flagged(
    traces: list[RatedTrace], script: Script, size: int, rng: random.Random, *, judged: bool
) -> set[str]:
    """Who is flagged in one team. Half of the teams get runs of neighbouring traces, as a queue
    deals them, so that people differ in tasks and in subset."""
    screening, in_runs = Screening(), rng.random() < 0.5
    crew = [([f"careful {n}"], slipping(SLIPS[n])) for n in range(CAREFUL)]
    for names, act in [*crew, (["careless 0", "careless 1"], script)]:
        first = rng.randrange(len(traces) - size)
        for trace in traces[first : first + size] if in_runs else rng.sample(traces, size):
            assert trace.final
            labels = act([label or "" for label in trace.final.labels], rng)
            votes = [Marks(name, labels) for name in names]
            screening.add(trace, votes, trace.marks if judged else [])
    return {name for name, result in screening.results().items() if result["flags"]}


def main() -> None:
    traces = public_traces()
    columns = [(size, judged) for judged in (True, False) for size in SIZES]
    print("Traces each:", *(f"{size}{'' if judged else ', no judges'}" for size, judged in columns))
    alarms: Counter[tuple[int, bool]] = Counter()
    for title, script in CARELESS.items():
        hits: Counter[tuple[int, bool]] = Counter()
        for size, judged in columns:
            for team in range(TEAMS):
                rng = random.Random(f"{title} {size} {team}")
                names = flagged(traces, script, size, rng, judged=judged)
                hits[size, judged] += sum(name.startswith("careless") for name in names)
                alarms[size, judged] += sum(name.startswith("careful") for name in names)
        print("|", title, *(f"| {hits[column] / (2 * TEAMS):.0%}" for column in columns), "|")
    careful = CAREFUL * TEAMS * len(CARELESS)
    print("| False alarms", *(f"| {alarms[column] / careful:.1%}" for column in columns), "|")


if __name__ == "__main__":
    main()
