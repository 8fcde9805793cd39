"""A lead's way through the judge pages."""

from annotations.guidelines.services import publish
from annotations.models import Trace
from annotations.rules import rules_of
from exports.models import Export
from jobs.models import Job
from judges.versions import is_held_out
from tests.judges.lead import Lead
from tests.judges.simulated import judged_project

PAGES = "/o/acme/p/p/judges/"


def test_a_lead_makes_a_judge_tries_it_and_runs_it(world, model):
    _, votes = judged_project(world, 6, 5)
    browser = world.browser(world.lead)
    form = {"name": "mine", "model": "m", "reply_tokens": 100, "concurrency": 2, "prompt": "Mine."}
    refused = browser.post(f"{PAGES}new/", form | {"base_url": "not an address"})
    assert "Give a full address" in refused.text and "Mine." in refused.text
    judge = browser.post(f"{PAGES}new/", form | {"base_url": model.url}).url

    shown = [not is_held_out(trace) for trace in Trace.objects.order_by("pk")[:5]]
    equal = (votes.truth.reshape(6, -1)[:5][shown] == [0, 0, 0, 2]).sum()
    trial = browser.post(judge, {"trial": ""}, follow=True).text
    assert f"{equal} of {4 * sum(shown)}" in trial and trial.count(">Why 4.</td>") == 5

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


def test_a_provider_fills_in_the_form_and_the_start_form_says_what_a_run_takes(world, model):
    lead, browser = (
        Lead(world, model, 3, input_price=1000, output_price=2000),
        world.browser(world.lead),
    )
    form = browser.get(f"{PAGES}new/?provider=anthropic").context["form"]
    assert (form["base_url"].value(), form["structured"].value()) == (
        "https://api.anthropic.com/v1",
        False,
    )
    expected = lead.api.get(f"{lead.path}estimate/", {"search": "-id:t0"}).json()
    path = f"{PAGES}{lead.path.split('/')[-2]}/estimate/"
    page = browser.get(path, {"search": "-id:t0"}).text
    assert f">{expected['tokens']:,}<" in page and f">{expected['cost']:.2f}" in page
    assert "There is no filter" in browser.get(path, {"search": "modle:x"}).text


def test_a_stale_edit_page_saves_only_what_was_changed_on_it(world, model):
    lead, browser = Lead(world, model), world.browser(world.lead)
    url = f"{PAGES}{lead.path.split('/')[-2]}/edit/"
    page = browser.get(url)
    assert 'name="shown"' in page.text
    stale = {field.name: field.value() for field in page.context["form"] if field.value()}
    stale["prompt"] = stale["prompt"].replace("\n", "\r\n")

    publish(world.lead, lead.project, "New guidelines.")
    lead.change(model="theirs")
    assert browser.post(url, stale | {"concurrency": 2}).status_code == 302
    saved = lead.api.get(lead.path).json()
    assert [saved[k] for k in ("model", "concurrency", "prompt", "has_key")] == [
        "theirs",
        2,
        "",
        True,
    ]

    lead.change(prompt="Theirs.")
    assert "set this to “Theirs.”" in browser.post(url, stale | {"prompt": "Mine."}).text
    assert lead.api.get(lead.path).json()["prompt"] == "Theirs."
