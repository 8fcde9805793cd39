import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.schemes import PRESETS, parse_config
from judges.replies import ReplyStatus, read_reply, stored_content
from tests.effort import examples

TERNARY, FIRST_ERROR = (parse_config(PRESETS[name]) for name in ("ternary", "first_error"))
GOOD = '{"steps": {"1": {"reason": "a </think> b", "label": "correct"}, "2": {"label": "neutral"}}}'


def verdict(text, config=TERNARY, total=2):
    found = read_reply(text, config.step_scheme, total)
    return found.status, config.verdict(stored_content(config, config.step_scheme, total, found))


def reply(*labels):
    return json.dumps({"steps": {n: {"label": x} for n, x in enumerate(labels, 1) if x}})


@pytest.mark.parametrize(
    "text",
    [GOOD, f"```json\n{GOOD}\n```", f'<think>{{"steps": 1}}</think>\n{GOOD}', f"{GOOD} Done."],
)
def test_thinking_and_code_fences_around_the_answer_do_no_harm(text):
    status, said = verdict(text)
    assert (status, said.values) == (ReplyStatus.ANSWERED, ["correct", "neutral"])


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I cannot help with that.",
        GOOD[:-2],
        f"{GOOD} or rather {GOOD}",
        f"<think>Maybe {reply('correct', 'correct')}",
        GOOD.replace('"2"', '"0"'),
        GOOD.replace('"2"', '"1"'),
        '{"steps": ["correct", "neutral"]}',
        reply("fine", ["correct"]),
        pytest.param('{"steps":' * 50_000, id="deep"),
    ],
)
def test_a_doubtful_reply_gives_no_label(text):
    status, said = verdict(text)
    assert (status, said.values) == (ReplyStatus.MALFORMED, [None, None])


def test_a_step_without_an_answer_is_not_filled_in_from_an_earlier_error():
    status, said = verdict(reply("incorrect", "maybe"))
    assert (status, said.values) == (ReplyStatus.PARTIAL, ["incorrect", None])


def test_the_first_error_is_unknown_while_an_earlier_step_has_no_answer():
    assert verdict(reply(None, "incorrect"), FIRST_ERROR)[1].values == []
    assert verdict(reply("correct", None), FIRST_ERROR)[0] == ReplyStatus.MALFORMED
    assert verdict(reply("incorrect", None), FIRST_ERROR)[1].first_error == 0


LEAVES = st.sampled_from(["correct", "neutral", "success", "\ud83d", "\0", None, 1, 1e999])
KEYS = st.sampled_from(["1", "2", "3", "label", "reason"])
VALUES = st.recursive(LEAVES, lambda v: st.lists(v, max_size=2) | st.dictionaries(KEYS, v))


@examples(100)
@given(st.dictionaries(KEYS, VALUES), VALUES)
def test_any_json_gives_only_labels_that_it_holds(steps, outcome):
    found = read_reply(json.dumps({"steps": steps, "outcome": outcome}), TERNARY.step_scheme, 3)
    assert all(steps[str(step + 1)]["label"] == label for step, label in found.labels.items())
    assert found.outcome in (None, "success")
    "".join(found.reasons.values()).encode()
