"""The bound of a target, on simulated audits whose truth is known."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from judges.target.stats import doubt
from judges.target.stats.bound import NEVER, Ledger, most_wrong, risk_of
from judges.target.stats.design import chance_of
from tests.judges.simulated import simulate
from tests.judges.simulated_target import run_target


def test_the_evidence_of_a_trace_is_one_on_average_whatever_it_holds():
    stakes, steps, guess = [0, 0.05, 0.2, 0.3], np.array([6]), np.array([1.5])
    chances = chance_of(steps - guess, np.diff(stakes), np.array([1.1, 3.5, 1.5]))
    for wrong, joined in product(range(7), (1, 2)):
        # A trace that joins late takes the whole stake in its first round.
        own = chances.copy()
        own[joined - 1] = chance_of(steps - guess, stakes[joined], 1.1)[0]
        mean, stays = 0, 1
        for round in range(joined, 4):
            ledger = Ledger(
                stakes, steps, guess, np.array([joined]), np.array([round]), own[[round - 1]]
            )
            mean += stays * own[round - 1] * np.exp(ledger.log_evidence(np.array([wrong]))[0])
            stays *= 1 - own[round - 1]
        assert mean + stays * np.exp(0.3 * (wrong - 1.5)) == pytest.approx(1)


@pytest.mark.parametrize("hides_errors", [False, True])
def test_the_bound_holds_at_every_look_though_guesses_flatter_and_bad_traces_go_missing(
    hides_errors,
):
    rng, misses, risk = np.random.default_rng(0), 0, 0.2
    steps = rng.integers(1, 12, 150)
    wrong = np.where(rng.random(150) < 0.15, steps, 0).astype(float)
    for _ in range(150):
        ledger, missed = Ledger.blank(steps), False
        ledger.joined[:100] = 1
        for round in range(1, 7):
            if round == 3:
                ledger.joined[100:] = round
            pool, stake = np.flatnonzero(ledger.pool), round * 0.01
            chances = chance_of(steps[pool], stake - ledger.held()[pool], 2.2)
            drawn = rng.random(len(pool)) < chances
            ledger.left[pool[drawn]], ledger.chance[pool[drawn]] = round, chances[drawn]
            ledger.stakes.append(stake)
            seen = (ledger.left != NEVER) & ~(hides_errors & (wrong > 0))
            bound = most_wrong(ledger, np.where(seen, wrong, np.nan), ledger.pool, risk)
            missed |= bound < wrong[ledger.pool].sum()
        misses += missed
    assert 0 < misses <= 150 * risk
    assert bound < steps[ledger.pool].sum() / 2


def test_all_audits_of_a_project_share_one_risk():
    assert 0.0499 < sum(risk_of(number, 0.95) for number in range(1, 1000)) <= 0.05


def test_no_fit_sees_the_fold_that_it_predicts():
    votes = simulate(100)
    folds = doubt.folds_of(votes)
    own = folds[votes.trace_of] == 0
    hidden = replace(votes, truth=np.where(own, -1, votes.truth))
    alone = replace(votes, tasks=np.arange(100))  # no trace has peers
    unseen = replace(hidden, tasks=np.arange(100))
    assert (doubt.chances_of(alone, folds)[own] == doubt.chances_of(unseen, folds)[own]).all()


def test_good_judges_save_work_and_useless_ones_cost_no_accuracy():
    votes, rng = simulate(200), np.random.default_rng(0)
    good = run_target(votes, 0.9, rng, broken=rng.random(200) < 0.02)
    useless = run_target(replace(votes, said=rng.permutation(votes.said)), 0.9, rng)
    assert good.effort < 0.7 < 0.8 < useless.effort
    assert min(good.accuracy, useless.accuracy) >= 0.9
