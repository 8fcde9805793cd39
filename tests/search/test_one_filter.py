import json

from exports.models import Export
from tests.search.helpers import chat, found
from tests.world import first_error


def exported(api, result):
    url = next(file["url"] for file in result["files"] if file["rows"])
    return [json.loads(line) for line in api.get(url).getvalue().splitlines()]


def test_a_saved_view_drives_bulk_actions_reports_and_exports(world):
    records = [chat(f"t{n}", "refund" if n % 2 else "other", reward=n % 3) for n in range(60)]
    project = world.project(traces=records)  # and not indexed yet
    for _ in range(6):
        world.label(project, world.labeler, first_error(0))
    api, line = world.api(world.lead), 'view:"Bad refunds"'
    view = {"name": "Bad refunds", "filter": {"search": "refund reward:0", "order": "-steps"}}
    assert api.post("projects/p/views/", view).status_code == 201
    assert api.post("projects/p/views/", view | {"filter": {"search": line}}).status_code == 400
    confirm = "/o/acme/p/p/traces/confirm/?search=refund"
    asked = world.browser(world.lead).post(confirm, {"action": "remove", "everything": "on"})
    assert asked.status_code == 409

    body = {"action": "prioritize", "priority": 3, "filter": {"search": line}}
    assert api.result(api.post("projects/p/traces/bulk/", body))["changed"] == 10
    assert found(api, "priority:3") == " ".join(f"t{n}" for n in range(3, 60, 6))
    for path, body in (("reports", {"kind": "errors"}), ("exports", {"format": "annotations"})):
        refused = api.post(f"projects/p/{path}/", body | {"options": {"search": "a:b"}})
        assert "There is no filter" in refused.json()["detail"]
    report = api.result(
        api.post("projects/p/reports/", {"kind": "errors", "options": {"search": line}})
    )
    assert report["total_traces"] == 1
    body = {"format": "annotations", "options": {"search": f"{line} labeler:labeler@acme.test"}}
    result = api.result(api.post("projects/p/exports/", body))
    assert [row["id"] for row in exported(api, result)] == ["t3"]
    # Its line names a person.
    assert world.api(world.client).get(f"projects/p/exports/{result['id']}/").status_code == 404


def test_an_export_holds_the_reward_of_its_time(world):
    project = world.project(traces=[chat("a", "Done")])
    world.label(project, world.labeler, first_error(0))
    api = world.api(world.lead)
    api.post("projects/p/trace-updates/", {"traces": [{"id": "a", "reward": 0.25}]})
    result = api.result(api.post("projects/p/exports/", {"format": "annotations"}))
    api.post("projects/p/trace-updates/", {"traces": [{"id": "a", "reward": 1}]})
    Export.objects.update(folder="")
    rebuilt = api.result(api.post(f"projects/p/exports/{result['id']}/rebuild/"))
    assert exported(api, rebuilt)[0]["trace"]["metadata"] == {"reward": 0.25}


def test_clients_read_only_what_they_could_have_searched_for_themselves(world):
    project = world.project(traces=[chat("a", "Done")])
    world.label(project, world.labeler, first_error(0))
    lead, client = world.api(world.lead), world.api(world.client)
    views = {"open": {"search": "reward:0", "status": "final"}, "ours": {"skipped": "true"}}
    for name, filter in (views | {"outer": {"search": "view:ours"}}).items():
        lead.post("projects/p/views/", {"name": name, "filter": filter})
    shared = ["model:v2 meta.team:a@b label:incorrect", "view:open"]
    private = ["sloppy", "-holder:*", "view:outer", "label.labeler@acme.test:correct"]
    for line in shared + private:
        body = {"kind": "errors", "options": {"search": line}}
        job = lead.post("projects/p/reports/", body).json()
        read = client.get(f"projects/p/reports/{job['id']}/")
        assert read.status_code == (200 if line in shared else 404), line
    body = {"format": "annotations", "options": {"search": "done"}}
    assert client.result(client.post("projects/p/exports/", body))["stats"]["exported"] == 1
    body["options"]["search"] = "purpose:gold"
    assert client.post("projects/p/exports/", body).status_code == 400
