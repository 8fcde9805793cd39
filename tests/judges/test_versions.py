"""Writing a prompt, knowing what it costs, comparing its versions and going back to one."""

import json

import pytest

from annotations.models import Annotation, Trace
from annotations.schemes import PRESETS, parse_config
from judges.prompt import default_prompt, definitions
from judges.versions import HELD_OUT, is_held_out
from prmplatform.projects.services import change_config
from tests.judges.lead import Lead, stored
from tests.world import plain, rated


def test_each_label_has_a_definition_of_its_own():
    text = PRESETS["per_step"]
    graded = text.replace("unnecessary", "harmful").replace("recovery", "fine")
    for config in map(parse_config, (text, graded, PRESETS["ternary"])):
        labels = config.step_scheme.labels
        assert len(set(definitions(labels).values())) == len(labels)
    config = parse_config(
        text.replace("score: 0.25", "score: 0.25\n          definition: It undoes harm.")
    )
    assert "score 0.25): It undoes harm." in default_prompt(config, config.step_scheme, "")


def test_a_judge_gives_the_projects_categories_where_a_label_takes_one(world, model):
    said = [("correct", "Other"), ("incorrect", "Logic error"), ("incorrect", "Made up")]
    steps = {n: {"label": x, "category": category} for n, (x, category) in enumerate(said, 1)}
    model.respond = lambda body: model.says(json.dumps({"steps": steps}))
    Lead(world, model, preset="per_step", prompt="Mine.").run()
    body = model.requests[0][2]
    entry = body["response_format"]["json_schema"]["schema"]["$defs"]["step"]["properties"]
    assert "Logic error" in entry["category"]["enum"]
    assert '"Logic error"' in body["messages"][0]["content"]
    details = Annotation.objects.get().current.content["process_reward"]["step_details"]
    assert [step.get("error_category") for step in details.values()] == [None, "Logic error", None]


def test_the_estimate_follows_the_filter_and_learns_from_a_trial(world, model):
    def respond(body):
        read = sum(len(message["content"]) for message in body["messages"]) // 4
        status, reply, headers = model.says(
            model.labels(*["correct"] * len(model.steps_in(body))), read=read
        )
        reply["usage"]["completion_tokens"] = 100 * len(model.steps_in(body))
        return status, reply, headers

    model.respond = respond
    traces = [plain(f"t{n}", 1 + n % 7) for n in range(14)]
    lead = Lead(world, model, traces, input_price=2, output_price=8)

    def estimate():
        return lead.api.get(f"{lead.path}estimate/", {"search": "steps:>1"}).json()

    assert (estimate()["traces"], estimate()["calibrated"], model.requests) == (12, False, [])
    lead.run(trial=True)
    expected, spent = estimate(), lead.run(search="steps:>1")["result"]
    assert expected["tokens"] == pytest.approx(spent["tokens"], rel=0.02)
    assert expected["cost"] == pytest.approx(spent["cost"], rel=0.02)
    assert [estimate()[name] for name in ("traces", "tokens", "already_answered")] == [0, 0, 12]
    trial = lead.api.get(f"{lead.path}estimate/", {"trial": True}).json()["tokens"]
    assert trial == pytest.approx(lead.run(trial=True)["result"]["tokens"], rel=0.02)
    page = world.browser(world.lead).get(f"/o/acme/p/p/judges/{lead.path.split('/')[-2]}/estimate/")
    assert "A trial takes about" in page.text
    assert "output_price" in lead.change(output_price=None).json()["errors"]


def test_versions_are_compared_on_labeled_traces_and_held_out_steps_stay_hidden(world, model):
    said = {
        "First.": ("correct", "neutral", "neutral"),
        "Second.": ("neutral", "correct", "correct"),
    }
    model.respond = lambda body: model.says(
        model.labels(*said[body["messages"][0]["content"].split()[0]])
    )
    lead = Lead(world, model, 25, prompt="First.")
    assert lead.api.post(f"{lead.path}runs/", {"labeled": True}).status_code == 400
    for _ in range(24):
        world.label(lead.project, world.labeler, rated(*["correct"] * 3, outcome="success"))
    lead.run(labeled=True)
    lead.change(prompt="Second.")
    lead.run(labeled=True)
    assert (len(model.requests), stored()) == (48, [])

    labeled = Trace.objects.exclude(final=None)
    tuning = {trace.pk for trace in labeled if not is_held_out(trace)}
    assert set(labeled.exclude(HELD_OUT).values_list("pk", flat=True)) == tuning
    found = lead.api.get(f"{lead.path}versions/2/against/1/").json()
    for part, n in ((found["tuning"], len(tuning)), (found["held_out"], 24 - len(tuning))):
        assert (part["tasks"], part["fixed"], part["broken"]) == (n, 2 * n, n)
        assert (part["before"], part["after"]) == (0.333333, 0.666667)
    assert {(row["trace"], row["step"]) for row in found["steps"]["broken"]} == {
        (pk, 0) for pk in tuning
    }
    assert {row["trace"] for row in found["steps"]["fixed"]} == tuning
    assert found["conclusion"] == "Version 2 is better than version 1 on the held-out tasks."
    page = (
        world.browser(world.lead)
        .get(f"/o/acme/p/p/judges/{lead.path.split('/')[-2]}/versions/")
        .text
    )
    assert "+33.3" in page and page.count("#step-") == 3 * len(tuning)
    assert lead.api.get(f"{lead.path}versions/2/against/9/").status_code == 404

    result = lead.run()["result"]
    assert (result["reused"], len(model.requests), len(stored())) == (24, 49, 25)


def test_going_back_to_a_version_asks_the_endpoint_nothing(world, model, settings):
    lead = Lead(world, model, 2)
    lead.run()
    first = stored()
    world.add(lead.project, [plain("later")])
    lead.change(prompt="Second.", model="other")
    model.respond = lambda body: model.says(model.labels(*["neutral"] * 3))
    lead.run()
    settings.PRM_OUTBOUND_HOSTS = []
    for reused in (2, 0):
        result = lead.job(lead.api.post(f"{lead.path}versions/1/use/"))["result"]
        assert (result["reused"], result["other_versions"], result["tokens"]) == (reused, 1, 0)
        assert sorted(stored()) == [*first, ["neutral"] * 3] and len(model.requests) == 5
    judge = lead.api.get(lead.path).json()
    assert (judge["prompt"], judge["model"]) == ("", "m")
    versions = lead.api.get(f"{lead.path}versions/").json()["versions"]
    assert [(one["number"], one["is_current"]) for one in versions] == [(2, False), (1, True)]
    lead.job(lead.api.post(f"{lead.path}versions/2/use/"))
    assert stored() == [["neutral"] * 3] * 3


def test_only_a_change_that_the_judge_can_see_makes_a_new_version(world, model):
    lead = Lead(world, model, 2, "per_step")
    lead.run()
    renamed = PRESETS["per_step"].replace(
        "name: process_reward", "name: steps\n    renamed_from: process_reward"
    )
    change_config(world.lead, lead.project, renamed)
    world.add(lead.project, [plain("later")])
    assert lead.api.get(f"{lead.path}estimate/").json()["already_answered"] == 2
    lead.run()
    first = stored()
    assert len(model.requests) == 3

    change_config(world.lead, lead.project, renamed.replace("Logic error", "Slip"))
    model.respond = lambda body: model.says(model.labels(*["incorrect"] * 3))
    lead.run()
    result = lead.job(lead.api.post(f"{lead.path}versions/1/use/"))["result"]
    assert (result["reused"], len(model.requests), stored()) == (3, 6, first)
    page = world.browser(world.lead).get(f"/o/acme/p/p/judges/runs/{result['run']}/").text
    assert "labels have changed since this version ran" in page


def test_a_large_project_is_counted_from_a_sample(world, model, monkeypatch):
    monkeypatch.setattr("judges.sampling.MOST_READ", 6)
    lead = Lead(world, model, 15)

    def estimate(search=""):
        found = lead.api.get(f"{lead.path}estimate/", {"search": search}).json()
        return [found[name] for name in ("traces", "steps", "already_answered", "counted")]

    assert (estimate(), estimate("id:t3")) == ([15, 45, 0, False], [1, 3, 0, True])
    sampled = Trace.objects.order_by("task_key").values_list("external_id", flat=True)[:6]
    assert estimate(" ".join(f"-id:{id}" for id in sampled)) == [7, 21, 0, False]
    assert lead.run(trial=True)["result"]["replies"]["answered"] == 5
    lead.run()
    assert estimate() == [0, 0, 15, False]
    assert "about 15<" in world.browser(world.lead).get("/o/acme/p/p/judges/").text
