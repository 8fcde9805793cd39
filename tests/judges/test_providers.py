"""What hosted and local providers are known to do, played by a server on loopback."""

import json

import pytest

from annotations.schemes import PRESETS, parse_config
from jobs.runner import Stopped
from judges.completions import read_completion, read_error
from judges.models import JudgeRun, Reply
from judges.prompt import JudgeRequest
from judges.providers import PROVIDERS
from tests.judges.conftest import Model
from tests.judges.lead import KEY, Lead, stored

SCHEME = parse_config(PRESETS["ternary"]).step_scheme
GOOD = Model.labels("correct")


def read(answer, text="Short.", context=None, is_ollama=False):
    request = JudgeRequest([{"role": "user", "content": text}], 1)
    return read_completion(json.dumps(answer), request, SCHEME, context, is_ollama)


def task_in(body):
    return int(body["messages"][1]["content"].split('"Task t')[1].split('"')[0])


@pytest.mark.parametrize(
    ("code", "message", "status", "fatal"),
    [
        (
            400,
            "The input token count (1200000) exceeds the maximum number of tokens",
            "too_long",
            0,
        ),
        (429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000", "too_long", 0),
        (400, "prompt is too long: 210000 tokens > 200000 maximum", "too_long", 0),
        (400, "This model's maximum context length is 4096 tokens", "too_long", 0),
        (500, "The upstream took too long", "failed", 0),
        (403, "This model requires moderation. Your input was flagged", "refused", 0),
        (429, "insufficient_quota", "failed", 1),
        (400, "API key not valid. Please pass a valid API key.", "failed", 1),
    ],
)
def test_an_error_is_read_for_what_it_means(code, message, status, fatal):
    found = read_error(code, json.dumps({"error": {"message": message}}))
    assert (found.status, found.fatal) == (status, fatal)


def test_a_reply_in_chunks_is_read_without_its_thinking():
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "{}"}]}
    assert read(Model.says([thinking, {"type": "text", "text": GOOD}])[1]).labels == {0: "correct"}
    cut = read(Model.says(GOOD, "model_length")[1])
    assert cut.status == "cut_off" and cut.too_many_steps


@pytest.mark.parametrize(
    ("tokens_read", "context", "status"),
    [(2050, None, "too_long"), (3002, 6000, "too_long"), (4300, None, "answered")],
)
def test_a_prompt_that_was_cut_to_half_the_context_is_noticed(tokens_read, context, status):
    few_long_words = "internationalization " * 900
    assert read(Model.says(GOOD, read=tokens_read)[1], few_long_words, context).status == status


def test_each_provider_gets_the_request_that_its_documentation_describes(world, model):
    lead, sent = Lead(world, model), {}
    for name in PROVIDERS:
        judge = {
            "name": name,
            "provider": name,
            "model": "m",
            "base_url": model.url,
            "api_key": KEY,
        }
        made = lead.api.post("projects/p/judges/", judge).json()
        lead.path = f"projects/p/judges/{made['id']}/"
        assert lead.run(trial=True)["result"]["replies"]["answered"] == 1
        _, headers, body = model.requests[-1]
        sent[name] = (body.keys() - {"model", "messages"}, headers["api-key"])
    older, newer = ({limit, "response_format"} for limit in ("max_tokens", "max_completion_tokens"))
    assert sent == {
        **dict.fromkeys(["openai", "gemini"], (newer, None)),
        **dict.fromkeys(["mistral", "vllm", "ollama", "other"], (older, None)),
        "azure": (newer, KEY),
        "anthropic": ({"max_tokens"}, None),
        "openrouter": (older | {"plugins"}, None),
    }
    assert "structured" in lead.change(provider="anthropic").json()["errors"]
    assert "context_tokens" in lead.change(provider="ollama").json()["errors"]
    unlisted = lead.api.post(
        "projects/p/judges/", {"name": "x", "model": "m", "provider": "mistral"}
    )
    assert "api.mistral.ai" in unlisted.json()["errors"]["base_url"][0]


def test_a_server_that_refuses_one_name_of_the_limit_gets_the_other(world, model):
    answer = model.respond
    refusal = (400, {"error": "Unsupported parameter: 'max_tokens' is not supported."}, {})
    model.respond = lambda body: refusal if "max_tokens" in body else answer(body)
    assert Lead(world, model, 3, concurrency=1).run()["result"]["replies"]["answered"] == 3
    assert [body.get("max_completion_tokens") for *_, body in model.requests] == [None] + [4096] * 3


def test_the_address_of_an_azure_deployment_keeps_its_query(world, model):
    address = f"{model.url}/deployments/d/chat/completions?api-version=2024-10-21"
    lead = Lead(world, model, base_url=address)
    lead.run()
    lead.change(base_url=address.replace("/chat/completions", ""), api_key=KEY, prompt="New.")
    lead.run()
    sent = [(path, headers["api-key"]) for path, headers, _ in model.requests]
    assert sent == [("/v1/deployments/d/chat/completions?api-version=2024-10-21", KEY)] * 2


def test_traces_that_are_always_turned_down_do_not_stop_the_others(world, model):
    answer = model.respond
    faults = dict.fromkeys(range(1, 7), (400, {"error": "Invalid content"}, {}))
    faults[0] = (403, {"error": {"code": 403, "metadata": {"flagged_input": "…"}}}, {})
    model.respond = lambda body: faults.get(task_in(body)) or answer(body)
    job = Lead(world, model, 9, concurrency=1).run()
    counts = {status: n for status, n in job["result"]["replies"].items() if n}
    assert (job["state"], counts) == ("succeeded", {"refused": 1, "failed": 6, "answered": 2})


def test_resuming_asks_last_about_the_traces_that_failed(world, model, settings):
    settings.PRM_JUDGE_RETRIES, answer = 0, model.respond
    model.respond = lambda body: (500, b"", {}) if task_in(body) < 5 else answer(body)
    lead = Lead(world, model, 7, concurrency=1)
    assert lead.run()["state"] == "failed"
    lead.resume()
    assert [task_in(body) for *_, body in model.requests[5:8]] == [5, 6, 0]
    assert len(stored()) == 2


def test_thinking_that_only_the_total_counts_is_held_to_the_budget(world, model):
    _, reply, _ = model.says(model.labels(*["correct"] * 3))
    reply["usage"]["total_tokens"] = 5775
    model.respond = lambda body: (200, reply, {})
    lead = Lead(world, model, 8, reply_tokens=500, input_price=1, output_price=10)
    result = lead.run(token_budget=20_000)["result"]
    assert (result["tokens"], result["out_of_budget"]) == (3 * 5775, True)
    assert result["cost"] == pytest.approx(3 * (700 + 10 * 5075) / 1e6)


def test_an_error_under_status_200_is_asked_again_and_paid_for(world, model):
    answer = model.respond
    faults = [
        model.says('{"steps"', "error"),
        (200, {"error": {"code": 502, "message": "Down"}}, {}),
    ]
    model.respond = lambda body: faults.pop() if faults else answer(body)
    result = Lead(world, model).run()["result"]
    assert (result["replies"]["answered"], result["tokens"]) == (1, 2 * 750)


def test_a_rate_limit_without_a_time_is_waited_out_for_minutes(world, model, monkeypatch):
    lead, answer, pauses = Lead(world, model), model.respond, []

    class Clock:
        def wait(self, seconds):
            pauses.append(seconds)

        def set(self):
            pass

    monkeypatch.setattr("judges.endpoint.FIRST_PAUSE", 1)
    monkeypatch.setattr("judges.endpoint.Event", Clock)
    model.respond = lambda body: answer(body) if sum(pauses) > 60 else (429, b"Quota", {})
    assert lead.run()["result"]["replies"]["answered"] == 1
    pauses.clear()
    model.respond = lambda body: (429, b"Quota", {"Retry-After": 100})
    assert "429" in lead.run(trial=True)["error"] and pauses == [100] * 3


def test_a_run_without_one_usable_reply_fails_and_counts_no_trace_as_labeled(world, model):
    model.respond = lambda body: model.says("Nonsense")
    job = Lead(world, model, 2).run()
    assert (job["state"], job["result"]["replies"]["malformed"]) == ("failed", 2)
    assert job["error"].startswith("No reply held a label")
    ((_, traces, _),) = world.browser(world.lead).get("/o/acme/p/p/judges/").context["sources"]
    assert traces == 0


def test_tokens_that_nobody_reported_are_counted_and_called_an_estimate(world, model, monkeypatch):
    reply = model.says(model.labels(*["correct"] * 3))[1] | {"usage": None}
    model.respond = lambda body: (200, reply, {})
    lead = Lead(world, model, 2)
    result = lead.run(trial=True)["result"]
    assert result["tokens"] == result["estimated_tokens"] > 0
    page = world.browser(world.lead).get(f"/o/acme/p/p/judges/runs/{result['run']}/").text
    assert f"about {result['tokens']:,}" in page

    def cancel(session):
        raise Stopped

    monkeypatch.setattr("judges.runs.Session._collect", cancel)
    lead.run()
    abandoned = JudgeRun.objects.latest("pk")
    assert (
        abandoned.tokens
        == abandoned.estimated_tokens
        > JudgeRun.objects.earliest("pk").input_tokens
    )
    assert not Reply.objects.filter(run=abandoned).exists()
