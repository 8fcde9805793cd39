"""Traces that are too long for one request."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.models import Annotation
from annotations.schemes import PRESETS, parse_config
from judges.completions import read_error
from judges.replies import Judgement, ReplyStatus
from judges.windows import Setup, Windows
from tests.effort import examples
from tests.judges.lead import Lead, stored
from tests.world import plain
from traceformats.reading import read_record


def record(results):
    steps = [{"action": f"look({n})", "observation": text} for n, text in enumerate(results)]
    return plain("long") | {"steps": steps}


def windows_of(results, context=2000, preset="ternary", reply_tokens=500):
    config = parse_config(PRESETS[preset])
    return Windows(
        Setup("Judge.", config, config.step_scheme, reply_tokens, context),
        read_record(record(results)).trace,
    )


def all_as(label, request):
    labels = dict.fromkeys(range(request.first, request.steps), label)
    return Judgement(ReplyStatus.ANSWERED, labels=labels)


TEXTS = st.builds(str.__mul__, st.sampled_from(["a ", "字", '"\n']), st.integers(1, 3000))


@examples(30)
@given(st.lists(TEXTS, min_size=1, max_size=25), st.integers(1200, 5000))
def test_windows_fit_keep_the_task_and_ask_about_each_step_once(results, context):
    windows, asked = windows_of(results, context), []
    while request := windows.request:
        text = request.messages[1]["content"]
        assert request.tokens + 500 <= context and "Task long" in text
        shown = json.loads(text.rsplit("\n\n", 1)[0])["steps"]
        assert ("left out" in json.dumps(shown)) == request.shortened
        asked += map(int, shown)
        windows.take(all_as("correct", request))
    assert asked == list(range(1, len(results) + 1))
    assert (windows.found.status, len(windows.found.labels)) == ("answered", len(results))


def test_a_window_knows_the_labels_before_it_and_a_first_error_ends_the_asking():
    windows = windows_of(["word " * 300] * 9)
    windows.take(all_as("neutral", windows.request))
    assert '"label": "neutral"' in windows.request.messages[1]["content"]
    windows = windows_of(["word " * 300] * 9, preset="first_error")
    windows.take(all_as("incorrect", windows.request))
    assert (windows.request, windows.found.status) == (None, "answered")


@pytest.mark.parametrize(
    ("preset", "reply", "status"),
    [
        ("ternary", "refused", "partial"),
        ("ternary", "failed", "failed"),
        ("first_error", "refused", "refused"),
    ],
)
def test_a_bad_reply_to_a_later_window_is_never_a_full_answer(preset, reply, status):
    windows = windows_of(["word " * 300] * 9, preset=preset)
    windows.take(all_as("correct", windows.request))
    windows.take(Judgement(ReplyStatus(reply)))
    assert (windows.request, windows.found.status) == (None, status)
    assert bool(windows.found.labels) == (status == "partial")


def test_more_steps_than_a_reply_can_hold_are_asked_in_parts():
    assert len(windows_of(["Short."] * 30, context=None).planned) == 3


@pytest.mark.parametrize(
    "refusal",
    [
        Judgement(ReplyStatus.CUT_OFF, too_many_steps=True),
        read_error(400, "Invalid schema for response_format: 103 parameters exceeds limit of 100"),
        read_error(400, "The specified schema produces a constraint that has too many states"),
    ],
)
@pytest.mark.parametrize(
    ("most", "asks"), [(95, [200, 100, *[50] * 9]), (5, [200, 100, 50, 25, 13, 10])]
)
def test_a_reply_or_a_schema_that_is_too_large_is_asked_for_in_halves(refusal, most, asks):
    windows, asked = windows_of(["Short."] * 450, None, reply_tokens=16_000), []
    while request := windows.request:
        asked.append(request.steps - request.first)
        windows.take(refusal if asked[-1] > most else all_as("correct", request))
    found = windows.found
    assert asked == asks and not found.shortened
    assert (found.status, found.windows) == (("answered", 9) if most > 10 else (refusal.status, 1))


@pytest.mark.parametrize("context", [3000, None], ids=["set", "told by the server"])
def test_a_long_trace_is_judged_in_windows_and_marked_so(world, model, context):
    answer, refusal = model.respond, (400, {"error": {"code": "context_length_exceeded"}}, {})
    model.respond = lambda body: refusal if len(str(body["messages"])) > 9000 else answer(body)
    lead = Lead(
        world, model, [record(["word " * 300] * 12)], context_tokens=context, reply_tokens=500
    )
    result = lead.run()["result"]
    (reply,) = lead.api.get(f"projects/p/judge-runs/{result['run']}/replies/").json()["results"]
    assert reply["status"] == "answered" and all(stored()[0]) and result["in_windows"] == 1
    assert reply["windows"] == stored()[0].count("incorrect") == result["tokens"] / 750 > 1
    mark = f"Judged in {reply['windows']} windows"
    assert mark in Annotation.objects.get().current.reason
    assert mark in world.browser(world.lead).get(f"/o/acme/p/p/traces/{reply['trace']}/").text
