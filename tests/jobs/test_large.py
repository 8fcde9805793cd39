"""Past a number of rows, a job counts or draws what a request would, with the same result."""

import pytest
from django.test import Client
from django.utils import timezone

from annotations.assigning import views
from annotations.models import Sample, Trace
from jobs import large, runner
from jobs.models import Job, State
from tests.assigning.test_confirming import CONFIRM, agree
from tests.world import first_error, plain

P, HOME = "projects/p/", "/o/acme/p/p/"
REMOVE = {"action": "remove", "with_labels": True}


@pytest.fixture
def project(world):
    """Three imported traces, and the labeler's votes on two."""
    project, api = world.project(), world.api(world.lead)
    api.result(api.post(f"{P}imports/", [plain(f"t{n}") for n in range(3)]))
    for _ in range(2):
        world.label(project, world.labeler, first_error(0))
    return project


@pytest.fixture
def be_large(monkeypatch):
    return lambda: monkeypatch.setattr(large, "MOST_IN_REQUEST", 1)


@pytest.fixture
def unhurried(world):
    """The lead's browser, whose jobs stay queued."""
    pages = Client()
    pages.force_login(world.lead.user)
    return pages


def test_a_preview_over_rest_is_the_same_from_a_job(world, project, be_large):
    api, imported = world.api(world.lead), Job.objects.get().pk
    calls = [
        lambda: api.get(f"{P}imports/{imported}/undo/"),
        lambda: api.post(f"{P}traces/bulk/preview/", REMOVE | {"filter": {}}),
        lambda: api.get(f"{P}quality/labelers/{world.labeler.pk}/void/", {"since": "2020-01-01"}),
    ]
    at_once = [call().json() for call in calls]
    assert (at_once[0]["worked_on"], at_once[1]["changes"], at_once[2]["votes"]) == (2, 3, 2)
    be_large()
    assert [api.result(call()) for call in calls] == at_once


def test_a_narrow_filter_and_a_mistake_are_answered_at_once(world, project, be_large):
    be_large()
    api, preview = world.api(world.lead), f"{P}traces/bulk/preview/"
    assert api.post(preview, REMOVE | {"filter": {"id": "t0"}}).json()["changes"] == 1
    wrong = {"action": "assign", "member": "nobody@acme.test", "filter": {}}
    assert api.post(preview, wrong).status_code == 400


def test_a_script_can_spare_the_traces_that_came_after_its_preview(world, project):
    api, body = world.api(world.lead), REMOVE | {"filter": {}}
    up_to = api.post(f"{P}traces/bulk/preview/", body).json()["up_to"]
    world.add(project, [plain("later")])
    assert api.result(api.post(f"{P}traces/bulk/", body | {"up_to": up_to}))["changed"] == 3
    assert Trace.objects.get().external_id == "later"
    body["filter"] = {"id": "new"}
    body["up_to"] = api.post(f"{P}traces/bulk/preview/", body).json()["up_to"]
    world.add(project, [plain("new")])
    assert api.result(api.post(f"{P}traces/bulk/", body))["changed"] == 0
    assert api.post(f"{P}traces/bulk/", REMOVE | {"traces": [1], "up_to": 1}).status_code == 400


def test_a_reload_counts_again_and_so_does_a_late_look(world, project, be_large):
    be_large()
    pages = world.browser(world.lead)
    counted = pages.post(CONFIRM, REMOVE | {"everything": True}).url
    assert "labeler2" not in pages.get(counted).text
    world.label(project, world.labeler2, first_error(0))
    again = pages.get(counted).url
    Job.objects.update(finished_at=timezone.now() - large.SHOWN_WITHIN)
    last = pages.get(again).url
    assert len({counted, again, last}) == 3
    assert "labeler2@acme.test</bdi>: 1 trace" in pages.get(last).text


def test_a_read_only_token_cancels_the_count_that_it_started(world, project, be_large, monkeypatch):
    be_large()
    monkeypatch.setattr("jobs.services.wake", lambda *ids: None)
    api = world.api(world.lead, read_only=True)
    for path in (
        f"imports/{Job.objects.get().pk}/undo/",
        f"quality/labelers/{world.labeler.pk}/void/",
    ):
        job = api.get(P + path).json()
        assert api.post(f"{job['url']}cancel/").json()["state"] == "cancelled"


def test_the_question_before_a_bulk_action_waits_for_its_count(world, project, be_large, unhurried):
    be_large()
    sent = [unhurried.post(CONFIRM, REMOVE | {"everything": True}).url for _ in range(2)]
    job = Job.objects.get(kind="bulk_preview")
    assert sent == [f"{CONFIRM}?job={job.pk}"] * 2
    waiting = unhurried.get(sent[0]).text
    assert "The result will appear here" in waiting and "will be deleted" not in waiting
    runner.run(job.org_id, job.pk)
    world.add(project, [plain("later")])

    pages = world.browser(world.lead)
    assert pages.get(f"{sent[0]}&status=open").url == f"{HOME}traces/?status=open"
    asked = pages.get(sent[0])
    for text in ("3 traces will be deleted", "labeler@acme.test</bdi>: 2 traces", "Counted on"):
        assert text in asked.text
    agree(pages, asked)
    assert Trace.objects.get().external_id == "later"


def test_the_selection_is_counted_only_as_far_as_the_table_counts(world, project, monkeypatch):
    monkeypatch.setattr(views, "MAX_COUNT", 2)
    assert world.browser(world.lead).get(f"{HOME}traces/count/").text.endswith("more than 2")


def test_a_count_of_votes_is_shown_only_for_its_person_and_day(world, project, be_large):
    be_large()
    pages, page = world.browser(world.lead), f"{HOME}quality/labelers/{world.labeler.pk}/void/"
    counted = pages.get(page).url
    assert "Void 2 votes" in pages.get(counted).text
    assert "No votes to void" in pages.get(f"{counted}&since=2999-01-01", follow=True).text
    assert "at most 200 characters" in pages.post(counted, {"reason": "x" * 201}).text
    assert "/voidings/" in pages.post(counted).url
    for stale in (pages.get, pages.post):
        assert "No votes to void" in stale(counted, follow=True).text


def test_a_large_imports_page_counts_an_undo_when_asked(world, project, be_large):
    be_large()
    pages, page = world.browser(world.lead), f"{HOME}imports/{Job.objects.get().pk}/"
    assert "Undo this import" not in pages.get(page).text
    counted = pages.post(f"{page}undo/", {"count": ""}).url
    assert "people have worked on 2 of its traces" in pages.get(counted).text
    assert "Check whether it can be undone" in pages.get(counted).text
    assert "Someone has worked on 2 traces" in pages.post(f"{page}undo/").text
    assert Trace.objects.count() == 3


def test_a_job_draws_a_sample_once_and_draws_on(world, project, be_large, unhurried):
    be_large()
    for _ in range(2):
        waiting = unhurried.post(f"{HOME}reports/samples/", {"tasks": 1}, follow=True)
    for text in (waiting.text, unhurried.get(f"{HOME}reports/samples/").text):
        assert "Drawing a sample" in text and "No samples yet" not in text
    assert not Sample.objects.exists()
    jobs = Job.objects.filter(kind="sample")
    for _ in range(2):  # as if its worker had died just before it could say that it was done
        jobs.update(state=State.QUEUED)
        runner.run(world.org.pk, jobs.get().pk)
    sample, api = Sample.objects.get(), world.api(world.lead)
    assert jobs.get().result == {"id": sample.pk, "size": 1}
    assert api.result(api.send("PUT", f"{P}samples/{sample.pk}/", {"tasks": 3}))["size"] == 3
    assert api.send("PUT", f"{P}samples/{sample.pk}/", {"tasks": 2}).status_code == 400
