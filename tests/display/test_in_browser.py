"""Each display in Chromium, on the page of a stored trace."""

import pytest
from playwright.sync_api import expect

from tests.display import samples
from tests.display.samples import call, trace_of
from traceformats.trace import Step

CURRENT_MATCH = """[...CSS.highlights.get("current-match")].map((match) => {
  const range = new Range();
  range.setStart(match.startContainer, match.startOffset);
  range.setEnd(match.endContainer, match.endOffset);
  return range;
})[0]"""


@pytest.fixture
def requests(page):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    return urls


@pytest.fixture
def show(live_world, live_server, page, sign_in):
    def open_trace(content, images=None):
        trace = samples.store(live_world.project(), content, images)
        sign_in(page, live_world.lead.user)
        page.goto(f"{live_server.url}/o/acme/p/p/traces/{trace.pk}/")

    return open_trace


def match_is_in_view(page):
    for _ in range(5):
        page.evaluate("new Promise(requestAnimationFrame)")
    top = page.evaluate(f"{CURRENT_MATCH}.getBoundingClientRect().top")
    return 0 < top < page.viewport_size["height"]


def test_an_agent_trace_has_trees_panels_and_a_search_that_reaches_folded_output(
    show, page, requests, assert_accessible
):
    show(samples.agent())
    expect(page.locator(".step .literal").first).to_have_text("12345678901234567890123")
    expect(page.locator(".from-user .prose")).to_have_css("direction", "rtl")
    assert_accessible(page)
    for name, text in [("System prompt", "Never refund twice."), ("Ground truth", "No refund")]:
        page.get_by_role("button", name=name).click()
        expect(page.get_by_role("dialog")).to_contain_text(text)
        page.keyboard.press("Escape")

    assert "buried needle" not in page.content()
    page.get_by_role("searchbox").fill("Buried Needle")
    expect(page.locator(".trace-matches")).to_have_text("1 of 1")
    expect(page.locator(".fold.open")).to_be_visible()
    assert page.evaluate(f"{CURRENT_MATCH}.toString()") == "buried needle"
    assert match_is_in_view(page)
    assert not any("katex" in url for url in requests)


def test_a_coding_trace_has_colours_diffs_and_its_files(show, page, assert_accessible):
    show(samples.coding())
    expect(page.locator(".result .fg-red")).to_have_text("FAILED")
    expect(page.locator("#step-3 .diff-remove")).to_have_text("-    return 3 * r")
    expect(page.locator("#step-3 .diff-add .fg-magenta")).to_have_text("return")
    expect(page.locator(".trace-final .diff-add")).to_have_text("+x = pi")
    assert_accessible(page)
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    assert_accessible(page)
    page.get_by_role("button", name="Files").click()
    page.get_by_role("row", name="shapes/circle.py Changed").get_by_role("button").click()
    expect(page.locator("#step-3")).to_be_focused()


def test_a_web_trace_has_its_clicks_drawn_a_filmstrip_and_zoom(show, page, assert_accessible):
    show(*samples.web())
    image = page.locator("#step-1 img")
    box = page.locator("#step-1 .shot rect").evaluate("shape => shape.getBoundingClientRect()")
    frame = image.bounding_box()
    assert (box["x"] - frame["x"]) / frame["width"] == pytest.approx(0.5, abs=0.01)
    assert (box["y"] - frame["y"]) / frame["height"] == pytest.approx(0.5, abs=0.01)
    assert_accessible(page)
    page.locator(".filmstrip").get_by_role("button", name="Step 2").click()
    expect(page.locator("#step-2 circle").first).to_be_in_viewport()
    page.locator("#step-2 .shot-frame").click()
    assert page.locator("dialog[open] img").bounding_box()["width"] > 1.5 * frame["width"]
    expect(page.locator("dialog[open] circle").first).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("dialog[open]")).to_have_count(0)


def test_maths_is_typeset_and_a_broken_formula_stays_as_written(show, page, assert_accessible):
    show(samples.reasoning())
    expect(page.locator(".katex")).to_have_count(3)
    expect(page.locator("#step-2")).to_contain_text("$5 and $10, and \\(\\frac{1\\) is broken")
    assert_accessible(page)


def test_markup_stays_text_and_no_address_in_a_trace_is_fetched(show, page, requests, live_server):
    url = f"{live_server.url}/named-by-the-trace"
    text = f'<img src="{url}"> ![a]({url}) <b>bold</b>'
    maths = f"$\\includegraphics{{{url}}} \\href{{{url}}}{{x}} \\pmb{{y}}$"
    show(trace_of(Step(message=f"{text} {maths}", calls=[call("get", text, url=url)]), task=text))
    expect(page.locator(".katex")).to_be_visible()
    expect(page.locator(".part.message")).to_contain_text(text)
    expect(page.locator(".trace :is(a, img)")).to_have_count(0)
    assert url not in requests


def test_late_steps_and_a_megabyte_of_output_load_when_they_are_reached(show, page):
    content = samples.long()
    content.steps[0].calls[0].result.content = "".join(f"row {n}\n" for n in range(110_000))
    show(content)
    expect(page.locator(".step")).to_have_count(500)
    page.locator("#step-1 .fold-toggle").click()
    expect(page.locator("#step-1 .chunk").last).to_contain_text("row 109999")

    page.locator("#step-500").scroll_into_view_if_needed()
    expect(page.locator("#step-500")).to_contain_text("marker-499-end")
    assert "marker-250-end" not in page.locator("#step-251").inner_html()
    page.get_by_role("searchbox").fill("marker-250-end")
    expect(page.locator(".trace-matches")).to_have_text("1 of 1")
    expect(page.get_by_text("marker-250-end")).to_be_in_viewport()

    page.goto(f"{page.url}?step=400")
    expect(page.locator("#step-400")).to_have_attribute("aria-current", "step")
    expect(page.get_by_text("marker-399-end")).to_be_in_viewport()


def test_output_that_failed_to_load_says_so_and_loads_on_the_next_try(show, page):
    show(samples.agent())
    page.context.set_offline(True)
    page.get_by_role("button", name="Show all").click()
    expect(page.locator("#toasts")).to_contain_text("could not be loaded")
    page.context.set_offline(False)
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(".fold.open")).to_contain_text("the buried needle")
