"""The report's statistics, held to scikit-learn's and to cases worked out by hand."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression

from analytics.stats.baseline import baseline_scores, step_features
from analytics.stats.reward_model import Comparison, ScoredTrace
from analytics.stats.scores import Steps, as_array, first_error_f1, folds_of, threshold_range


def steps(seed, size=400, digits=6):
    random = np.random.default_rng(seed)
    good = random.random(size) < 0.7
    scores = np.clip(random.normal(0.4 + 0.2 * good, 0.2), 0, 1).round(digits)
    return Steps(scores, good, random.integers(40, size=size))


@pytest.mark.parametrize(("seed", "size", "digits"), [(0, 400, 6), (1, 400, 1), (2, 3000, 6)])
def test_ranking_and_calibration_are_scikit_learns(seed, size, digits):
    made = steps(seed, size, digits)
    found = made.ranking() | {"calibrated": made.calibration(logits=False)}
    near = lambda value: pytest.approx(value, abs=1e-6)  # noqa: E731
    assert found["auroc"] == near(metrics.roc_auc_score(made.good, made.scores))
    assert found["average_precision"] == near(
        metrics.average_precision_score(made.good, made.scores)
    )
    wrong = metrics.average_precision_score(~made.good, -made.scores)
    assert found["error_average_precision"] == near(wrong)
    low, high = found["intervals"]["auroc"]
    assert low < found["auroc"] < high
    assert found["calibrated"]["brier"] == near(metrics.brier_score_loss(made.good, made.scores))
    shares, means = calibration_curve(made.good, made.scores, n_bins=10)
    plot = [point for point in found["calibrated"]["calibration"] if point["n"]]
    assert [point["share_good"] for point in plot] == near(list(shares))
    assert [point["mean_score"] for point in plot] == near(list(means))


def test_copies_of_a_task_do_not_narrow_an_interval():
    once = steps(3)
    copied = Steps(*(np.tile(part, 10) for part in (once.scores, once.good, once.tasks)))
    assert copied.ranking()["intervals"]["auroc"] == once.ranking()["intervals"]["auroc"]


def test_the_baseline_is_a_logistic_regression_fitted_to_other_tasks():
    random = np.random.default_rng(0)
    features = np.concatenate([step_features(random.random(6) < 0.6) for _ in range(60)])
    good = random.random(360) < 0.3 + 0.5 * features[:, 2]
    tasks = np.repeat(np.arange(30), 12)
    ours, out = baseline_scores(features, good * 1.0, tasks, tasks >= 0), folds_of(tasks) == 0
    theirs = LogisticRegression(tol=1e-8).fit(features[~out], good[~out])
    assert ours[out] == pytest.approx(theirs.predict_proba(features[out])[:, 1], abs=1e-3)


def test_a_threshold_is_not_chosen_on_the_task_that_it_is_tested_on():
    """Each task alone has a perfect threshold, and no two share one."""
    ranges = []
    for task in range(5):
        ranges += [threshold_range(as_array([task + 0.9, task + 0.1]), 1)]
        ranges += [threshold_range(as_array([task + 0.9, None]), None)]
    assert first_error_f1(np.array(ranges), np.repeat(range(5), 2))["faulty_accuracy"] == 0
    assert first_error_f1(np.array(ranges[:2] * 5), np.repeat(range(5), 2))["first_error_f1"] == 1


def trace(key, task, polarities, scores, outcome=""):
    calls = np.zeros(len(scores), bool)
    return ScoredTrace(
        key, task, "a", as_array(polarities), calls, {"m": as_array(scores)}, outcome
    )


def test_each_way_of_reducing_steps_selects_its_own_attempt():
    attempts = [
        trace(1, 0, [1, 1, 1], [0.6, 0.6, 0.6], "success"),  # the best lowest step
        trace(2, 0, [1, -1, 1], [0.99, 0.5, 0.9], "failure"),  # the best product and mean
        trace(3, 0, [-1, 1, 1], [0.1, None, 0.95], "success"),  # the best last step
        trace(4, 0, [-1, 1, 1], [0.1, 0.1, 0.95], "failure"),  # tied with it
    ]
    result = Comparison(attempts, {"m": False}).result()
    ways = ("random", "min", "product", "last", "mean", "oracle")
    assert [result["best_of_n"][way] for way in ways] == [0.5, 1, 0, 0.5, 0, 1]
    assert (result["n_steps"], result["unscored_steps"]) == (11, 1)
    assert result["misses"]["wrong_steps"][0] == {"pk": 2, "step": 1, "score": 0.5}


@pytest.mark.parametrize("traces", [[], [trace(1, 0, [1], [0.5])], [trace(1, 0, [None], [0.5])]])
def test_too_few_labels_give_reasons_and_no_figures(traces):
    result = Comparison(traces, {"m": False}).result()
    assert (result["auroc"], result["baseline_auroc"], result["first_error_f1"]) == (None,) * 3
    assert {"auroc", "baseline_auroc", "first_error_f1"} <= result["reasons"].keys()
