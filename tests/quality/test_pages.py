"""The quality pages in Chromium."""

from playwright.sync_api import expect

from annotations.models import Review
from tests.quality.helpers import configure
from tests.world import rated


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def test_a_reviewer_sends_back_corrects_and_accepts_by_keyboard(
    live_world, live_server, new_page, sign_in, assert_accessible
):
    world, project = live_world, live_world.project("per_step", traces=3)
    configure(world, project, review_rate=1)
    for _ in range(3):
        world.label(project, world.labeler, rated("correct", "correct", "correct"))
    reviewer, labeler, home = new_page(), new_page(), f"{live_server.url}/o/acme/p/p/"
    sign_in(reviewer, world.reviewer.user)
    sign_in(labeler, world.labeler.user)

    def reviewing(id):
        expect(reviewer.get_by_role("heading", level=1)).to_have_text(id)
        expect(reviewer.locator(".rail [aria-current]")).to_be_visible()

    reviewer.goto(f"{home}reviews/")
    reviewer.get_by_role("button", name="Start reviewing").click()
    reviewing("t0")
    press(reviewer, "s")
    expect(reviewer.locator(".editor-message")).to_contain_text("Say what to change")
    press(reviewer, "Escape j i")
    reviewer.keyboard.type("It reads <b>the</b> wrong page")
    reviewer.reload()
    expect(reviewer.locator(".rail [aria-current]")).to_have_accessible_name(
        "Step 2: Correct. Comment"
    )
    expect(reviewer.get_by_text("This shows your earlier changes")).to_be_in_viewport()
    assert_accessible(reviewer)
    press(reviewer, "Escape s")
    reviewing("t1")
    press(reviewer, "3")
    expect(reviewer.locator("#verdict")).to_have_text("Save correction")
    press(reviewer, "Enter")
    reviewing("t2")
    press(reviewer, "Enter")
    expect(reviewer.get_by_text("Nothing is waiting for your review.")).to_be_visible()

    with world.tenant():
        done = list(Review.objects.order_by("pk").select_related("correction"))
    assert [review.decision for review in done] == ["sent_back", "corrected", "accepted"]
    assert done[1].correction.labels == ["partially_correct", "correct", "correct"]
    labeler.goto(f"{home}feedback/{done[1].assignment_id}/")
    expect(labeler.locator("#step-1 .differs")).to_contain_text("Partially")
    press(labeler, "Enter")
    expect(labeler.locator("#step-2 .review-comment")).to_contain_text("<b>the</b> wrong page")
    labeler.context.set_offline(True)


def test_a_lead_pauses_someone_writes_guidelines_and_sets_a_rate(
    live_world, live_server, page, sign_in, assert_accessible
):
    world, project = live_world, live_world.project("per_step", traces=1)
    world.label(project, world.labeler, rated("correct", "correct", "correct"))
    sign_in(page, world.lead.user)
    page.goto(f"{live_server.url}/o/acme/p/p/quality/")
    page.get_by_role("button", name="Change labeler@acme.test").click()
    page.get_by_role("dialog").get_by_label("Reason for the pause").fill("On leave")
    press(page, "Enter")
    expect(page.get_by_role("row", name="labeler@acme.test")).to_contain_text("Paused On leave")
    assert_accessible(page)

    page.get_by_role("link", name="Guidelines").click()
    page.get_by_role("link", name="Write the guidelines").click()
    page.get_by_label("Markdown").fill("A failed search is **neutral**.")
    expect(page.get_by_label("Preview").locator("strong")).to_have_text("neutral")
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_text("Version 1 is in force.")).to_be_visible()

    page.get_by_role("link", name="Pay", exact=True).click()
    page.get_by_label("Per hour").fill("18.50")
    page.get_by_role("button", name="Set rate").click()
    expect(page.get_by_role("row", name="Everyone else")).to_contain_text("18.50 an hour USD")
    page.get_by_role("main").get_by_role("link", name="Timesheet").click()
    expect(page.get_by_role("row", name="labeler@acme.test")).to_contain_text("18.50")
    assert_accessible(page)
