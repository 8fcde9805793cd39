"""A vendor's whole job, in Chromium, by five people."""

import json
import re

from playwright.sync_api import expect

from tests.quality.helpers import known
from tests.world import PASSWORD


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def label(page, id, keys):
    expect(page.get_by_role("heading", level=1)).to_have_text(id)
    expect(page.locator("#workspace:not([inert]) .rail [aria-current]")).to_be_visible()
    press(page, keys)


def qualify(page):
    """The known answers have their first error at step 2."""
    page.get_by_role("link", name="Label", exact=True).click()
    label(page, "practice0", "2 Enter Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Not quite")
    expect(page.get_by_text("Step 2 opens the wrong page.")).to_be_visible()
    page.get_by_role("link", name="Continue").click()
    expect(page.get_by_text("Qualifying test")).to_be_visible()
    label(page, "test0", "j 2 Enter Enter")


def test_from_an_invitation_through_a_dispute_to_the_customers_download(
    live_world, live_server, new_page, sign_in, settings, mailoutbox
):
    settings.PRM_BASE_URL = live_server.url
    world, project = live_world, live_world.project(traces=1, overlap=2)
    known(world, project, "practice")
    known(world, project, "test")
    home = f"{live_server.url}/o/acme/"

    def desk_of(member, path=""):
        page = new_page()
        sign_in(page, member.user)
        page.goto(home + path)
        return page

    lead = desk_of(world.lead, "p/p/quality/")
    lead.get_by_label("Require the qualifying test").check()
    lead.get_by_role("button", name="Save settings").click()
    lead.get_by_role("link", name="1 practice trace").click()
    lead.get_by_role("link", name="Write one").click()
    lead.get_by_label("Why this answer is right").fill("Step 2 opens the wrong page.")
    lead.get_by_role("button", name="Save").click()
    expect(lead.get_by_text("Saved.")).to_be_visible()

    lead.goto(f"{home}people/invite/?project=p")
    lead.get_by_label("E-mail addresses").fill("new@acme.test")
    lead.get_by_role("button", name="Invite").click()
    expect(lead.get_by_label("Invitation link")).to_be_visible()
    [mail] = mailoutbox
    newcomer = new_page()
    newcomer.goto(re.search(r"http\S+", mail.body)[0])
    newcomer.get_by_label("Your name").fill("New labeler")
    newcomer.get_by_label("Choose a password").fill(PASSWORD)
    newcomer.get_by_role("button", name="Join").click()

    for page, keys in ((newcomer, "j j 2 Enter Enter"), (desk_of(world.labeler), "a Enter")):
        qualify(page)
        label(page, "t0", keys)
        expect(page.get_by_text("Nothing left to label")).to_be_visible()
    lead.goto(f"{home}p/p/quality/")
    expect(lead.get_by_role("row", name="Passed 100%")).to_have_count(2)

    reviewer = desk_of(world.reviewer, "p/p/disputes/")
    reviewer.get_by_role("button", name="Start deciding").click()
    expect(reviewer.locator("#step-3")).to_have_attribute("aria-current", "step")
    press(reviewer, "q Enter")
    expect(reviewer.get_by_text("No dispute is waiting for you.")).to_be_visible()

    customer = desk_of(world.client, "p/p/exports/")
    customer.get_by_role("link", name="New export").click()
    customer.locator('a[href="?format=annotations"]').click()
    customer.get_by_role("button", name="Export", exact=True).click()
    with customer.expect_download() as download:
        customer.get_by_role("link", name="annotations.jsonl").click()
    text = download.value.path().read_text()
    rows = [json.loads(line) for line in text.splitlines()]
    assert sorted(row["kind"] for row in rows) == ["adjudication", "human", "human"]
    [row] = [row for row in rows if row["final"]]
    assert (row["id"], row["annotations"]["process_reward"]["first_error_step"]) == ("t0", 2)
    assert "@acme.test" not in text
