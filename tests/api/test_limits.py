"""Rate limits, narrowed tokens and cancelling."""

import pytest
from django.core.cache import caches

from jobs import runner
from jobs.models import Job
from jobs.services import start_job
from tenants.rest import throttle
from tests.world import plain


@pytest.fixture
def clock(monkeypatch, settings):
    settings.PRM_API_REQUESTS_PER_MINUTE = 3
    caches["local"].clear()
    now = [6_000_020.0]
    monkeypatch.setattr(throttle, "time", lambda: now[0])
    return now


def test_past_the_limit_a_caller_is_told_how_long_to_wait(api, clock):
    assert [api.get("me/").status_code for _ in range(3)] == [200] * 3
    refused = api.get("me/")
    assert (refused.status_code, refused["Retry-After"]) == (429, "40")
    assert refused["Content-Type"] == "application/problem+json"
    clock[0] += 39
    assert api.get("me/")["Retry-After"] == "1"
    clock[0] += 1
    assert api.get("me/").status_code == 200


def test_a_busy_script_holds_up_neither_its_owners_browser_nor_their_other_tokens(
    world, api, clock
):
    assert [api.get("me/").status_code for _ in range(4)][-1] == 429
    assert world.api(world.owner).get("me/").status_code == 200
    browser = world.browser(world.owner)
    assert [browser.get(api.url("me/")).status_code for _ in range(4)] == [200, 200, 200, 429]


def test_a_limit_of_zero_is_no_limit(api, clock, settings):
    settings.PRM_API_REQUESTS_PER_MINUTE = 0
    assert {api.get("me/").status_code for _ in range(5)} == {200}


@pytest.fixture
def reader(world, api):
    """An owner's token that may only read project `p`, made as a user makes it."""
    world.project(slug="q", traces=1)
    made = api.post("tokens/", {"name": "trainer", "read_only": True, "projects": ["p"]})
    narrowed = world.api(world.owner)
    narrowed.client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {made.json()['token']}"
    return narrowed


def test_a_narrowed_token_can_pull_an_export_of_its_project(reader):
    result = reader.result(reader.post("projects/p/exports/", {"format": "annotations"}))
    file = reader.get(result["files"][0]["url"])
    assert len(b"".join(file.streaming_content)) == result["files"][0]["bytes"]


def test_a_narrowed_token_sees_nothing_of_other_projects(api, reader):
    job = api.post("projects/q/exports/", {"format": "csv"}).json()
    assert [project["slug"] for project in reader.get("projects/").json()["results"]] == ["p"]
    assert reader.get("jobs/").json()["results"] == []
    for path in ("projects/q/", "projects/q/traces/", "projects/q/exports/", job["url"]):
        assert reader.get(path).status_code == 404, path
    assert reader.post(f"jobs/{job['id']}/cancel/").status_code == 404
    for path in ("members/", "teams/", "tokens/", "webhooks/", "audit/", "invitations/"):
        assert reader.get(path).status_code == 403, path


def test_a_read_only_token_is_refused_every_change_but_exports_and_reports(api, reader):
    allowed = set()
    for path, operations in api.get("/api/v1/schema/").json()["paths"].items():
        url = path.format_map(_Ids(org="acme", slug="p"))
        for method in operations.keys() - {"get"}:
            if reader.send(method.upper(), url).status_code != 403:
                allowed.add(f"{method} {path.split('}/', 1)[1].removeprefix('projects/{slug}/')}")
    assert allowed == {
        *("post exports/", "post exports/preview/", "post exports/{id}/rebuild/"),
        *("post reports/", "post jobs/{id}/cancel/", "post config/effects/"),
    }


class _Ids(dict):
    def __missing__(self, name):
        return 1


def test_a_token_limited_to_projects_cannot_make_itself_a_wider_one(world, project):
    limited = world.api(world.owner, project_ids=[project.pk])
    assert limited.post("projects/p/imports/", {"traces": [plain("new")]}).status_code == 202
    assert limited.post("tokens/", {"name": "wider"}).status_code == 403


def test_a_cancelled_job_never_runs(world, project, api):
    job = start_job("export", project, world.owner, {})
    for _ in range(2):
        answer = api.post(f"jobs/{job.pk}/cancel/")
        assert (answer.status_code, answer.json()["state"]) == (200, "cancelled")
    runner.run(job.org_id, job.pk)
    assert (Job.objects.get().state, Job.objects.get().result) == ("cancelled", None)


def test_a_finished_job_cannot_be_cancelled(api):
    job = api.post("projects/p/exports/", {"format": "csv"}).json()
    assert api.post(f"jobs/{job['id']}/cancel/").status_code == 409
    assert api.get(job["url"]).json()["state"] == "succeeded"


@pytest.mark.parametrize(("kind", "status"), [("export", 200), ("import", 403)])
def test_a_read_only_token_cancels_only_what_it_could_start(world, project, reader, kind, status):
    job = start_job(kind, project, world.owner, {})
    assert reader.post(f"jobs/{job.pk}/cancel/").status_code == status
