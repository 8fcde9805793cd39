"""Each mode by keyboard alone, from real traces to the exported files."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.shared_data import shared
from tests.world import plain

SEVERAL = """
annotation_schemes:
  - {name: fix, annotation_type: trajectory_edit, editable_fields: [thought, action],
     edit_final_answer: true, require_reason_on_edit: true}
  - {name: steps, annotation_type: process_reward, mode: per_step,
     keyboard_shortcuts: {correct: s, incorrect: w}}
  - {name: tone, annotation_type: radio, labels: [polite, rude], required: true}
  - {name: faults, annotation_type: multiselect, labels: [slow, unsafe, wordy]}
  - {name: ease, annotation_type: likert, size: 5}
  - {name: remark, annotation_type: text}
"""


@pytest.fixture
def real():
    """Two real traces of three steps each."""
    lines = shared("data/agentprocessbench/hotpotqa.jsonl").read_text().splitlines()
    return [r for r in map(json.loads, lines[:40]) if len(r["step_labels"]) == 3][:2]


def exported_votes(desk):
    rows = desk.export("annotations", "annotations.jsonl")
    return [row["annotations"] for row in rows if row["kind"] == "human"]


def exported_labels(desk):
    rows = desk.export("prm", "prm_training_data.jsonl")
    return [[step["label"] for step in row["steps"]] for row in rows]


def edge(step):
    return step.evaluate("step => step.style.getPropertyValue('--step-color')")


def test_a_first_error_takes_three_keys_and_is_exported(desk, real, assert_accessible):
    page = desk.open("first_error", traces=real)
    assert edge(desk.step(1)) == "#6b7280"
    desk.press("Enter")
    expect(page.locator(".editor-message")).to_contain_text("Choose the first error")
    desk.press("2 Escape")
    desk.shows("", "", "")

    desk.press("j 2")
    desk.shows("+1", "-1 (first error)", "-1 (downstream)")
    assert [edge(desk.step(n)) for n in (1, 2, 3)] == ["#22c55e", "#ef4444", "#f97316"]
    assert_accessible(page)
    desk.leave_by("Enter Enter")
    desk.press("a")
    desk.shows(*["+1 (all correct)"] * 3)
    desk.leave_by("Enter")

    expect(page.get_by_text("Nothing left to label")).to_be_visible()
    assert [v["process_reward"]["first_error_step"] for v in exported_votes(desk)] == [1, None]
    assert exported_labels(desk) == [[1, -1, -1], [1, 1, 1]]


def test_n_steps_take_n_plus_one_keys_and_are_exported(desk, real, assert_accessible):
    page = desk.open("per_step", traces=real)
    desk.leave_by("1 4 5 Enter")

    desk.press("3 2 c 5 k m")
    page.keyboard.type("12 is off by 1")
    desk.press("Escape Enter")
    expect(page.locator(".editor-message")).to_have_text("Step 3 has no label yet.")
    desk.press("2 u 1")
    expect(page.locator(".running-score")).to_have_text("Score 0.5")
    assert_accessible(page)
    desk.leave_by("Enter")

    first, second = (vote["process_reward"] for vote in exported_votes(desk))
    assert (first["labels"], first["cumulative_score"]) == ([1, -0.5, 0.25], 0.75)
    assert second["step_details"] == {
        "0": {"label": "partially_correct"},
        "1": {"label": "incorrect", "error_category": "Logic error", "notes": "12 is off by 1"},
        "2": {"label": "correct"},
    }
    assert exported_labels(desk) == [[1, -1, 1], [1, -1, 1]]


def test_an_edit_shows_letter_by_letter_is_checked_and_is_exported(desk, real, assert_accessible):
    page = desk.open("edit", traces=real[:1])
    page.emulate_media(color_scheme="dark")
    step, box = desk.step(1), desk.step(1).locator("textarea")
    original = box.input_value()
    assert original.startswith('search({"query_list"')

    desk.press("e Control+End Backspace")
    expect(step.locator(".problem")).to_contain_text("closing parenthesis")
    desk.press("Control+Enter")
    expect(page.locator(".editor-message")).to_contain_text("closing parenthesis")
    desk.press("Tab Tab Enter")
    expect(box).to_have_value(original)
    desk.shows("", "", "")

    desk.press("e Control+Home " + "ArrowRight " * 9 + "Delete k")
    expect(step.locator("del")).to_have_text("q")
    expect(step.locator("ins")).to_have_text("k")
    expect(step.locator(".edit-counts")).to_have_text("1 word, 1 character")
    expect(step.locator(".problem.warn")).to_contain_text("no argument “kuery_list”")
    expect(step.get_by_text("Your edited call is not run")).to_be_visible()
    assert_accessible(page)
    desk.press("Escape j j e Control+a")
    page.keyboard.type("Paris.")
    desk.leave_by("Control+Enter")

    [vote] = exported_votes(desk)
    assert [(e["step_index"], e["edited_text"]) for e in vote["corrected_trajectory"]["edits"]] == [
        (0, original.replace("query", "kuery", 1)),
        (2, "Paris."),
    ]
    [pair] = desk.export("trajectory_correction", "trajectory_dpo.jsonl")
    assert "kuery_list" in json.dumps(pair["chosen"])
    assert "kuery_list" not in json.dumps(pair["rejected"])


def test_an_error_fills_later_steps_until_one_is_repaired(desk):
    page = desk.open("ternary", traces=[plain("t0", steps=5)])
    follows = "-1 Harms: follows from step 2"
    desk.press("1 2")
    desk.shows("+1 Helps", "-1 Harms", follows, follows, follows)
    expect(page.locator(".step.filled")).to_have_count(3)
    desk.press("j 1")
    desk.shows("+1 Helps", "-1 Harms", follows, "+1 Helps", "")
    desk.press("k k k n 3 Enter")
    expect(page.locator(".editor-message")).to_have_text("This question needs an answer.")
    desk.leave_by("2 Enter")

    stored = desk.stored()
    assert stored["process_reward"]["labels"] == [1, -1, -1, 1, 0]
    assert stored["process_reward"]["step_details"]["2"] == {"label": "incorrect", "caused_by": 1}
    assert stored["outcome"] == {"label": "failure"}


def test_several_schemes_are_answered_in_one_pass(desk, assert_accessible):
    page = desk.open(config=SEVERAL, traces=[plain("t0", steps=2, final_answer="No idea")])
    desk.press("s w e Control+End ! Control+Enter")
    expect(page.locator(".editor-message")).to_have_text("Give a reason for this edit.")
    desk.press("x Enter j 2 1 3 j 4 e o k Escape ?")
    expect(page.locator(".key-help")).to_contain_text(re.compile("sCorrect.*wIncorrect"))
    expect(page.locator(".key-help")).not_to_contain_text("Skip")
    desk.press("?")
    assert_accessible(page)
    desk.leave_by("Enter")

    stored = desk.stored()
    [edit] = stored.pop("fix")["edits"]
    assert (edit["step_index"], edit["edited_text"], edit["reason"]) == (None, "No idea!", "x")
    assert stored.pop("steps")["labels"] == [1, -1]
    assert stored == {
        "tone": {"label": "rude"},
        "faults": {"labels": ["slow", "wordy"]},
        "ease": {"value": 4},
        "remark": {"text": "ok"},
    }


def test_what_a_project_switches_off_is_not_on_the_page(desk):
    config = """
    annotation_schemes:
      - annotation_type: process_reward
        first_error: {require_confirmation: false, allow_no_error: false, show_step_content: false,
                      error_color: "#aa00aa", labels: {first_error: Here}}
        keyboard_shortcuts: {next_step: arrowright}
      - {annotation_type: trajectory_edit, show_diff: false, show_edit_distance: false,
         allow_reset: false}
    """
    page = desk.open(config=config, traces=1)
    desk.press("a")
    desk.shows("", "", "")
    expect(desk.step(2).locator(".step-body")).to_be_hidden()
    desk.press("ArrowRight 2 e End ! Escape")
    desk.shows("+1", "HereEdited", "-1 (downstream)")
    assert edge(desk.step(2)) == "#aa00aa"
    expect(desk.step(2).locator(".edit-diff")).to_be_hidden()
    expect(desk.step(2).locator(".edit-counts")).to_be_empty()
    expect(page.get_by_role("button", name="Reset")).to_have_count(0)
    desk.leave_by("Enter")
    assert desk.stored()["process_reward"]["first_error_step"] == 1
