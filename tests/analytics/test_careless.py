import random

import pytest

from analytics.stats.careless import Screening, caution_for, majority_of
from analytics.stats.cases import Marks, RatedTrace

LABELS = ("good", "bad")


def flags(scripts, errors=0.3, judged=True, traces=40):
    """Every script labels every trace. The judge slips now and then."""
    rng, screening = random.Random(0), Screening()
    for key in range(traces):
        truth = ["bad" if rng.random() < errors else "good" for _ in range(6)]
        judge = [rng.choice(LABELS) if rng.random() < errors / 2 else label for label in truth]
        votes = [Marks(name, script(truth, random.Random(key))) for name, script in scripts.items()]
        screening.add(RatedTrace(key, 6), votes, [Marks("judge", judge)] if judged else [])
    return {name: found["flags"] for name, found in screening.results().items() if found["flags"]}


def careful(truth, rng):
    return truth


def lazy(truth, rng):
    return ["good"] * len(truth)


def guessing(truth, rng):
    return rng.choices(LABELS, k=len(truth))


def test_a_partner_who_agrees_hides_nothing():
    found = flags({"a": careful, "b": guessing, "c": guessing})
    assert found == {"b": ["far_from_judges"], "c": ["far_from_judges"]}
    assert flags({"a": lazy, "b": lazy}, judged=False) == dict.fromkeys("ab", ["barely_varies"])


@pytest.mark.parametrize("judged", [True, False])
def test_few_errors_in_the_data_or_few_traces_flag_nobody(judged):
    assert flags({"a": careful, "b": careful}, errors=0.02, judged=judged) == {}
    assert flags({"a": careful, "b": lazy}, judged=judged, traces=9) == {}


def test_judges_who_tie_or_say_nothing_give_no_label():
    judges = [Marks(labels=["a", "a", None]), Marks(labels=["a", "b", None, "b"])]
    assert majority_of(judges) == ["a", None, None, "b"]


def test_a_pair_that_never_differs_gets_a_caution():
    def pair(differing):
        confusion = {"a": {"a": 60, "b": differing}, "b": {"a": 0, "b": 40}}
        return {"n_traces": 20, "n_steps": 100 + differing, "confusion": confusion}

    assert (caution_for(pair(0)), caution_for(pair(3))) == ("identical", None)
