from playwright.sync_api import expect

from delivery.models import Comments
from tests.delivery.order import Order


def test_a_lead_releases_and_the_client_audits_and_rejects(
    live_world, page, sign_in, live_server, assert_accessible
):
    order = Order(live_world)
    terms = {"sample_size": 2, "threshold": 2.5, "format": "csv"}
    lead = live_world.browser(live_world.lead)
    assert "Released." in lead.post(f"{order.page}release/", terms, follow=True).text

    sign_in(page, live_world.client.user)
    page.goto(live_server.url + order.page)
    page.get_by_role("link", name="Start the audit").click()
    page.get_by_label("Wrong label on step 2").check()
    page.keyboard.type("This <b>step</b> is sound.")
    page.get_by_label("Wrong label on step 3").check()
    page.get_by_label("Wrong label on step 3").uncheck()
    expect(page.locator("#marked")).to_have_text("1 step is marked.")
    assert_accessible(page)
    page.get_by_role("button", name="Save and continue").click()
    expect(page.get_by_text("Trace 2 of 2 in the sample")).to_be_visible()
    page.get_by_role("button", name="Save and continue").click()

    for text in ("16.7%", "95% confidence interval", "2.50%", "This <b>step</b> is sound."):
        expect(page.locator("main")).to_contain_text(text)
    assert_accessible(page)
    page.get_by_label("Reason").fill("Too many errors.")
    page.get_by_role("button", name="Reject the batch").click()
    expect(page.get_by_role("heading", name="Sent back for rework")).to_be_visible()
    assert "1 trace has no final label yet" in lead.get(order.page).text
    with live_world.tenant():
        assert Comments.objects.get().step_comments == {"1": "This <b>step</b> is sound."}


def test_an_audit_from_an_older_page_is_refused_and_keeps_what_was_typed(order):
    order.do(order.lead, "release")
    pk, client = order.pks[0], order.world.browser(order.world.client)
    order.audit(pk)
    response = client.post(f"{order.page}audit/{pk}/", {"edition": 0, "step-1": "Typed at length"})
    assert response.status_code == 422
    assert "another window" in response.text and "Typed at length" in response.text
    assert "Accepted files" in client.post(f"{order.page}accept/", follow=True).text
