"""Whatever a client can reach by following links holds their own projects, and no one's name."""

import re
from html import unescape

import pytest

from annotations.rules import rules_of
from annotations.work.decisions import adjudicate
from tenants.models import ProjectAccess
from tests.exports.helpers import content, pull
from tests.world import first_error, plain

HIDDEN = re.compile(r"(owner|lead|reviewer|labeler2?)@acme|rival", re.IGNORECASE)


@pytest.fixture
def project(world):
    rival = world.project(slug="rival", traces=[plain("rival-trace")])
    ProjectAccess.objects.filter(project=rival, member=world.client).delete()
    project, lead = world.project(traces=3, overlap=2), world.api(world.lead)
    for steps in ((0, 1), (2, 2)):
        for step, member in zip(steps, (world.labeler, world.labeler2), strict=True):
            world.label(project, member, first_error(step))
    adjudicate(rules_of(project), world.reviewer, world.trace(project).pk, first_error(0))
    for kind in ("agreement", "errors", "labelers"):
        lead.result(lead.post("projects/p/reports/", {"kind": kind}))
    pull(lead, "csv", labels="all")
    pull(lead, "csv", labels="all", names=True)
    pull(lead, "annotations", "rival")
    return project


def text_of(response):
    return (content(response) if response.streaming else response.content).decode(errors="replace")


def test_every_link_on_a_clients_pages_works_and_names_nobody(world, project):
    browser, waiting, seen = world.browser(world.client), {"/o/acme/"}, {}
    while waiting and len(seen) < 200:
        response = browser.get(url := waiting.pop(), follow=True)
        seen[url] = text_of(response)
        assert response.status_code == 200, url
        assert not HIDDEN.search(seen[url]), url
        links = re.findall(r'href="(?:http://testserver)?(/(?:o|api/v1/orgs)/[^"#]*)', seen[url])
        waiting |= set(map(unescape, links)) - seen.keys()
    assert not waiting
    for wanted in (r"traces/\d+/$", r"reports/\d+/$", r"step_labels\.csv"):
        assert any(re.search(wanted, url) for url in seen), wanted
    assert any("labeler-" in text for text in seen.values())


def test_over_rest_a_client_reads_progress_final_labels_and_quality(world, project):
    api = world.api(world.client)
    trace = f"projects/p/traces/{world.trace(project).pk}/"
    lists = ("projects/", "jobs/", "projects/p/exports/", "projects/p/reports/")
    for path in (*lists, trace, "projects/p/progress/"):
        answer = api.get(path)
        assert answer.status_code == 200, path
        assert not HIDDEN.search(answer.text), path
    assert [said["final"] for said in api.get(trace).json()["annotations"]] == [True]
    assert api.result(api.post("projects/p/reports/", {"kind": "agreement"}))["n_traces"] == 2
    assert api.get("projects/rival/").status_code == 404
    assert api.get("members/").status_code == api.post("projects/p/queue/next/").status_code == 403
