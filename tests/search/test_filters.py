import json

import pytest

from annotations.models import Batch, Kind
from annotations.models.traces import SavedFilter
from annotations.revisions import NewRevision, derive, get_source, record
from annotations.rules import rules_of
from tests.search.helpers import chat, found, indexed, refusal, rows
from tests.world import first_error

RECORDS = [
    chat(
        "a",
        ("bash", {}, "Error: no"),
        "Done",
        model="v1",
        task_id="x",
        reward=0,
        metadata={"epoch": 10, "info": {"region": "eu", "tags": ["p", "q"], "score": 0.5}},
    ),
    chat("b", ("read", {}, "ok"), "So", "Done", model="v2", task_id="x", reward=1.0, epoch=9),
    chat("c", "Done", model="v2", reward=0.0, day="2026-03-01", info={"region": "us", "n": 2.0}),
    chat("d", "Done", epoch="late"),
]


@pytest.fixture
def project(world):
    return indexed(world, traces=RECORDS)


def says(world, project, name, **first_errors):
    rules, source = rules_of(project), get_source(project, Kind.MODEL, name)
    for id, step in first_errors.items():
        trace = world.trace(project, id)
        answer = derive(rules.config, first_error(step), trace.content)
        record(source, rules.version, NewRevision(trace.pk, answer))


def test_each_filter_finds_its_traces_and_its_negation_finds_the_others(world, project):
    says(world, project, "gpt-5.2", a=0, b=None, c=None)
    says(world, project, "small", a=0, b=2)
    world.api(world.lead).post("projects/p/guidelines/", {"text": "Be strict."})
    world.label(project, world.labeler, first_error(1))
    world.take(project, world.labeler2)
    batch = Batch.objects.create(project=project, name="Week 1")
    project.traces.filter(external_id="c").update(batch=batch)
    filters = {"agent_model": "v2", "search": "done reward:0"}
    SavedFilter.objects.create(project=project, name="Mine", filters=filters)
    api = world.api(world.lead)
    expected = {
        "model:v1,v2": "a b c",
        "task:x": "a b",
        "steps:>1.5": "a b",
        "steps:2..3": "a b",
        "tool:bash": "a",
        "failed:true": "a",
        "reward:0": "a c",
        "reward:<0.5": "a c",
        "reward:none": "d",
        "meta.info.region:eu": "a",
        "meta.info.region:*": "a c",
        "meta.info.tags:q": "a",
        "meta.info.n:2": "c",
        "meta.info.score:0.1..0.5": "a",
        "meta.epoch:>9": "a",
        "meta.day:>=2026-02": "c",
        "status:final": "a",
        'batch:"week 1"': "c",
        "batch:*": "c",
        "label:incorrect": "a",
        "first_error:2": "a",
        "first_error.small:>1": "b",
        "first_error.gpt-5.2:none": "b c",
        "judge:error": "a b",
        "judge.gpt-5.2:no_error": "b c",
        "judge.small:*": "a b",
        "disagree:small,gpt-5.2": "b",
        "disagree:final,small": "a",
        "labeler:labeler@acme.test": "a",
        "holder:labeler2@acme.test": "b",
        "guidelines:1": "a",
        "view:Mine": "c",
    }
    assert {line: found(api, line) for line in expected} == expected
    others = {line: " ".join(sorted({*"abcd"} - {*ids})) for line, ids in expected.items()}
    assert {line: found(api, f"-{line}") for line in expected} == others
    assert found(api, "model:v2 reward:0 judge:no_error") == "c"
    assert found(api, metadata="reward=0") == "a c"
    SavedFilter.objects.update(filters={"search": "view:Mine"})
    for line, cause in {
        "modle:v2": "Did you mean “model”?",
        "status:done": "Choose from: open",
        "reward:high": "needs a number",
        "model:>2": "cannot be compared",
        "judge.nobody:error": "Choose from: gpt-5.2, small.",
        "disagree:small": "Name two sources",
        "view:Mine": "names itself",
    }.items():
        assert cause in refusal(api, line)


def test_a_category_is_found_under_its_new_name(world):
    project = indexed(world, "per_step", traces=[chat("a", "One"), chat("b", "One")])
    config = rules_of(project).config.step_scheme
    old = config.categories[0]
    for detail in ({"error_category": old}, {"notes": f'"error_category":"{old}"'}):
        steps = {"0": {"label": "incorrect", **detail}}
        world.label(project, world.labeler, {"process_reward": {"step_details": steps}})
    api, text = world.api(world.lead), rules_of(project).version.text
    renamed = text.replace(old, "Renamed")
    assert api.send("PATCH", "projects/p/", {"config": renamed}).status_code == 200
    assert found(api, "category:Renamed") == found(api, f'category:"{old}"') == "a"


def test_no_filter_or_sort_tells_what_a_role_may_not_see(world, project):
    says(world, project, "small", a=0)
    world.take(project, world.labeler)
    labeler, client = world.api(world.labeler), world.api(world.client)
    assert [(row["id"], row["reward"]) for row in rows(labeler, "tool:bash")] == [("a", None)]
    for line in ("reward:0", "meta.epoch:10", "status:open", "purpose:gold", "judge:error"):
        assert "Your role cannot" in refusal(labeler, line)
    for order in ("reward", "meta.epoch", "priority", "first_error"):
        assert "Sort by one of" in refusal(labeler, order=order)
    for line in ("judge:error", "holder:*", "purpose:gold", "view:x", "disagree:small,final"):
        assert "Your role cannot" in refusal(client, line)
    assert refusal(client, "label.small:correct").endswith("there is no “small”.")
    world.api(world.lead).send("PATCH", "projects/p/", {"show_ground_truth": True})
    assert rows(labeler, "reward:0", order="reward")[0]["reward"] == 0


def test_every_order_pages_through_ties_and_missing_values(world, project):
    api = world.api(world.lead)
    for order, expected in {
        "reward": "acbd",
        "-reward": "bcad",
        "-steps": "badc",
        "meta.epoch": "badc",
        "-imported": "dcba",
    }.items():
        url, seen = f"projects/p/traces/?order={order}&page_size=1", ""
        while url:
            page = api.get(url).json()
            url, seen = page["next"], seen + page["results"][0]["id"]
        assert seen == expected, order
    assert api.get("projects/p/traces/?order=reward&cursor=WzAsIngiLDFd").status_code == 404


def test_rewards_and_metadata_can_arrive_late(world, project):
    api = world.api(world.lead)
    changes = [
        {"id": "a", "reward": 0.75, "metadata": {"info": {"region": "asia"}, "epoch": None}},
        {"id": "b", "reward": 1},
        {"id": "c", "reward": None},
        {"id": "d", "reward": -2},
        {"id": "zz", "reward": 1},
    ]
    for changed in (3, 0):
        answer = api.post("projects/p/trace-updates/", {"traces": changes})
        assert answer.json() == {"changed": changed, "unknown": ["zz"]}
    assert [row["reward"] for row in rows(api)] == [0.75, 1, None, -2]
    assert found(api, "meta.info.region:asia meta.info.tags:p -meta.epoch:*") == "a"
    detail = api.get(f"projects/p/traces/{world.trace(project, 'a').pk}/").json()
    assert detail["metadata"] == {"info": {"region": "asia", "tags": ["p", "q"]}}
    assert detail["ground_truth"]["reward"] == 0.75
    again = "\n".join(map(json.dumps, RECORDS)).encode()
    assert api.result(api.upload("projects/p/imports/", again))["unchanged"] == 4
    for bad in ({"reward": "NaN"}, {"steps": []}, {"metadata": {"x": "y" * 101_000}}):
        answer = api.post("projects/p/trace-updates/", {"traces": [{"id": "a", **bad}]})
        assert answer.status_code == 400
