"""Scores come in, are measured, and lead to more labels."""

import json
import re

import pytest
from django.http import JsonResponse

from annotations.models import Trace
from annotations.models.traces import MAX_PRIORITY
from tests.exports.helpers import pull
from tests.loopback import serving
from tests.shared_data import shared
from tests.world import first_error, plain

P = "projects/p/"


def push(api, source, scores, **fields):
    lines = (json.dumps({"id": id, "step_scores": values}) for id, values in scores)
    content = "\n".join(lines).encode()
    return api.result(api.upload(f"{P}score-imports/", content, source=source, **fields))


def report(api, **options):
    return api.result(api.post(f"{P}reports/", {"kind": "reward_model", "options": options}))


def ids(api, **query):
    return [row["id"] for row in api.get(f"{P}traces/", query).json()["results"]]


def model_url(api):
    return f"{P}reward-models/{api.get(f'{P}reward-models/').json()['results'][-1]['id']}/"


def test_bad_lines_are_refused_and_the_rest_are_for_staff(world):
    project, api = world.project(traces=3), world.api(world.lead)
    good = [("t0", [0.9, None, 0.4321]), ("t1", [0.2, 1, 1])]
    bad = [("t2", [1, 1]), ("t2", [1, True, 1]), ("t9", []), ("t\0", []), (None, [])]
    result = push(api, "step-100", good + bad)
    assert (result["created"], [p["line"] for p in result["problems"]]) == (2, [3, 4, 5, 6, 7])
    assert "has 3 steps, and this line has 2 scores" in result["problems"][0]["message"]
    assert push(api, "step-100", good)["unchanged"] == 2
    labels = api.upload(f"{P}score-imports/", b'{"id": "t0"}', source="step-100")
    assert "holds no scores" in api.get(labels.json()["url"]).json()["error"]

    assert ids(api, search="score.step-100:<0.3") == ["t1"]
    assert ids(api, search="score:none") == ["t2"]
    assert ids(api, order="score.step-100") == ["t1", "t0", "t2"]
    trace = world.take(project, world.labeler).trace
    for member in (world.lead, world.reviewer, world.labeler, world.client):
        is_staff, own = member in (world.lead, world.reviewer), world.api(member)
        page = world.browser(member).get(f"/o/acme/p/p/traces/{trace.pk}/")
        assert ("step-100" in page.text) == is_staff
        assert ("step-100" in own.get(f"{P}traces/{trace.pk}/").json()["step_scores"]) == is_staff
        assert (own.get(f"{P}traces/", {"search": "score:<1"}).status_code == 200) == is_staff
        for query in ({"order": "-score.step-100"}, {"columns": "score.step-100"}):
            table = world.browser(member).get("/o/acme/p/p/traces/", query)
            assert (">0.432<" in table.text) == is_staff


def test_the_report_on_public_labels_has_the_published_baseline(world):
    world.project("ternary")
    api = world.api(world.lead)
    api.result(
        api.upload(f"{P}imports/", shared("data/agentprocessbench/hotpotqa.jsonl").read_bytes())
    )
    export = pull(api, "trl_prm", split=0.3).id
    finals = list(Trace.objects.values_list("external_id", "final__polarities"))
    push(
        api,
        "knows",
        [(id, [p and 3.0 * p for p in said]) for id, said in finals],
        trained_on=export,
    )
    push(api, "flat", [(id, [0.5] * len(said)) for id, said in finals])

    everything = report(api, source="knows", sources=["flat"])
    assert [model["auroc"] for model in everything["checkpoints"].values()] == [1, 0.5]
    assert everything["baseline_auroc"] == pytest.approx(0.80, abs=0.015)
    assert everything["first_error_f1"] == 1 and everything["logits"]
    assert "knows was trained on" in everything["warnings"][0]
    assert "If flat was trained on it" in everything["warnings"][1]
    page = world.browser(world.lead).get(f"/o/acme/p/p/reports/{everything['report']}/").text
    assert "<bdi>knows</bdi> · <bdi>flat</bdi>" in page
    miss = everything["misses"]["wrong_steps"][0]
    assert f"/traces/{miss['pk']}/#step-{miss['step'] + 1}" in page and "too good" in page

    unseen = report(api, source="knows", exclude_export=export)
    assert unseen["warnings"] == []
    assert unseen["excluded_tasks"] == everything["trained_on_tasks"] > unseen["n_tasks"] > 0
    assert unseen["excluded_tasks"] + unseen["n_tasks"] == everything["n_tasks"]
    for options in ({}, {"source": "nobody"}, {"source": "flat", "exclude_export": export + 99}):
        refused = api.post(f"{P}reports/", {"kind": "reward_model", "options": options})
        assert refused.status_code == 400


def test_label_next_and_the_second_look(world):
    project, api = world.project(traces=6), world.api(world.lead)
    world.label(project, world.labeler, first_error(1))
    api.post(f"{P}trace-updates/", {"traces": [{"id": "t3", "reward": 0}]})
    said = {"record_id": "t4", "step_labels": {"0": -1, "1": -1, "2": -1}}
    api.result(
        api.upload(f"{P}label-imports/", json.dumps(said).encode(), source="j", kind="model")
    )
    push(api, "m", [(f"t{n}", [0.5 if n == 5 else 0.99] * 3) for n in range(6)])
    url, browser = model_url(api), world.browser(world.lead)

    for _twice in range(2):
        queued = api.result(api.post(f"{url}label-next/", {"count": 3}))
        assert [(trace["id"], trace["reason"]) for trace in queued["traces"]] == [
            ("t5", "least_sure"),
            ("t3", "contradicts_reward"),
            ("t4", "contradicts_judges"),
        ]
    assert world.trace(project, "t5").priority == 3
    assert world.take(project, world.labeler).trace.external_id == "t5"

    page = url.replace(P, "/o/acme/p/p/")
    shown = browser.post(page, {"second_look": "", "look-confidence": 91}, follow=True).text
    assert re.search(r'name="look-confidence" value="91(\.0)?"', shown)
    assert "#step-2" in shown and "3 of 5 waiting traces" in shown
    (doubt,) = api.get(f"{url}second-look/").json()["results"]
    assert (doubt["id"], [step["step"] for step in doubt["steps"]]) == ("t0", [1, 2])
    browser.post(f"{page}second-look/{doubt['pk']}/keep/")
    assert api.result(api.post(f"{url}second-look/"))["doubted"] == 0


def test_scores_are_fetched_from_a_pooling_endpoint(world, settings):
    world.project(traces=[plain("t0", 2), plain("t1", task_description="<extra_0>"), plain("odd")])
    api, asked = world.api(world.lead), []

    def pooling(request):
        asked.append(body := json.loads(request.body))
        assert (request.path, body["task"]) == ("/pooling", "token_classify")
        assert request.headers["Authorization"] == "Bearer key"
        rows = body["input"].count("<extra_0>") + ("Task odd" in body["input"])
        return JsonResponse({"data": [{"data": [[0.75, 0.25]] * rows}]})

    with serving(pooling) as address:
        settings.PRM_OUTBOUND_HOSTS = [address.removeprefix("http://")]
        made = {"name": "m", "base_url": f"{address}/v1", "model": "prm", "api_key": "key"}
        assert api.post(f"{P}reward-models/", made).json()["has_key"]
        result = api.result(api.post(f"{(url := model_url(api))}fetch/"))
        assert (result["created"], result["problems"][0]["id"]) == (2, "odd")
        assert "gave 4 scores for 3 steps" in result["problems"][0]["message"]
        again = api.get(api.post(f"{url}fetch/").json()["url"]).json()
    assert (len(asked), again["state"]) == (4, "failed")
    stored = api.get(f"{url}scores/").json()["results"]
    assert [row["step_scores"] for row in stored] == [[0.25] * 2, [0.25] * 3]
    assert api.send("PATCH", url, {"base_url": f"{address}/other"}).status_code == 400


def test_inputs_are_the_text_that_trains_in_pages_of_few_steps(world):
    project = world.project(traces=[plain("t0"), plain("long", 2000), plain("last")])
    api = world.api(world.lead)
    world.label(project, world.labeler, first_error(None))
    page = api.get(f"{P}score-inputs/").json()
    assert [row["id"] for row in page["results"]] == ["t0", "long"]
    assert [row["id"] for row in api.get(page["next"]).json()["results"]] == ["last"]
    (row,) = pull(api, "trl_prm").lines("train.jsonl")
    assert page["results"][0] == {"id": "t0", **{k: row[k] for k in ("prompt", "completions")}}


def test_label_next_leaves_a_sample_ahead_and_gives_way_to_a_target(world):
    project, api = world.project(traces=4), world.api(world.lead)
    push(api, "m", [(f"t{n}", [0.5 + n / 10] * 3) for n in range(4)])
    url = model_url(api)
    for nothing in ("id:t9", "judge:error", "colour:red"):
        assert (
            "search" in api.post(f"{P}samples/", {"tasks": 1, "search": nothing}).json()["errors"]
        )
    assert api.post(f"{P}samples/", {"tasks": 4, "search": "steps:3 t0"}).json()["traces"] == 1
    assert api.result(api.post(f"{url}label-next/", {"count": 2}))["queued"] == 2
    sampled, *others = (world.trace(project, f"t{n}").priority for n in range(4))
    assert sampled > MAX_PRIORITY and others == [2, 1, 0]
    assert str(sampled) not in world.browser(world.lead).get("/o/acme/p/p/traces/").text

    assert api.send("PUT", f"{P}target/", {"accuracy": 0.9, "sources": ["m"]}).status_code == 200
    for refused in (
        api.post(f"{url}label-next/", {"count": 2}),
        api.send("PATCH", url, {"name": "other"}),
        api.send("DELETE", url),
    ):
        assert refused.status_code == 409 and "accuracy target" in refused.text
    page = world.browser(world.lead).get(url.replace(P, "/o/acme/p/p/")).text
    assert "has an accuracy target" in page and "Queue these traces first" not in page


def test_a_failed_import_and_a_deleted_export_mislead_nobody(world):
    project, api = world.project(traces=2), world.api(world.lead)
    world.label(project, world.labeler, first_error(1))
    export = pull(api, "trl_prm").id
    push(api, "m", [("t0", [0.9, 0.1, 0.2]), ("t1", [1, 1, 1])], trained_on=export)
    edit = model_url(api).replace(P, "/o/acme/p/p/") + "edit/"
    api.upload(f"{P}score-imports/", b'{"id": "t0"}', source="empty")
    assert ids(api, search="score:<0.3") == ["t0"]

    assert api.send("DELETE", f"{P}exports/{export}/").status_code == 204
    (warning,) = report(api, source="m", search="id:t0")["warnings"]
    assert f"export {export}, which no longer exists" in warning
    assert f'value="{export}" selected' in world.browser(world.lead).get(edit).text
