"""Finding one's way in a long trace, and labeling only what is on the screen."""

import json

from playwright.sync_api import expect

from annotations.models import Review
from annotations.rules import rules_of
from annotations.schemes import PRESETS
from annotations.work.reviews import send_back
from tests.display import samples
from tests.display.samples import call
from tests.quality.helpers import configure
from tests.world import first_error
from traceformats.trace import Message, Step

FILLER = "".join(f"line {number}\n" for number in range(600))
# As they travelled, without the later steps that load in the background.
BYTES_OF_FIRST_PAGE = """performance.getEntries()
  .filter(({ name, transferSize }) => transferSize && !name.includes("/parts/"))
  .reduce((sum, { transferSize }) => sum + transferSize, 0)"""


def long_trace(steps):
    trace = samples.long(steps)
    trace.steps[40].context = [Message(role="user", content="Try the **other** door.")]
    trace.steps[-30].calls[0].result.is_error = True
    trace.steps[-20].calls = [call("count", "again", n=3)]
    buried = json.dumps({"log": FILLER, "total": 12})
    trace.steps[-10].calls = [call("read_ledger", buried, path="books/2031.csv")]
    trace.steps[-5] = Step(message="So $a^2 - 1 = 8$.")
    trace.patch = "diff --git a/a b/a\n" + "+added\n" * 70 + "+the closing line\n" + "+more\n" * 15
    return trace


def search(desk, query, found):
    desk.press("/")
    desk.page.keyboard.insert_text(query)
    expect(desk.page.locator(".trace-matches")).not_to_have_text("Searching…")
    desk.page.wait_for_function(
        "text => [...CSS.highlights.get('current-match') ?? []].some((match) =>"
        " match.startContainer.parentElement.closest('.part').textContent.includes(text))",
        arg=found,
    )


def test_search_and_marks_reach_all_of_500_steps_and_no_key_waits_for_the_network(desk):
    page = desk.open_traces(PRESETS["per_step"], long_trace(500))
    assert 20_000 < page.evaluate(BYTES_OF_FIRST_PAGE) < 200_000
    position, matches = page.locator(".editor-position"), page.locator(".trace-matches")
    for key, number in [(".", 41), (".", 471), (".", 481), (".", 41), (",", 481)]:
        desk.press(key)
        expect(position).to_have_text(f"Step {number} of 500")
    expect(page.locator(".rail [aria-current]")).to_have_accessible_name(
        "Step 481: not labeled. Repeated call"
    )

    for query, found in [
        ("books/2031", "books/2031"),
        ("total: 12", "total12"),
        ("1 = 8", "So "),
        ("a^2", "So "),
        ("the other door", "door"),
    ]:
        search(desk, query, found)
        expect(matches).to_have_text("1 of 1")
        desk.press("Escape")
    search(desk, "marker-49", "marker-49")
    expect(matches).to_have_text("1 of 9")
    desk.press("Escape .")
    expect(position).to_have_text("Step 492 of 500")
    expect(matches).to_have_text("2 of 9")

    page.context.set_offline(True)
    page.locator(".rail-overview").click()
    expect(page.locator(".step[aria-current] .result")).to_be_in_viewport()
    desk.press("2")
    expect(page.locator(".editor-summary")).to_contain_text("1 of 500 labeled")


def test_a_key_acts_only_on_a_step_that_is_on_the_screen(desk, assert_accessible):
    trace = long_trace(65)
    trace.steps[1].reasoning = "A long thought.\n" * 80
    page = desk.open_traces(PRESETS["per_step"], trace)
    labeled, message = page.locator(".step:has(.step-status .badge)"), page.get_by_role("alert")

    search(desk, "the closing line", "closing line")
    expect(page.get_by_text("the closing line").first).to_be_in_viewport()
    desk.press("Escape 2")
    expect(message).to_contain_text("Nothing was changed")
    expect(labeled).to_have_count(0)
    desk.press("2")
    expect(labeled).to_have_id("step-65")

    scroll_to = "(step, past) => scrollBy(0, step.getBoundingClientRect().bottom - past)"
    page.get_by_role("button", name="Step 2:").click()
    page.mouse.wheel(0, 1)
    desk.step(2).evaluate(scroll_to, 900)
    expect(desk.step(2).get_by_role("heading")).to_be_in_viewport()
    desk.step(2).evaluate(scroll_to, 150)
    expect(desk.step(3)).to_have_attribute("aria-current", "step")

    desk.press("b")
    raw = page.get_by_role("dialog", name="Raw text")
    expect(raw).to_contain_text('{"n": 2}')
    raw.get_by_role("combobox").select_option("40")
    expect(raw).to_contain_text("Try the **other** door.")
    assert_accessible(page)
    desk.press("Escape")

    for width, height in [(768, 1024), (1024, 768)]:
        page.set_viewport_size({"width": width, "height": height})
        page.get_by_role("button", name="Step 2:").click()
        desk.press("Enter j")
        page.wait_for_function(
            """() => document.querySelector("#step-2 .step-controls").getBoundingClientRect().bottom
                 <= document.querySelector(".editor-bar").getBoundingClientRect().top + 1"""
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_rework_opens_at_the_reviewers_comment(desk):
    world, trace = desk.world, long_trace(65)
    trace.steps[59].reasoning = "A long thought.\n" * 80
    desk.project = world.project()
    samples.store(desk.project, trace)
    configure(world, desk.project, review_rate=1)
    world.label(desk.project, world.labeler, first_error(None))
    with world.tenant():
        review = Review.objects.get().pk
        send_back(rules_of(desk.project), world.reviewer, review, step_comments={"59": "Look."})
    page = desk.visit()
    expect(desk.step(60).locator(".step-body")).to_contain_text("A long thought.")
    expect(desk.step(60).locator(".review-comment")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Step 60: +1 (all correct). Comment")).to_be_visible()
