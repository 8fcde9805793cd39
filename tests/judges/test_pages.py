"""A lead's way through the judge pages."""

from annotations.rules import rules_of
from exports.models import Export
from jobs.models import Job
from tests.judges.simulated import judged_project

PAGES = "/o/acme/p/p/judges/"


def test_a_lead_makes_a_judge_tries_it_and_runs_it(world, model):
    _, votes = judged_project(world, 6, 5)
    browser = world.browser(world.lead)
    form = {"name": "mine", "model": "m", "reply_tokens": 100, "concurrency": 2, "prompt": "Mine."}
    refused = browser.post(f"{PAGES}new/", form | {"base_url": "not an address"})
    assert "Give a full address" in refused.text and "Mine." in refused.text
    judge = browser.post(f"{PAGES}new/", form | {"base_url": model.url}).url

    equal = (votes.truth.reshape(6, -1)[:5] == [0, 0, 0, 2]).sum()
    trial = browser.post(judge, {"trial": ""}, follow=True).text
    assert f"{equal} of 20" in trial and trial.count(">Why 4.</td>") == 5

    stopped = browser.post(judge, {"token_budget": 1}, follow=True)
    assert "6 traces are left" in stopped.text
    resumed = browser.post(stopped.request["PATH_INFO"], {"token_budget": ""}, follow=True)
    assert "Resume" not in resumed.text and len(model.requests) == 11


def test_shares_are_typed_as_percentages_and_kept_for_the_next_fit(world):
    project, _ = judged_project(world, 40, 30)
    browser = world.browser(world.lead)
    browser.post(PAGES, {"source": "j0", "blind_share": 25})
    assert rules_of(project).blind_share == 0.25
    form = {"audit_share": 35, "doubt_confidence": 80}
    page = browser.post(f"{PAGES}triage/", form, follow=True).text
    assert Job.objects.get(kind="triage").result["audit_share"] == 0.35
    assert 'name="audit_share" value="35"' in page and "Accuracy against human effort" in page

    assert 'exports/new/?panel"' in page
    url = "/o/acme/p/p/exports/new/?panel"
    form = browser.get(url).context["form"]
    browser.post(
        url, {f.name: f.value() for f in form if f.value() is not None and f.value() is not False}
    )
    assert Export.objects.get().stats["labels"]["panel"] == 10
