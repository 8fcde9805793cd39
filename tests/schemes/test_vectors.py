"""The rules that both the server and the editor's JavaScript know, held to one file of cases."""

import json
from pathlib import Path

import pytest
from django.template.loader import render_to_string

from annotations.display import render_trace
from annotations.labeling.editor import editor_data
from annotations.schemes import AnswerError
from tests.schemes.samples import EDIT, FIRST_ERROR, config_of, edited, trace_of
from tests.world import first_error, rated
from traceformats.trace import Step, Trace

VECTORS = json.loads(Path(__file__).with_name("vectors.json").read_text(encoding="utf-8"))
LABELS = [
    {"value": "good", "score": 1},
    {"value": "fair", "score": 0.1},
    {"value": "slow", "score": -0.5, "polarity": "neutral"},
    {"value": "wasteful", "score": 0, "polarity": "negative"},
    {"value": "bad", "score": -1},
]
TEXT = config_of({"annotation_type": "text", "required": True})


def cases(kind):
    return pytest.mark.parametrize("case", VECTORS[kind], ids=lambda case: case["name"])


def rating(case):
    settings = {
        "labels": LABELS,
        "error_propagation": case["propagation"],
        "require_all_steps": False,
        "show_running_score": True,
    }
    config = config_of({"annotation_type": "process_reward", "per_step": settings})
    return config, trace_of(len(case["chosen"]))


def editing(case):
    return EDIT, Trace(id="t", steps=[Step(message=case["original"])])


def by_step(part, case):
    details = [part["step_details"].get(str(step), {}) for step in range(len(case["chosen"]))]
    return [detail.get("label") for detail in details], [d.get("caused_by") for d in details]


@cases("step_labels")
def test_the_server_fills_steps_and_adds_scores(case):
    config, trace = rating(case)
    part = config.derive(rated(*case["chosen"]), trace)["process_reward"]
    assert by_step(part, case) == (case["labels"], case["caused_by"])
    assert part["cumulative_score"] == case["score"]


@cases("first_errors")
def test_the_server_labels_steps_from_a_first_error(case):
    part = FIRST_ERROR.derive(first_error(case["step"]), trace_of(3))["process_reward"]
    assert part["labels"] == case["labels"]


@cases("edits")
def test_the_server_counts_an_edit(case):
    config, trace = editing(case)
    edits = config.edits(config.derive(edited((0, case["edited"])), trace))
    counts = [{"words": e["edit_distance_words"], "chars": e["edit_distance_chars"]} for e in edits]
    assert counts == ([case["counts"]] if case["counts"] else [])


@cases("required_texts")
def test_the_server_takes_white_space_for_no_answer(case):
    try:
        accepted = bool(TEXT.derive({"text": {"text": case["text"]}}, trace_of(1)))
    except AnswerError:
        accepted = False
    assert accepted == case["accepted"]


PLAY = """async ({ html, answer, clicks }) => {
  const { mount } = await import("/static/js/labeling/editor.js");
  const main = document.querySelector("main");
  main.innerHTML = html;
  let submitted = false;
  const options = { embedded: true, answer, onSubmit: () => (submitted = true) };
  const editor = mount(main.querySelector(".editor"), options);
  clicks.forEach((value, i) => value && editor.steps[i].querySelector(`[value=${value}]`).click());
  const text = (selector) => main.querySelector(selector)?.textContent;
  const isCounting = () => main.querySelector(".edit.edited") && !text(".edit-counts");
  for (let tries = 0; isCounting() && tries < 2000; tries++) {
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  editor.submit();
  editor.destroy();
  const glyphs = editor.steps.map((_, i) => editor.parts[0].mark(i)?.glyph);
  const shown = { score: text(".running-score"), counts: text(".edit-counts") };
  return { answer: editor.get(), submitted, glyphs, ...shown };
}"""


def test_the_editor_gives_the_same_results(live_world, live_server, page, sign_in):
    live_world.project()
    sign_in(page, live_world.lead.user)
    page.goto(f"{live_server.url}/o/acme/p/p/settings/config/")

    def play(config, trace, answer=None, clicks=()):
        context = {"trace_html": render_trace(trace), "editor": editor_data(config, trace)}
        html = render_to_string("labeling/editor.html", context)
        return page.evaluate(PLAY, {"html": html, "answer": answer, "clicks": list(clicks)})

    for case in VECTORS["step_labels"]:
        shown = play(*rating(case), clicks=case["chosen"])
        filled = by_step(shown["answer"]["process_reward"], case)
        assert filled == (case["labels"], case["caused_by"]), case["name"]
        assert shown["score"] == f"Score {case['score']}", case["name"]
    for case in VECTORS["first_errors"]:
        glyphs = play(FIRST_ERROR, trace_of(3), first_error(case["step"]))["glyphs"]
        assert [1 if glyph == "✓" else -1 for glyph in glyphs] == case["labels"], case["name"]
    for case in VECTORS["edits"]:
        shown = play(*editing(case), edited((0, case["edited"])))
        numbers = [int(word) for word in shown["counts"].split() if word.isdigit()]
        assert numbers == list((case["counts"] or {}).values()), case["name"]
    for case in VECTORS["required_texts"]:
        shown = play(TEXT, trace_of(1), {"text": {"text": case["text"]}})
        assert shown["submitted"] == case["accepted"], case["name"]
