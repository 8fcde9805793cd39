import pytest

from exports.models import Export
from exports.selectors import tasks_by_side
from exports.services import start_export
from jobs.models import Job
from tenants.errors import Conflict
from tests.exports.helpers import ask, pull, say
from tests.world import first_error, plain

SPLITS = ("train", "validation", "test")


def add(world, project, numbers):
    records = [plain(f"t{i}", 1, task_id=f"task{i}") for i in numbers]
    world.add(project, records)
    for record in records:
        say(world, project, record["id"], world.labeler, first_error(None))


def sides(export):
    files = [split for split in SPLITS if f"{split}.jsonl" in export.files]
    return {row["trace_id"]: split for split in files for row in export.lines(f"{split}.jsonl")}


def test_a_task_keeps_its_side_whatever_the_later_shares(world, api):
    project = world.project()
    add(world, project, range(10))
    first = pull(api, "trl_prm", dataset="d", split=0.3, validation=0.3)
    before = sides(first)
    assert set(before.values()) == set(SPLITS)
    assert tasks_by_side(Export.objects.get(pk=first.id)) == {
        split: {world.trace(project, id).task_key for id in before if before[id] == split}
        for split in SPLITS
    }
    assert api.send("DELETE", f"projects/p/exports/{first.id}/").status_code == 204
    add(world, project, [10])
    second = pull(api, "trl_kto", dataset="d", validation=0.999, seed=7)
    assert (second.version, second.json("manifest.json")["version"]) == (2, 2)
    assert sides(second) == before | {"t10": "validation"}
    Export.objects.update(folder="")
    rebuilt = api.result(api.post(f"projects/p/exports/{second.id}/rebuild/"))
    assert rebuilt["files"] == list(second.listed.values())


def test_two_versions_are_compared_over_rest_and_on_the_page(world, api):
    project = world.project()
    add(world, project, range(3))
    pull(api, "trl_prm", dataset="d")
    assert api.get("projects/p/datasets/d/changes/").status_code == 409
    add(world, project, [3])
    say(world, project, "t1", world.labeler, first_error(0))
    second = pull(api, "trl_prm", dataset="d", exclude_tasks=["task0"])
    assert second.left_out == {"excluded": 1}
    changes = api.get("projects/p/datasets/d/changes/").json()
    assert changes["examples"] == {"added": ["t3"], "removed": ["t0"], "relabeled": ["t1"]}
    assert (changes["unchanged"], changes["settings"]) == (1, {"exclude_tasks": [[], ["task0"]]})
    browser = world.browser(world.lead)
    page = browser.get("/o/acme/p/p/exports/datasets/d/").text
    assert "What changed from version 1 to version 2" in page
    form = browser.get(f"/o/acme/p/p/exports/new/?like={second.id}").context["form"]
    assert (form["dataset"].value(), form["exclude_tasks"].value()) == ("d", "task0")


def test_the_latest_version_is_the_newest_finished_one_that_the_caller_may_see(world, api):
    project = world.project()
    add(world, project, [0])
    pull(api, "trl_prm", dataset="d")
    pull(api, "trl_prm", dataset="d", names=True)
    third = start_export(world.lead, project, "trl_prm", {}, dataset="d")
    Export.objects.filter(pk=third.pk).update(built_at=None, folder="")
    Job.objects.filter(pk=third.pk).update(state="running")
    client = world.api(world.client)
    assert [one.get("projects/p/datasets/d/").json()["version"] for one in (api, client)] == [2, 1]
    assert [row["version"] for row in api.get("projects/p/datasets/").json()["results"]] == [2]
    assert client.get("projects/p/datasets/d/", {"version": 2}).status_code == 404
    assert ask(api, "trl_prm", dataset="d").status_code == 409
    with pytest.raises(Conflict):
        tasks_by_side(Export.objects.get(pk=third.pk))


def test_a_version_needs_a_lead_who_may_write_and_sound_options(world, api):
    world.project()
    for caller in (world.api(world.client), world.api(world.lead, read_only=True)):
        assert ask(caller, "trl_prm", dataset="d").status_code == 403
    assert "dataset" in ask(api, "trl_prm", dataset="../d").json()["errors"]
    assert "less than 1" in ask(api, "trl_prm", split=0.5, validation=0.5).text
