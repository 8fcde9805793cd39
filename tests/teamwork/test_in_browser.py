from playwright.sync_api import expect

from tests.labeling.desk import Desk
from tests.quality.helpers import RIGHT, WRONG


def test_from_a_question_to_an_example_and_from_a_round_to_gold(
    page, live_world, live_server, sign_in, assert_accessible
):
    world, desk = live_world, Desk(page, live_world, live_server)

    def click(name, role="link"):
        page.get_by_role(role, name=name).first.click()

    def open_inbox_as(member, line):
        sign_in(page, member.user)
        page.goto(f"{live_server.url}/o/acme/inbox/")
        click(line)

    sign_in(page, world.labeler.user)
    desk.open("per_step", traces=1)
    desk.press("1 q")
    page.get_by_label("Your question").fill("Is <b>this</b> fine?")
    desk.leave_by("Enter")
    expect(page.get_by_text("1 trace is waiting for an answer")).to_be_visible()

    open_inbox_as(world.lead, "has a question")
    expect(desk.step(2)).to_contain_text("Is <b>this</b> fine?")
    assert_accessible(page)
    page.get_by_label("Your answer").fill("It is.")
    click("Send the answer", "button")
    click("Add to the guidelines")
    click("Publish", "button")
    expect(page.get_by_text("Added to the guidelines in version 1")).to_be_visible()

    open_inbox_as(world.labeler, "A lead answered")
    click("I have read this", "button")
    expect(desk.step(2)).to_contain_text("Lead: It is.")
    expect(desk.step(2)).to_have_attribute("aria-current", "step")
    expect(desk.step(1).locator(".step-status")).to_have_text("Correct")

    project = world.project(slug="q", traces=1)
    sign_in(page, world.lead.user)
    page.goto(f"{live_server.url}/o/acme/p/q/quality/calibration/")
    page.get_by_label("reviewer@acme.test").uncheck()
    click("Start the round", "button")
    expect(page.get_by_text("2 to come")).to_be_visible()
    world.label(project, world.labeler, RIGHT)
    world.label(project, world.labeler2, WRONG)
    page.reload()
    assert_accessible(page)
    page.get_by_role("link", name="Decide", exact=True).click()
    click("Take", "button")
    page.locator("[data-editor-submit]").click()
    page.get_by_label("Afterwards").select_option("gold")
    click("Close the round", "button")
    expect(page.get_by_text("The round is closed.")).to_be_visible()
    assert world.trace(project).purpose == "gold"
