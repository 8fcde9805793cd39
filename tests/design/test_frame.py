"""What every page shares: the frame, error pages and the data attributes of app.js."""

import gzip

import pytest
from django.template.loader import render_to_string
from django.test import Client
from playwright.sync_api import expect

from prmplatform.navigation import PROJECT_TABS


def test_the_server_error_page_needs_no_request():
    assert "Something went wrong" in render_to_string("500.html")


def test_refusals_are_explained_in_words(world):
    world.project()
    assert "Page not found" in world.browser(world.stranger).get("/o/acme/p/p/").text
    assert "Not allowed" in world.browser(world.labeler).get("/o/acme/p/p/settings/").text
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(world.lead.user)
    assert "This form has expired" in strict.post("/o/acme/p/p/settings/").text


@pytest.fixture
def settings_page(live_world, live_server, page, sign_in):
    live_world.project()
    sign_in(page, live_world.owner.user)
    page.goto(f"{live_server.url}/o/acme/p/p/settings/")
    return page


def test_all_tabs_fit_at_1280_pixels_and_the_menu_signs_out(settings_page):
    page = settings_page
    tabs = page.locator(".project-bar .tabs a")
    assert tabs.count() >= len(PROJECT_TABS) - 2
    expect(tabs.last).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 1280
    page.locator("summary", has_text="owner@acme.test").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("input[type=password]")).to_be_visible()


def test_data_attributes_confirm_select_colour_and_report_failures(settings_page, console_errors):
    page = settings_page
    html = """<form hx-post="/nowhere/" data-confirm="Sure?">
      <input type="checkbox" data-select-all="row">
      <input type="checkbox" name="row"><input type="checkbox" name="row">
      <i class="dot" data-color="#ff0000"></i><button>Send</button></form>"""
    page.evaluate("html => htmx.swap('#main', html, {swapStyle: 'innerHTML'})", html)
    expect(page.locator(".dot")).to_have_css("background-color", "rgb(255, 0, 0)")
    page.locator("[data-select-all]").check()
    expect(page.locator("[name=row]:checked")).to_have_count(2)

    posts = []
    page.on("request", lambda request: posts.append(request.url))
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("button", name="Send").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#toasts")).to_contain_text("no longer there")
    assert len([url for url in posts if url.endswith("/nowhere/")]) == 1
    assert "404 from /nowhere/" in console_errors.pop()


def test_scripts_travel_compressed_and_are_not_sent_twice(client, db):
    url, accepts = "/static/js/app.js", {"Accept-Encoding": "gzip"}
    whole = client.get(url).getvalue()
    first = client.get(url, headers=accepts)
    assert gzip.decompress(first.getvalue()) == whole
    assert "ETag" not in first
    since = {"If-Modified-Since": first["Last-Modified"]}
    assert client.get(url, headers=accepts | since).status_code == 304
    assert client.get(url, headers=accepts | {"Range": "bytes=0-299"}).getvalue() == whole[:300]
