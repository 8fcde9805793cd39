"""The `compare` report, with a judge who is blind to the worse agent's errors."""

import numpy as np

from analytics.stats.compare import Comparison, Rollout, Tally
from analytics.stats.corrected import Counts, Estimate, difference
from annotations.models import Drawn, Trace
from annotations.revisions import NewRevision, get_source, record_many
from annotations.rules import rules_of
from annotations.work.settle import settle_ids
from tests.world import plain, rated


def test_intervals_cover_and_the_estimate_beats_people_alone_despite_a_biased_judge():
    rng = np.random.default_rng(0)
    sizes = rng.integers(2, 15, (200, 2))
    found = rng.binomial(sizes, rng.beta(0.4, 1.2, (200, 1)) * [0.7, 1])
    judged, truth = rng.binomial(found, [0.95, 0.6]), found.sum(axis=0) / sizes.sum(axis=0)
    covered, errors = [], []
    for _ in range(200):
        counts = Counts(sizes, judged, rng.permutation(200) < 30, found)
        both = [Estimate(counts, group, counts.trust) for group in (0, 1)]
        rates = zip(
            [*(one.rate for one in both), difference(*both)], [*truth, *np.diff(truth)], strict=True
        )
        covered.append([rate["low"] <= true <= rate["high"] for rate, true in rates])
        errors.append([one.value - truth[1] for one in (both[1], Estimate(counts, 1, 0))])
    ours, peoples = np.square(errors).mean(axis=0)
    assert np.mean(covered, axis=0).min() >= 0.93 and ours < 0.5 * peoples


def rollouts(labeled, tasks=40):
    """Keys are 2 × task, plus 1 for v2. That has one wrong step in every other task."""
    for task in range(tasks):
        for place, group in enumerate(("v1", "v2")):
            errors = place * (task % 2)
            final = Tally(errors, not errors, ["loop"] * errors) if task in labeled else None
            yield Rollout(2 * task + place, 4, task, group, final, [Tally(0, None, ())])


def test_only_the_finished_start_of_the_draw_counts():
    places = {key: key // 2 for key in range(40)}
    plain = Comparison(list(rollouts(range(10))), places).result()
    picked = Comparison(list(rollouts([*range(10), *range(11, 40, 2)])), places).result()
    assert plain["groups"] == picked["groups"]
    v2 = plain["groups"]["v2"]
    assert (v2["sampled_tasks"], v2["error_rate"]["value"], v2["judges_only"]) == (10, 0.125, 0)
    assert v2["success_rate"]["estimate"]["value"] == 0.5
    assert v2["categories"]["loop"]["estimate"]["value"] == 0.125
    assert plain["groups"]["v1"]["error_rate"]["high"] > 0.05  # no error seen is not none at all


def test_the_advised_number_of_tasks_settles_it_and_a_census_is_exact():
    def pair(tasks):
        places = {key: key // 2 for key in range(2 * tasks)}
        return Comparison(list(rollouts(range(tasks))), places).result()["differences"][0]

    first = pair(8)
    assert first["error_rate"]["low"] < 0 < pair(8 + first["more_tasks"])["error_rate"]["low"]
    assert pair(40)["error_rate"] == {"value": 0.125, "low": 0.125, "high": 0.125}


def test_groups_without_shared_tasks_are_compared_unpaired():
    apart = [one for one in rollouts(range(40)) if (one.task < 20) == (one.group == "v1")]
    [pair] = Comparison(apart, {one.key: one.task for one in apart}).result()["differences"]
    assert (pair["paired"], pair["error_rate"]["value"], pair["worse"]) == (False, 0.125, [])


def test_the_report_corrects_the_judge_and_links_the_tasks_that_got_worse(world):
    records = [
        plain(f"{task}/{agent}", 2, task_id=f"task<{task}>", agent_model=agent)
        for task in range(30)
        for agent in ("v1", "v2")
    ]
    project, lead = world.project("per_step", traces=records), world.api(world.lead)
    rules = rules_of(project)

    def write(kind, traces, wrong_agent):
        answers = []
        for trace in traces:
            labels = ["correct", "incorrect" if trace.agent_model == wrong_agent else "correct"]
            answers.append(
                NewRevision(trace.pk, rules.config.derive(rated(*labels), trace.content))
            )
        record_many(get_source(project, kind, kind), rules.version, answers)
        settle_ids(rules, [trace.pk for trace in traces])

    def report(**options):
        return lead.post("projects/p/reports/", {"kind": "compare", "options": options})

    write("model", Trace.objects.select_related("body"), "v1")
    alone = lead.result(report())
    assert alone["groups"]["v1"]["judges_only"] == 0.5 and not alone["groups"]["v1"]["error_rate"]
    assert "Draw a random sample" in alone["differences"][0]["conclusion"]
    assert "nothing is compared" in lead.result(report(group_by="batch"))["warnings"][0]
    sample = lead.post("projects/p/samples/", {"tasks": 20}).json()["id"]
    assert "must finish" in lead.result(report())["differences"][0]["conclusion"]

    write("reference", [row.trace for row in Drawn.objects.all()], "v2")
    world.add(project, [plain("late", 2, agent_model="v3")])
    result = lead.result(report(group_by="agent_model", sample=sample, sources=["model"]))
    assert [group["error_rate"]["value"] for group in result["groups"].values()] == [0, 0.5]
    [pair] = result["differences"]
    assert pair["conclusion"].startswith("v1 has fewer wrong steps than v2")
    assert (pair["judges_only"], pair["worse_tasks"], result["outside_traces"]) == (-0.5, 20, 1)
    client, url = world.browser(world.client), f"/o/acme/p/p/reports/{result['report']}/"
    assert (
        pair["worse"][0]["task"].replace("<", "&lt;").replace(">", "&gt;") in client.get(url).text
    )
    behind = lead.get(f"projects/p/reports/{result['report']}/traces/", {"of": ["worse", 0, 0]})
    assert [trace["pk"] for trace in behind.json()["traces"]] == pair["worse"][0]["traces"]
    assert f"Sample {sample}: 20 tasks" in client.get("/o/acme/p/p/reports/new/compare/").text
    for field, value in (
        ("sample", sample + 1),
        ("sources", ["panel"]),
        ("sources", ["reference"]),
    ):
        assert field in report(**{field: value}).json()["errors"]
