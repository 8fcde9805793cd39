"""The pure statistics: reference values, undefined figures and invariants."""

import random
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.stats.agreement import agreement
from analytics.stats.best_of_n import best_of_n
from analytics.stats.bootstrap import Ratios
from analytics.stats.cases import Evidence, Marks, RatedTrace
from analytics.stats.coefficients import FIRST_ERROR, ON_LABELS, ON_SCORES
from analytics.stats.errors import errors
from analytics.stats.judges import leaderboard
from analytics.stats.labelers import labelers
from tests.effort import examples

NAMES = {1: "good", 0: "neutral", -1: "bad", None: None}
A = [1, 1, 0, -1, 1, -1, 0, 1, 1, -1]
B = [1, 0, 0, -1, 1, -1, 1, 1, 1, 0]
C = [1, 1, 0, -1, 0, -1, 0, 1, -1, -1]
FIGURES = (*ON_LABELS, *ON_SCORES, *FIRST_ERROR)
quick = examples(40)


def marks(scores, source="", names=NAMES, **more):
    return Marks(source, [names[s] for s in scores], scores, scores, **more)


def agree(*traces, names=NAMES):
    """Each trace is a list of scores per labeler."""
    cases = [
        RatedTrace(
            key, len(rows[0]), marks=[marks(row, f"p{i}", names) for i, row in enumerate(rows)]
        )
        for key, rows in enumerate(traces)
    ]
    return agreement(cases, [f"p{i}" for i in range(max(map(len, traces), default=0))])


def figures(result):
    return pytest.approx({name: result[name] for name in FIGURES}, abs=2e-6)


def test_coefficients_match_other_libraries():
    three, two = agree([A, B, C]), agree([A, B])
    # statsmodels, krippendorff, irrCAC, scikit-learn and pycm gave these.
    assert three["fleiss_kappa"] == 0.488055
    assert three["alpha_nominal"] == 0.505119
    assert three["alpha_ordinal"] == 0.623869
    assert three["alpha_interval"] == 0.639752
    assert three["gwet_ac1"] == pytest.approx(0.50577, abs=1e-5)
    assert three["pairs"][0]["cohen_kappa"] == 0.523810
    assert two["gwet_ac1"] == 0.563636
    assert two["pairs"][0]["confusion"]["good"] == {"good": 4, "neutral": 1, "bad": 0}
    assert two["confused"][0] == {"labels": ["good", "neutral"], "n_steps": 2}


def test_alpha_with_missing_labels_matches_krippendorffs_worked_example():
    # From "Computing Krippendorff's Alpha-Reliability" (2011): four observers, twelve units.
    n = None
    rows = [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, n, n, n],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, n, 3],
        [n, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, n],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, n],
    ]
    result = agree(rows, names={n: n} | {score: str(score) for score in range(1, 6)})
    alphas = [result[f"alpha_{level}"] for level in ("nominal", "ordinal", "interval")]
    assert alphas == pytest.approx([0.743, 0.815, 0.849], abs=5e-4)
    assert result["n_steps"] == 11
    assert result["fleiss_kappa"] is None
    assert "equally many" in result["reasons"]["fleiss_kappa"]


def test_one_label_throughout_gives_raw_agreement_and_no_coefficient():
    result = agree(*[[[1, 1], [1, 1]]] * 6)
    assert result["percent_agreement"] == result["pairs"][0]["percent_agreement"] == 1
    for name in (*ON_LABELS[1:], *ON_SCORES):
        assert result[name] is result["intervals"][name] is None
        assert "one label" in result["reasons"][name]
    assert result["pairs"][0]["cohen_kappa"] is None


def test_without_shared_steps_everything_is_null_with_a_reason():
    for result in (agree(), agree([[1, None], [None, None]]), agree([[1, -1]])):
        assert all(result[name] is None and result["reasons"][name] for name in FIGURES)


def test_a_label_seen_in_few_traces_has_no_interval():
    labels = agree([[0], [1]], *[[[1], [1]]] * 9)["labels"]
    assert labels["neutral"]["intervals"]["agreement"] is None
    assert labels["good"]["intervals"]["agreement"][1] == 1


def test_no_error_agrees_only_with_no_error():
    result = agree([[1, 1], [1, -1]], [[-1, 1], [1, -1]], [[1, 1], [1, 1]], [[-1, 1], [1, 1]])
    assert result["first_error_exact_agreement"] == 0.25
    assert result["first_error_near_agreement"] == 0.5


def test_a_label_that_was_rescored_is_still_the_same_label():
    old, new = (Marks(s, ["ok", "bad"], [x, -1], [1, -1]) for s, x in (("a", 1), ("b", 2)))
    result = agreement([RatedTrace(0, 2, marks=[old, new])], ["a", "b"])
    assert result["alpha_nominal"] == 1 > result["alpha_interval"]


@st.composite
def studies(draw):
    people = draw(st.integers(2, 4))
    label = st.sampled_from([1, 1, 0, -1, None])
    sizes = draw(st.lists(st.integers(1, 4), min_size=1, max_size=7))
    return [[[draw(label) for _ in range(size)] for _ in range(people)] for size in sizes]


@quick
@given(studies(), st.randoms(use_true_random=False))
def test_the_order_of_labelers_and_of_traces_does_not_matter(traces, rng):
    order = rng.sample(range(len(traces[0])), len(traces[0]))
    shuffled = [[rows[i] for i in order] for rows in rng.sample(traces, len(traces))]
    assert figures(agree(*traces)).expected == figures(agree(*shuffled))


@quick
@given(studies())
def test_renaming_labels_changes_no_figure(traces):
    renamed = agree(*traces, names={1: "a", 0: "z", -1: "m", None: None})
    assert figures(agree(*traces)).expected == figures(renamed)


@quick
@given(studies())
def test_a_silent_labeler_and_lone_labels_change_no_figure(traces):
    padded = [[*rows, [None] * len(rows[0])] for rows in traces] + [[[1, 0, -1]]]
    result = agree(*padded)
    assert figures(agree(*traces)).expected == figures(result)
    assert all(result[name] is None or result[name] <= 1 for name in FIGURES)
    assert all((result[name] is None) == (name in result["reasons"]) for name in FIGURES)


def test_intervals_have_the_width_that_theory_gives_also_when_traces_are_pooled():
    for size in (400, 10_000):
        rng, ratios = random.Random(1), Ratios({"share": ""})
        for _ in range(size):
            # Ten steps that stand or fall together are worth one, so traces must be resampled.
            ratios.add(share=(10 * (rng.random() < 0.5), 10))
        result = ratios.result()
        low, high = result["intervals"]["share"]
        assert high - low == pytest.approx(2 * 1.96 * 0.5 / size**0.5, rel=0.12)
        assert result == ratios.result()


def test_agreement_over_time_goes_by_week_once_there_are_many_days():
    def case(day):
        when = date(2026, 1, 5) + timedelta(days=day)
        second = [1, -1] if day < 7 else [-1, 1]
        return RatedTrace(
            day, 2, marks=[marks([1, -1], "a", day=when), marks(second, "b", day=when)]
        )

    result = agreement(map(case, range(35)), ["a", "b"])
    weeks = [(row["start"], row["percent_agreement"]) for row in result["over_time"]]
    assert (result["period"], weeks[:2]) == ("week", [("2026-01-05", 1), ("2026-01-12", 0)])


def test_step_zero_no_error_and_not_labeled_are_three_things():
    finals = [[-1, 1], [1, 1, 1], [None, None], [1, 0, 1, -1]]
    evidence = Evidence()
    result = errors([RatedTrace(k, len(s), final=marks(s)) for k, s in enumerate(finals)], evidence)
    assert (result["total_traces"], result["all_correct_count"]) == (3, 1)
    assert result["error_by_position"] == {"0": 1, "3": 1}
    assert result["error_by_relative_position"]["0.7"] == 1
    assert (result["avg_first_error_step"], result["avg_correct_prefix_length"]) == (1.5, 2)
    assert [point["mean"] for point in result["reward_curve"]] == [0.333333, 1, 2.5, 1]
    assert result["success_rate"] is None
    assert evidence.stored()[Evidence.name(["position", 0])] == (1, [0])


def test_a_judges_silence_is_wrong_and_reads_as_no_error():
    cases = [
        RatedTrace(0, 2, final=marks([1, 0]), marks=[marks([1, None], "j")]),
        RatedTrace(1, 2, final=marks([1, -1])),
    ]
    judge = leaderboard(cases, ["j"])["judges"]["j"]
    assert (judge["step_acc"], judge["first_error_acc"]) == (0.25, 0.5)
    assert (judge["unanswered_steps"], judge["judged_traces"]) == (3, 1)
    assert (judge["step_acc_judged"], judge["recall_neutral"]) == (0.5, 0)


def test_tied_picks_share_the_credit():
    def attempt(key, outcome, scores):
        return RatedTrace(key, 2, "task", final=Marks(outcome=outcome), marks=[marks(scores)])

    result = best_of_n(
        [
            attempt(0, "success", [1, 1]),
            attempt(1, "failure", [0, 1]),
            attempt(2, "unclear", [1, 0]),
        ]
    )
    picks = [result[k] for k in ("random", "outcome", "two_stage", "share_positive", "oracle")]
    assert picks == [0.333333, 0.5, 1, 1, 1]


def test_lenient_strict_and_fast_people_are_flagged_and_others_are_not():
    habits = {"fair": ([1, -1], 40), "soft": ([1, 1], 50), "hard": ([-1, -1], 60)}
    habits["quick"] = ([1, -1], 4)
    said = [marks(scores, name, seconds=seconds) for name, (scores, seconds) in habits.items()]
    cases = [RatedTrace(k, 2, final=marks([1, -1]), adjudicated=True, marks=said) for k in range(6)]
    flags = {name: person["flags"] for name, person in labelers(cases)["labelers"].items()}
    assert flags == {"fair": [], "soft": ["lenient"], "hard": ["strict"], "quick": ["fast"]}
    assert not any(person["flags"] for person in labelers(cases[:2])["labelers"].values())


def test_a_lone_vote_is_not_counted_as_agreeing_with_itself():
    case = RatedTrace(0, 2, final=marks([1, -1]), marks=[marks([1, -1], "a")])
    assert labelers([case])["labelers"]["a"]["agreement_with_final"] is None
    case.marks[0].accepted = True
    assert labelers([case])["labelers"]["a"]["agreement_with_final"] == 1
