import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.schemes import PRESETS, AnswerError, parse_config
from tests.effort import examples
from tests.schemes.samples import FIRST_ERROR, PER_STEP, TERNARY, config_of, trace_of
from tests.world import first_error, rated
from traceformats.trace import Labels

THREE = trace_of(3)
QUESTIONS = config_of(
    {"annotation_type": "radio", "labels": ["good", "poor"], "required": True},
    {"annotation_type": "multiselect", "labels": ["slow", "rude", "unsafe"]},
    {"annotation_type": "likert", "size": 3},
    {"annotation_type": "text"},
)


def details(**by_step):
    return {"process_reward": {"step_details": {k[1:]: v for k, v in by_step.items()}}}


def test_a_first_error_labels_every_step():
    assert FIRST_ERROR.derive(first_error(2), trace_of(4))["process_reward"] == {
        "mode": "first_error",
        "first_error_step": 2,
        "total_steps": 4,
        "labels": [1, 1, -1, -1],
    }


def test_step_zero_no_error_and_not_labeled_stay_apart():
    answers = (first_error(0), first_error(None), {})
    verdicts = [FIRST_ERROR.verdict(FIRST_ERROR.derive(a, THREE, partial=True)) for a in answers]
    assert [(v.first_error, v.polarities) for v in verdicts] == [
        (0, [-1, -1, -1]),
        (None, [1, 1, 1]),
        (None, []),
    ]


def test_a_project_can_insist_on_an_error():
    text = PRESETS["first_error"].replace("allow_no_error: true", "allow_no_error: false")
    with pytest.raises(AnswerError, match="needs a step"):
        parse_config(text).derive(first_error(None), THREE)


def test_per_step_labels_become_scores_and_their_sum():
    wrong = {"label": "incorrect", "error_category": "Logic error", "notes": "Off\0by one"}
    answer = details(_0={"label": "correct"}, _1=wrong, _2={"label": "recovery"})
    stored = PER_STEP.derive(answer, THREE)
    assert stored["process_reward"] == answer["process_reward"] | {
        "mode": "per_step",
        "total_steps": 3,
        "labels": [1.0, -1.0, 0.25],
        "cumulative_score": 0.25,
    }
    assert PER_STEP.verdict(stored).categories == ["Logic error"]


@pytest.mark.parametrize(
    ("config", "answer", "place"),
    [
        (FIRST_ERROR, {}, "process_reward.first_error_step"),
        (FIRST_ERROR, first_error(99), "process_reward.first_error_step"),
        (FIRST_ERROR, first_error(-1), "process_reward.first_error_step"),
        (FIRST_ERROR, first_error(True), "process_reward.first_error_step"),
        (FIRST_ERROR, first_error(1) | {"other": {}}, "other"),
        (FIRST_ERROR, {"process_reward": []}, "process_reward"),
        (PER_STEP, rated("correct", "superb", "correct"), "process_reward.step_details.1.label"),
        (PER_STEP, rated("correct", None, "correct"), "process_reward.step_details.1"),
        (PER_STEP, details(_99={"label": "correct"}), "process_reward.step_details.99"),
        (PER_STEP, details(_01={"label": "correct"}), "process_reward.step_details.01"),
        (PER_STEP, details(_0={"note": "x"}), "process_reward.step_details.0.note"),
        (
            PER_STEP,
            details(_0={"label": "recovery", "error_category": "Other"}),
            "process_reward.step_details.0.error_category",
        ),
        (TERNARY, rated("incorrect"), "outcome.label"),
        (TERNARY, rated("incorrect", outcome="fine"), "outcome.label"),
        (QUESTIONS, {}, "radio.label"),
        (QUESTIONS, {"radio": {"label": "good"}, "likert": {"value": 4}}, "likert.value"),
        (QUESTIONS, {"radio": {"label": "good"}, "text": {"text": "\ud83d"}}, "text.text"),
    ],
)
def test_a_wrong_answer_is_refused_by_its_field(config, answer, place):
    with pytest.raises(AnswerError) as refusal:
        config.derive(answer, THREE)
    assert list(refusal.value.errors) == [place]


def test_questions_store_what_was_answered_and_nothing_else():
    answer = {"radio": {"label": "poor"}, "multiselect": {"labels": ["unsafe", "slow"]}}
    assert QUESTIONS.derive(answer | {"text": {"text": " "}}, THREE) == {
        "radio": {"label": "poor"},
        "multiselect": {"labels": ["slow", "unsafe"]},
    }


def test_an_error_carries_forward_until_the_next_own_label():
    answer = rated("correct", "incorrect", None, None, "neutral", outcome="failure")
    steps = TERNARY.derive(answer, trace_of(5))["process_reward"]
    assert steps["labels"] == [1, -1, -1, -1, 0]
    assert [d.get("caused_by") for d in steps["step_details"].values()] == [None, None, 1, 1, None]
    with pytest.raises(AnswerError, match="step_details.5"):
        TERNARY.derive(answer, trace_of(6))


def test_a_label_may_set_its_polarity_against_its_score():
    labels = [{"value": "ok", "score": 1}, {"value": "weak", "score": 0.2, "polarity": "negative"}]
    config = config_of({"annotation_type": "process_reward", "per_step": {"labels": labels}})
    assert config.verdict(config.derive(rated("ok", "weak", "ok"), THREE)).first_error == 1


def test_labels_from_a_file_map_by_score_and_leave_gaps_open():
    labels = Labels(scores={0: 0.6, 1: -1}, outcome=-1, notes={1: "Misread"})
    assert PER_STEP.verdict(PER_STEP.from_labels(labels, THREE)).values == [
        "partially_correct",
        "incorrect",
        None,
    ]
    stored = TERNARY.from_labels(labels, THREE)
    assert TERNARY.derive(stored, THREE, partial=True) == stored
    assert (TERNARY.verdict(stored).scores, stored["outcome"]) == (
        [1, -1, None],
        {"label": "failure"},
    )
    assert FIRST_ERROR.verdict(FIRST_ERROR.from_labels(labels, THREE)).first_error == 1
    assert FIRST_ERROR.from_labels(Labels(scores={0: 1}), THREE) == {}


def test_an_annotation_keeps_its_meaning_after_its_label_and_scheme_are_renamed():
    stored = PER_STEP.derive(rated("correct", "unnecessary", "correct"), THREE)
    text = PRESETS["per_step"].replace("unnecessary", "idle").replace("name: process_", "name: ")
    assert parse_config(text).verdict(stored) == PER_STEP.verdict(stored)


@examples(100)
@given(st.lists(st.sampled_from(["correct", "neutral", "incorrect", None]), max_size=8))
def test_filling_never_overwrites_a_label_and_a_stored_shape_derives_to_itself(labels):
    text = PRESETS["ternary"].replace("require_all_steps: true", "require_all_steps: false")
    config, trace = parse_config(text), trace_of(len(labels))
    stored = config.derive(rated(*labels, outcome="unclear"), trace)
    assert config.derive(stored, trace) == config.derive(stored, trace, partial=True) == stored
    for index, value in enumerate(config.verdict(stored).values):
        latest = next((label for label in reversed(labels[: index + 1]) if label), None)
        assert value == (latest if labels[index] or latest == "incorrect" else None)
