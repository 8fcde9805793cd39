from playwright.sync_api import expect

from tests.world import plain


def test_a_lead_filters_ticks_acts_and_saves_the_filter(
    live_world, live_server, page, sign_in, assert_accessible
):
    records = [plain("a", agent_model="big"), plain("b", agent_model="small"), plain("c")]
    project = live_world.project(traces=records)
    sign_in(page, live_world.lead.user)
    page.goto(f"{live_server.url}/o/acme/p/p/traces/")
    page.keyboard.type("/mo")
    page.get_by_role("option", name="model:").click()
    expect(page.locator("#suggestions li")).to_have_text(["big", "small"])
    for key in ("ArrowUp", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".trace-table tbody tr")).to_have_count(1)
    expect(page.get_by_text("1 trace", exact=True)).to_be_visible()
    page.keyboard.press("j")
    expect(page.locator("#preview li")).to_have_count(3)
    assert_accessible(page)

    page.get_by_label("Select all on this page").check()
    expect(page.get_by_text("1 selected")).to_be_visible()
    page.get_by_label("Action").select_option("prioritize")
    page.get_by_role("spinbutton", name="Priority").fill("5")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Done for 1 trace.")).to_be_visible()
    assert [live_world.trace(project, id).priority for id in "abc"] == [0, 5, 0]

    page.get_by_role("button", name="Save this view").click()
    page.get_by_label("Name of the view").fill("Small model")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Small model")).to_have_attribute(
        "href", "?search=model%3Asmall"
    )

    page.goto(f"{live_server.url}/o/acme/p/p/")
    assert_accessible(page)
