"""The panel and triage, on simulated judges."""

import json
from dataclasses import replace

import numpy as np
import pytest

from annotations.models import Annotation, Revision, RewardModel, StepScores, Trace
from annotations.suggestions import lot
from judges.models import PanelScore
from judges.panel import model, plan
from judges.panel.signals import signals_of
from tests.judges.simulated import STEPS, judged_project, simulate
from tests.world import plain, rated
from traceformats.reading import read_record


def knowing(votes, traces):
    return replace(votes, truth=np.where(traces[votes.trace_of], votes.truth, -1))


def triage(api, **options):
    return api.result(api.post("projects/p/triage/", options))


def test_the_panel_beats_each_judge_and_their_majority_and_knows_its_accuracy():
    votes, labeled = simulate(1500), np.arange(1500) < 300
    panel, rest = plan.convene(knowing(votes, labeled)), ~labeled[votes.trace_of]
    accuracy = (panel.labels == votes.truth)[rest].mean()
    majority = np.array([np.bincount(row).argmax() for row in votes.said])
    rivals = (np.column_stack([votes.said, majority]) == votes.truth[:, None])[rest].mean(axis=0)
    assert accuracy > rivals.max() + 0.03
    queue, _ = plan.order(panel, ~labeled, np.zeros(1500), 0)
    forecast, wrong = plan.forecast(panel, queue, 6000), votes.by_trace(panel.labels != votes.truth)
    low, high = forecast["intervals"]["accuracy"]
    assert low < accuracy < high
    for point in forecast["curve"]:
        true = 1 - wrong[queue[point["traces"] :]].sum() / 6000
        assert point["accuracy"] == pytest.approx(true, abs=0.025)
    assert [forecast["curve"][end]["effort"] for end in (0, -1)] == [0.2, 1]
    assert wrong[queue[:600]].sum() > 4 * wrong[queue[600:]].sum()


def test_the_estimate_stays_honest_after_people_labeled_the_hardest_traces():
    votes, labeled = simulate(1500, seed=1), np.arange(1500) < 60
    lots = np.random.default_rng(0).random(1500)
    queue, _ = plan.order(plan.convene(knowing(votes, labeled)), ~labeled, lots, 0.1)
    labeled[queue[:500]] = True
    panel = plan.convene(knowing(votes, labeled))
    right, known = panel.labels == votes.truth, labeled[votes.trace_of]
    estimate = plan.forecast(panel, np.flatnonzero(~labeled), 6000)["accuracy"]
    assert right[known].mean() < right[~known].mean() - 0.1
    assert estimate == pytest.approx(right[~known].mean(), abs=0.03)


def test_the_curve_has_no_second_point_right_beside_its_first():
    votes, labeled = simulate(200), np.arange(200) < 69
    panel = plan.convene(knowing(votes, labeled))
    curve = plan.forecast(panel, np.flatnonzero(~labeled), 800)["curve"]
    assert [point["effort"] for point in curve[:3]] == [0.345, 0.4, 0.45]


def test_a_labeled_step_is_not_predicted_from_its_own_task(monkeypatch):
    monkeypatch.setattr(model, "PENALTIES", [4])
    votes = simulate(40)
    own = votes.tasks[votes.trace_of] == 3
    changed = replace(votes, truth=np.where(own, (votes.truth + 1) % 3, votes.truth))
    before, after = model.predict(votes), model.predict(changed)
    assert (before[own] == after[own]).all() and (before[~own] != after[~own]).any()


def test_audits_are_spread_evenly_and_drawn_by_lot():
    votes = simulate(40)
    panel = plan.Panel(votes, votes.truth, np.repeat(np.linspace(0.4, 1, 40), STEPS))
    queue, audits = plan.order(panel, np.arange(40) >= 2, np.linspace(1, 0, 40), 0.25)
    assert queue[:8].tolist() == [2, 3, 4, 39, 5, 6, 7, 38]
    assert audits[:8].tolist() == [False, False, False, True] * 2
    assert sorted(queue) == list(range(2, 40))


@pytest.mark.parametrize("preset", ["ternary", "first_error"])
def test_triage_writes_the_panel_and_the_queue_serves_the_least_certain_first(world, preset):
    project, _ = judged_project(world, 60, 30, preset)
    world.add(project, [plain("unjudged")])
    world.take(project, world.labeler2)
    api = world.api(world.lead)
    result = triage(api, audit_share=0)
    assert [result[k] for k in ("source", "traces", "unjudged_traces")] == ["panel", 60, 1]
    scores = api.get("projects/p/triage/scores/").json()["results"]
    assert len(scores) == 60 and all(len(row["confidences"]) == STEPS for row in scores)
    waiting = sorted(scores[30:], key=lambda row: sum(row["confidences"]))
    assert world.take(project, world.labeler).trace_id == waiting[0]["trace"]
    assert not Trace.objects.filter(final__annotation__kind="model").exists()

    revisions = Revision.objects.count()
    again = triage(api)
    assert "panel" not in again["sources"] and Revision.objects.count() == revisions
    audits = PanelScore.objects.filter(audit=True)
    luckiest = sorted(Trace.objects.filter(panel_score__isnull=False, final=None), key=_lot)
    assert audits.count() == 3 and audits[0].trace in luckiest[:10]
    assert api.get("projects/p/triage/").json()["result"] == again


def _lot(trace):
    return lot(trace.digest)


def test_a_reward_model_joins_the_panel_when_it_is_named(world):
    project, votes = judged_project(world, 60, 30, "first_error")
    model = RewardModel.objects.create(project=project, name="prm")
    StepScores.objects.bulk_create(
        StepScores(reward_model=model, trace=trace, values=(-40.0 * row).tolist())
        for trace, row in zip(Trace.objects.order_by("pk"), votes.truth.reshape(-1, 4), strict=True)
    )
    api = world.api(world.lead)
    assert triage(api, sources=["j5"])["held_out_accuracy"] < 0.85
    assert triage(api, sources=["j5", "prm"])["held_out_accuracy"] > 0.95
    assert triage(api, sources=["prm"])["best_judge"] is None
    assert "Best judge" not in world.browser(world.lead).get("/o/acme/p/p/judges/triage/").text


def test_a_failed_or_repeated_call_is_a_signal():
    record = plain("t", 3, reward=0.5)
    record["steps"][2] = record["steps"][0]
    trace = read_record(record).trace
    trace.steps[1].results[0].is_error = True
    failed, failed_before, repeats, *_, reward = signals_of(trace).T.tolist()
    assert (failed, failed_before, repeats, reward) == ([0, 1, 0], [0, 0, 1], [0, 0, 1], [0.5] * 3)


def test_an_export_is_filled_from_the_panel_only_on_request(world):
    judged_project(world, 60, 30)
    api = world.api(world.lead)
    triage(api, prioritize=False)
    assert not Trace.objects.exclude(priority=0).exists()

    def rows(**options):
        made = api.result(api.post("projects/p/exports/", {"format": "prm", "options": options}))
        return [json.loads(x) for x in api.get(made["files"][0]["url"]).getvalue().splitlines()]

    sure = PanelScore.objects.filter(trace__final=None, confidence__gte=0.7).count()
    assert len(rows()) == 30 and 0 < sure < 30
    assert [row["origin"] for row in rows(fill_confidence=0.7)].count("panel") == sure


def test_a_final_label_that_the_panel_contradicts_gets_a_second_look(world):
    def slip(votes):
        votes.said[: 2 * STEPS] = 0
        votes.truth[: 2 * STEPS] = [0, 0, 2, 0] * 2

    project, _ = judged_project(world, 80, 80, change=slip)
    api = world.api(world.lead)

    def doubts():
        return {r["trace_id"]: r for r in api.get("projects/p/triage/doubts/").json()["results"]}

    assert triage(api)["accuracy"] is None
    first, second = doubts()["t0"], doubts()["t1"]
    assert [(s["step"], s["final"], s["panel"]) for s in first["steps"]] == [
        (2, "incorrect", "correct")
    ]
    assert world.trace(project).final_id
    api.post(f"projects/p/triage/doubts/{first['trace']}/keep/")
    answer = {"annotations": rated(*["correct"] * STEPS, outcome="success")}
    api.post(f"projects/p/traces/{second['trace']}/adjudication/", answer)
    assert not doubts().keys() & {"t0", "t1"}
    triage(api)
    assert not doubts().keys() & {"t0", "t1"}


@pytest.mark.parametrize("labeled", [0, 9])
def test_with_too_few_labels_triage_says_so_and_changes_nothing(world, labeled):
    judged_project(world, 12, labeled)
    page = world.browser(world.lead).post(
        "/o/acme/p/p/judges/triage/", {"audit_share": 10, "doubt_confidence": 90}, follow=True
    )
    assert f"final labels on {labeled} tasks" in page.text
    assert not Annotation.objects.filter(source__name="panel").exists()


def test_wrong_triage_options_are_named(world):
    world.project()
    for body, field in [({}, "sources"), ({"audit_share": "nan"}, "audit_share"), ({"x": 1}, "x")]:
        assert field in world.api(world.lead).post("projects/p/triage/", body).json()["errors"]
