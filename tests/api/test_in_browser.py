from django.http import HttpResponse
from playwright.sync_api import expect

from tests.loopback import serving


def test_the_reference_opens_under_the_content_policy_and_tries_a_route(
    live_world, live_server, page, sign_in
):
    sign_in(page, live_world.owner.user)
    page.request.get(f"{live_server.url}/api/v1/schema/", timeout=0)  # the first one is slow
    response = page.goto(f"{live_server.url}/api/v1/docs/")
    assert "unsafe" not in response.headers["content-security-policy"]
    page.get_by_placeholder("Filter by tag").wait_for()
    page.get_by_placeholder("Filter by tag").fill("teams")
    route = page.locator("#operations-teams-teams_create")
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Try it out").click()
    route.get_by_placeholder("org").fill("acme")
    route.locator("textarea").fill('{"name": "Night"}')
    route.get_by_role("button", name="Execute").click()
    expect(route.locator(".live-responses-table tbody .response-col_status")).to_have_text("201")


def test_a_lead_adds_a_webhook_and_sees_a_test_fail(
    live_world, live_server, page, sign_in, settings, assert_accessible
):
    live_world.project()
    sign_in(page, live_world.lead.user)
    with serving(lambda request: HttpResponse(status=500)) as url:
        settings.PRM_OUTBOUND_HOSTS = [url.removeprefix("http://")]
        page.goto(f"{live_server.url}/o/acme/webhooks/")
        page.get_by_label("Address").fill(f"{url}/hook")
        assert_accessible(page)
        page.get_by_role("button", name="Add webhook").click()
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_text("The receiver answered 500.")).to_be_visible()
    page.get_by_text("webhook.test", exact=True).click()
    assert_accessible(page)
