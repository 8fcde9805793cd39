"""What the labeling page shows, and what its keys do."""

import random

from playwright.sync_api import expect
from rapidfuzz.distance import Levenshtein

from annotations.guidelines.services import publish
from annotations.models import Kind, Rules
from annotations.revisions import NewRevision, get_source, record
from annotations.rules import rules_of
from annotations.schemes import PRESETS
from tests.display import samples
from tests.world import plain
from traceformats.trace import Call, Labels, Step

MARKUP = '<img src=x onerror="alert(1)"></div></script>'
RATE_AND_EDIT = PRESETS["per_step"] + PRESETS["edit"].split("annotation_schemes:\n")[1]


def test_every_display_can_be_rated_and_edited(desk):
    web, images = samples.web()
    traces = [samples.agent(), samples.coding(), samples.reasoning(), web]
    page = desk.open_traces(RATE_AND_EDIT, *traces, images=images)
    signs = [".tree", ".diff-add", ".katex", ".shot-frame svg"]
    for number, (trace, sign) in enumerate(zip(traces, signs, strict=True)):
        expect(page.locator(sign).first).to_be_attached()
        expect(page.locator(".step .edit textarea")).to_have_count(len(trace.steps))
        desk.leave_by("1 " * len(trace.steps) + "Enter")
        stored = desk.stored(f"t{number}")
        assert stored["process_reward"]["labels"] == [1] * len(trace.steps)
        assert stored["corrected_trajectory"] == {"edits": []}


def test_text_stays_text_and_an_untouched_call_is_not_edited(desk):
    call = Call(name="pay", arguments='{"id":\r\n 12345678901234567890123}')
    trace = samples.trace_of(Step(calls=[call]), Step(message=f"{MARKUP}\0 שלום"), task=MARKUP)
    config = RATE_AND_EDIT.replace("display: Correct", f"display: '{MARKUP}'")
    page = desk.open_traces(config, trace)
    expect(desk.step(1).locator(".edit-original")).to_contain_text("12345678901234567890123")
    expect(desk.step(2).locator(".edit-original")).to_have_text(f"{MARKUP}␀ שלום")
    desk.press("1 1 e Control+End ! Escape m")
    page.keyboard.insert_text(MARKUP)
    desk.is_saved()
    page.reload()
    expect(desk.step(2).locator(".note")).to_have_value(MARKUP)
    desk.shows(MARKUP, f"{MARKUP}Edited")
    expect(page.locator(".editor img")).to_have_count(0)
    desk.leave_by("Enter")

    [edit] = desk.stored()["corrected_trajectory"]["edits"]
    assert (edit["step_index"], edit["edited_text"]) == (1, f"{MARKUP}\0 שלום!")


def test_keys_work_on_other_layouts_and_never_while_typing(desk):
    page = desk.open("per_step", traces=1)
    keyboard = page.context.new_cdp_session(page)

    def hit(key, code, **more):
        keyboard.send(
            "Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "code": code, **more}
        )

    hit("о", "KeyJ")  # Russian
    hit("é", "Digit2")  # French
    hit("1", "Digit1", autoRepeat=True)
    desk.shows("", "Incorrect", "")

    hit("ь", "KeyM")
    keyboard.send(
        "Input.imeSetComposition", {"text": "にほ", "selectionStart": 2, "selectionEnd": 2}
    )
    for key in ("1", "Escape"):
        hit(key, key, windowsVirtualKeyCode=229)
    keyboard.send("Input.insertText", {"text": "日本"})
    page.keyboard.type("1jks")
    expect(desk.step(3).locator(".note")).to_have_value("日本1jks")
    desk.shows("", "Incorrect", "")


def test_a_suggestion_is_no_label_until_it_is_accepted(desk):
    desk.project = desk.world.project("ternary", traces=1)
    trace = desk.world.trace(desk.project)
    with desk.world.tenant():
        rules, judge = rules_of(desk.project), get_source(desk.project, Kind.MODEL, "judge")
        said = Labels(scores={0: 1, 1: 0, 2: 1}, notes={1: "A first search."}, outcome=1)
        record(
            judge,
            rules.version,
            NewRevision(trace.pk, rules.config.from_labels(said, trace.content)),
        )
        Rules.objects.update(suggestion_source=judge, blind_share=0)
    page = desk.visit()

    expect(desk.step(2).locator(".suggestion")).to_contain_text("0 ExploresA first search.")
    desk.press("y y Enter")
    desk.shows("+1 Helps", "0 Explores", "")
    expect(page.locator(".editor-message")).to_have_text("Step 3 has no label yet.")
    desk.leave_by("2 y Enter")
    assert desk.stored()["process_reward"]["labels"] == [1, 0, -1]
    assert desk.assignment().suggestion_shown


def test_the_task_and_guidelines_stay_in_view(desk):
    desk.project = desk.world.project("per_step", traces=[plain("t0", steps=12)])
    with desk.world.tenant():
        publish(desk.world.lead, desk.project, "Read **every** result.")
    page = desk.visit()
    expect(page.locator(".guidelines strong")).to_have_text("every")

    page.mouse.move(500, 400)
    page.mouse.wheel(0, 1500)
    expect(desk.step(1)).not_to_have_attribute("aria-current", "step")
    for part in (".step[aria-current]", ".trace-task", ".guidelines", "[data-editor-submit]"):
        expect(page.locator(part)).to_be_in_viewport()
    desk.press("g")
    expect(page.locator(".guidelines")).to_be_hidden()


def test_maths_in_the_guidelines_is_drawn(desk):
    desk.project = desk.world.project("first_error", traces=1)
    with desk.world.tenant():
        publish(desk.world.lead, desk.project, "Check that $x^2 = 4$.")
    expect(desk.visit().locator(".guidelines .katex")).to_be_visible()


def test_long_text_and_screenshots_are_read_by_keyboard(desk):
    agent, (web, images) = samples.agent(), samples.web()
    agent.task = "A line of the issue.\n" * 400 + "The last line."
    page = desk.open_traces(PRESETS["per_step"], agent, web, images=images)
    desk.press("i")
    expect(page.locator(".trace-task")).to_contain_text("The last line.")
    desk.press("End")
    expect(page.locator(".trace-task .fold-toggle")).to_be_in_viewport()
    desk.press("Escape")
    expect(desk.step(1)).to_be_focused()

    desk.press("w 2")
    expect(desk.step(2).locator(".fold.open")).to_contain_text("the buried needle")
    expect(desk.step(2).get_by_role("button", name="Show less")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Category for step 1")).to_be_visible()
    desk.press("1")
    desk.is_saved()
    page.reload()
    expect(desk.step(3)).to_be_focused()
    desk.leave_by("1 Enter")

    desk.press("j z")
    expect(page.locator(".trace-zoom")).to_be_visible()
    desk.press("z")
    expect(page.locator(".trace-zoom")).to_have_count(0)
    expect(page.locator(".filmstrip [aria-current]")).to_have_text("2")


def test_the_step_after_an_open_megabyte_of_output_comes_into_view(desk):
    trace = samples.long(3)
    trace.steps[0].calls[0].result.content = "".join(f"row {n}\n" for n in range(110_000))
    page = desk.open_traces(PRESETS["per_step"], trace)
    desk.press("o")
    expect(page.locator(".fold.open")).to_be_visible()
    desk.press("1")
    desk.is_saved()
    expect(desk.step(2)).to_be_in_viewport(ratio=0.9)


def test_the_page_counts_changes_as_the_server_does_and_its_diff_loses_nothing(desk):
    page = desk.open("edit", traces=0)
    draw = random.Random(0)
    pairs = [
        ["".join(draw.choices("ab \n😀", k=draw.randrange(14))) for _ in range(2)]
        for _ in range(300)
    ]
    found = page.evaluate(
        """async (pairs) => {
          const { distances, pieces } = await import("/static/js/labeling/diff.js");
          const side = (all, without) => all.filter((p) => !p[without]).map((p) => p.text).join("");
          return pairs.map(([a, b]) =>
            [distances(a, b), side(pieces(a, b), "added"), side(pieces(a, b), "removed")]);
        }""",
        pairs,
    )
    readable = {
        ("It is in Paris now", "It was never built now"): "It [is in Paris]{was never built} now",
        ("It is rainy", "It is sunny"): "It is [rainy]{sunny}",
        ('pay({"sum":1500})', 'pay({"sum":1600})'): 'pay({"sum":[1500]{1600}})',
        ('get({"sky":"rainy"})', 'get({"sky":"sunny"})'): 'get({"sky":"[rainy]{sunny}"})',
        ("recieve it", "recieved it"): "recieve{d} it",
        ("今天下雨了吗", "今天下雪了吗"): "今天下[雨]{雪}了吗",
    }
    drawn = page.evaluate(
        """async (pairs) => {
          const { pieces } = await import("/static/js/labeling/diff.js");
          const draw = (p) => (p.removed ? `[${p.text}]` : p.added ? `{${p.text}}` : p.text);
          return pairs.map(([a, b]) => pieces(a, b).map(draw).join(""));
        }""",
        [list(pair) for pair in readable],
    )
    assert drawn == list(readable.values())
    distance = Levenshtein.distance
    assert found == [
        [{"chars": distance(a, b), "words": distance(a.split(), b.split())}, a, b] for a, b in pairs
    ]
