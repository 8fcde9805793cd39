"""Judge runs against a server on loopback, which fails in each way that real ones do."""

import threading
import time

import pytest

from annotations.guidelines.services import publish
from annotations.models import Annotation, Trace
from jobs.models import Job
from jobs.runner import Run
from jobs.services import cancel_job
from judges.models import Judge, JudgeRun, Reply
from tenants.models import AuditEvent
from tests.judges.lead import KEY, Lead, stored
from tests.world import plain, rated


@pytest.mark.parametrize("preset", ["ternary", "first_error"])
def test_a_run_labels_each_step_with_a_reason_and_casts_no_vote(world, model, preset):
    lead = Lead(world, model, 3, preset)
    assert lead.run()["result"]["replies"]["answered"] == 3
    assert stored() == [["correct", "correct", "incorrect"]] * 3
    said = Annotation.objects.first().current.content["process_reward"]
    assert said["step_details"]["2"]["notes"] == "Why 3."
    assert set(Trace.objects.values_list("votes", "final")) == {(0, None)}
    assert JudgeRun.objects.get().tokens == 3 * 750


def test_a_judge_stands_on_the_leaderboard(world, model):
    lead = Lead(world, model)
    world.label(lead.project, world.labeler, rated(*["correct"] * 3, outcome="success"))
    lead.run()
    board = lead.api.result(lead.api.post("projects/p/reports/", {"kind": "judges"}))
    assert board["judges"]["j"]["step_acc"] == 0.666667


def test_the_judge_is_sent_the_guidelines_and_the_trace_and_nothing_private(
    world, model, monkeypatch
):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "the-operators")
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "X-Key: the-operators\nauthorization: the-operators"
    )
    lead = Lead(world, model, [plain("a", ground_truth="FORTY-TWO", score="HIDDEN")], api_key="")
    publish(world.lead, lead.project, "Guessing is an error.")
    lead.run()
    ((path, headers, body),) = model.requests
    system, user = (message["content"] for message in body["messages"])
    assert path == "/v1/chat/completions"
    assert "Guessing is an error." in system and '"neutral"' in system
    assert "look(page=2)" in user and "Page 2." in user
    assert "FORTY-TWO" not in user and "HIDDEN" not in user
    assert "the-operators" not in str(headers)


def test_a_trial_takes_five_traces_and_stores_no_label(world, model):
    lead = Lead(world, model, 7)
    result = lead.run(trial=True)["result"]
    replies = lead.api.get(f"projects/p/judge-runs/{result['run']}/replies/").json()["results"]
    assert len(replies) == len(model.requests) == 5 and stored() == []
    assert replies[0]["steps"][2] == {"label": "incorrect", "reason": "Why 3."}


def test_each_version_of_the_prompt_judges_a_trace_once(world, model):
    lead = Lead(world, model, 2, prompt="First.")
    lead.run()
    world.add(lead.project, [plain("later")])
    lead.run()
    assert len(model.requests) == 3
    for prompt in ("Second.", "First."):
        lead.change(prompt=prompt)
        lead.run()
    runs = lead.api.get(f"{lead.path}runs/").json()["results"][::-1]
    versions = [(run["prompt_version"], run["prompt"]) for run in runs]
    assert versions == [(1, "First."), (1, "First."), (2, "Second."), (1, "First.")]
    assert len(model.requests) == 6


def test_bad_replies_are_unanswered_and_never_labels(world, model):
    good = model.labels("correct", "correct", "correct")
    answers = [
        ("malformed", model.says("Looks fine \0 to me \ud83d")),
        ("malformed", model.says(None)),
        ("cut_off", model.says(good, "length")),
        ("refused", model.says(None, refusal="No.")),
        ("refused", model.says(good, "content_filter")),
        ("too_long", (400, {"error": {"code": "context_length_exceeded"}}, {})),
        ("too_long", (413, b"", {})),
        ("failed", (200, b"<html>A login page</html>", {})),
        ("failed", (200, {"choices": []}, {})),
        ("failed", (400, {"error": "Unknown parameter"}, {})),
    ]
    replies = iter(answers)
    model.respond = lambda body: next(replies)[1]
    lead = Lead(world, model, len(answers), concurrency=1)
    result = lead.run()["result"]
    assert [reply.status for reply in Reply.objects.order_by("pk")] == [s for s, _ in answers]
    assert stored() == [[None] * 3] * 7 and result["left"] == 3
    page = world.browser(world.lead).get(f"/o/acme/p/p/judges/runs/{result['run']}/").text
    assert "Cut off" in page and "Resume" in page


def test_a_task_that_is_too_long_is_reported_and_never_shortened(world, model):
    long = plain("long", task_description="word " * 5000)
    lead = Lead(world, model, [long], context_tokens=4096, reply_tokens=500)
    assert lead.run()["result"]["replies"]["too_long"] == 1 and not model.requests
    lead.change(context_tokens=None)
    model.respond = lambda body: model.says(model.labels(*["correct"] * 3), read=4096)
    assert lead.run()["result"]["replies"]["too_long"] == 1
    assert model.requests[0][2]["messages"][1]["content"].count("word") >= 5000
    assert stored() == [[None] * 3]


def test_passing_failures_are_retried(world, model):
    faults, answer = [(429, {}, {}), (503, b"", {}), None], model.respond
    model.respond = lambda body: faults.pop() if faults else answer(body)
    assert Lead(world, model).run()["result"]["replies"]["answered"] == 1
    assert len(model.requests) == 4


def test_a_server_that_stays_down_stops_the_run_which_then_resumes(world, model, settings):
    settings.PRM_JUDGE_RETRIES, answer = 1, model.respond
    model.respond = lambda body: answer(body) if len(model.requests) <= 2 else (500, b"Down", {})
    lead = Lead(world, model, 12, concurrency=1)
    job = lead.run()
    assert (job["state"], job["error"]) == ("failed", "The endpoint answered 500: Down")
    assert len(model.requests) == 2 + 5 * 2
    model.respond, model.requests = answer, []
    assert lead.resume()["result"]["replies"]["answered"] == 12
    assert len(model.requests) == 10


def test_a_server_that_never_answers_times_out(world, model, settings):
    settings.PRM_JUDGE_RETRIES, settings.PRM_JUDGE_TIMEOUT_SECONDS = 0, 0.1
    model.respond = lambda body: time.sleep(1)
    assert "did not answer in time" in Lead(world, model).run()["error"]


def test_no_more_requests_run_at_once_than_the_judge_allows(world, model):
    together, answer, open_now, seen = threading.Barrier(3), model.respond, [], []

    def respond(body):
        open_now.append(1)
        seen.append(len(open_now))
        together.wait(10)
        time.sleep(0.02)
        open_now.pop()
        return answer(body)

    model.respond = respond
    assert Lead(world, model, 9, concurrency=3).run()["result"]["replies"]["answered"] == 9
    assert max(seen) == 3


def test_a_run_keeps_within_its_budget_and_goes_on_with_a_larger_one(world, model):
    lead = Lead(world, model, 6, reply_tokens=400)
    result = lead.run(token_budget=2600)["result"]
    assert (result["tokens"], result["left"], result["out_of_budget"]) == (2250, 3, True)
    assert lead.resume()["result"]["left"] == 3
    assert lead.resume(token_budget=None)["result"]["left"] == 0
    assert len(model.requests) == 6


def test_a_cancelled_run_keeps_its_labels_and_resumes(world, model, monkeypatch):
    lead, progress = Lead(world, model, 5, concurrency=1), Run.progress

    def cancel_after_two(attempt, share):
        if Reply.objects.count() == 2:
            cancel_job(attempt.job)
        progress(attempt, share)

    with monkeypatch.context() as patch:
        patch.setattr(Run, "progress", cancel_after_two)
        lead.run()
    # In this one-connection test, stopping rolls the cancel back with the third reply.
    cancel_job(Job.objects.get())
    assert len(stored()) == 2 and len(model.requests) == 3
    assert lead.resume()["result"]["replies"]["answered"] == len(stored()) == 5
    assert JudgeRun.objects.get().tokens == 6 * 750  # the reply that was dropped was paid for


def test_only_listed_hosts_are_called_and_no_redirect_is_followed(
    world, model, new_model, settings
):
    elsewhere, lead = new_model(), Lead(world, model, 3, concurrency=1)
    assert "base_url" in lead.change(base_url=elsewhere.url, api_key="").json()["errors"]
    model.respond = lambda body: (307, b"", {"Location": f"{elsewhere.url}/chat/completions"})
    assert "redirects" in lead.run()["error"]
    settings.PRM_OUTBOUND_HOSTS = []
    assert lead.api.post(f"{lead.path}runs/").status_code == 400
    assert (len(model.requests), elsewhere.requests) == (1, [])


def test_the_key_is_sent_only_to_its_endpoint_and_never_shown(world, model):
    model.respond = lambda body: (401, {"error": f"Wrong key {KEY}"}, {})
    lead = Lead(world, model, 3, concurrency=1)
    job, judge = lead.run(), Judge.objects.get()
    assert [headers["Authorization"] for _, headers, _ in model.requests] == [f"Bearer {KEY}"]
    assert "401" in job["error"]
    edit = world.browser(world.lead).get(f"/o/acme/p/p/judges/{judge.pk}/edit/").text
    rows = [list(table.objects.values()) for table in (Judge, JudgeRun, Reply, Job, AuditEvent)]
    assert KEY not in f"{job} {lead.api.get(lead.path).text} {edit} {rows}"
    assert "api_key" in lead.change(base_url=f"{model.url}/other").json()["errors"]


@pytest.mark.parametrize(
    "wrong",
    [
        {"name": "panel"},
        {"name": "j"},
        {"api_key": "a\nb"},
        {"concurrency": 500},
        {"reply_tokens": 4000, "context_tokens": 4000},
        {"temprature": 1},
    ],
    ids=str,
)
def test_a_wrong_setting_is_named(world, model, wrong):
    body = {"name": "other", "base_url": model.url, "model": "m"} | wrong
    answer = Lead(world, model, 0).api.post("projects/p/judges/", body)
    assert list(answer.json()["errors"]) == list(wrong)[:1]


def test_deleting_a_judge_keeps_its_labels(world, model):
    lead = Lead(world, model)
    lead.run()
    assert lead.api.send("DELETE", lead.path).status_code == 204
    assert (len(stored()), Judge.objects.count()) == (1, 0)


def test_a_useless_reply_to_a_new_prompt_erases_no_label(world, model):
    lead = Lead(world, model)
    lead.run()
    replies = [
        model.says(None, refusal="No."),
        model.says("Nonsense"),
        model.says(model.labels("neutral")),
    ]
    for number, reply in enumerate(replies):
        lead.change(prompt=f"Prompt {number}")
        model.respond = lambda body, reply=reply: reply
        assert lead.run()["result"]["left"] == 0
        assert stored() == [["correct", "correct", "incorrect"]]


def test_a_run_takes_only_the_traces_of_a_saved_view(world, model):
    lead = Lead(world, model, [plain("a", 2), plain("b", 3), plain("c", 3)])
    lead.api.post("projects/p/views/", {"name": "Long", "filter": {"search": "think steps:3"}})
    assert lead.api.post(f"{lead.path}runs/", {"search": "view:Short"}).status_code == 400
    assert lead.run(search="view:Long -id:c")["result"]["replies"]["answered"] == 1
    assert Annotation.objects.get().trace.external_id == "b"
