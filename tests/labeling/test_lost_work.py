"""Whatever fails, the work is still there, and the page says what state it is in."""

import re
from datetime import timedelta

from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from annotations.models import Assignment, Revision, Stage
from annotations.schemes import PRESETS
from prmplatform.projects.services import change_config
from tests.world import first_error, plain


def test_work_survives_a_failed_save_a_dropped_network_an_expired_login_and_a_lost_reply(
    desk, sign_in
):
    page = desk.open("per_step", traces=3)
    failure = page.locator("#failure")

    page.route("**/draft/", lambda route: route.fulfill(status=500))
    page.route("**/submit/", lambda route: route.fulfill(status=500))
    desk.press("1 2 1 Enter")
    expect(failure).to_contain_text("Not submitted. The server had a problem.")
    desk.says("Not saved")
    page.reload()
    desk.shows("Correct", "Incorrect", "Correct")
    page.unroute_all()

    page.context.set_offline(True)
    desk.press("k k 4")
    expect(failure).to_contain_text("There is no connection")
    page.context.set_offline(False)
    desk.is_saved()
    assert desk.assignment().draft["process_reward"]["step_details"]["0"]["label"] == "unnecessary"

    Session.objects.all().delete()
    desk.press("5 Enter")
    expect(failure).to_contain_text("Not submitted. You are signed out.")
    expect(failure.get_by_role("link", name="Sign in")).to_be_visible()
    sign_in(page, desk.world.labeler.user)
    desk.leave_by("Enter")
    expect(failure).to_be_hidden()
    assert desk.stored()["process_reward"]["labels"] == [-0.5, 0.25, 1]
    assert page.evaluate("Object.keys(localStorage)") == ["places"]

    page.route("**/submit/", lambda route: (route.fetch(), route.abort()), times=1)
    desk.press("1 1 1 Enter")
    expect(failure).to_contain_text("not known yet whether this arrived")
    page.evaluate("dispatchEvent(new Event('online'))")
    expect(page.get_by_role("button", name="Previous trace: Submitted")).to_be_visible()
    expect(page.locator("h1")).to_have_text("t2")
    with desk.world.tenant():
        assert Revision.objects.count() == 2


def test_a_tab_that_is_out_of_date_keeps_its_work_and_offers_both_versions(desk, assert_accessible):
    desk.open("per_step", traces=2)
    desk.press("4")
    desk.is_saved()
    with desk.world.tenant():
        renamed = PRESETS["per_step"].replace("nnecessary", "nwanted")
        change_config(desk.world.lead, desk.project, renamed)
    other = desk.second_tab()
    other.press("1 1")
    other.shows("Unnecessary", "Correct", "Correct")
    other.is_saved()

    desk.press("2")
    keep_mine = desk.page.get_by_role("button", name="Keep mine")
    expect(keep_mine).to_be_visible()
    assert_accessible(desk.page)
    assert len(desk.assignment().draft["process_reward"]["step_details"]) == 3
    desk.page.reload()
    desk.shows("Unnecessary", "Incorrect", "")
    desk.leave_by(keep_mine.click)
    desk.leave_by("2 Enter")

    other.press("3 Enter")
    other.leave_by(other.page.get_by_role("button", name="Use the other tab's version").click)
    other.shows("Unnecessary", "Incorrect", "Incorrect")
    other.says("Submitted")
    assert desk.stored()["process_reward"]["labels"] == [-0.5, -1, -1]
    expect(desk.page.get_by_role("button", name="Unwanted").first).to_be_visible()

    # A trace that is assigned again moves to the newest configuration, here in the other tab.
    with desk.world.tenant():
        Assignment.objects.filter(stage=Stage.LEASED).update(stage=Stage.ASSIGNED, expires_at=None)
        change_config(desk.world.lead, desk.project, renamed.replace("nwanted", "nneeded"))
    other.visit()
    desk.leave_by("4")
    desk.shows("Unneeded", "", "")
    desk.is_saved()
    assert desk.assignment("t1").draft["process_reward"]["step_details"]["0"]["label"] == "unneeded"


def test_first_error_progress_is_kept_and_undo_never_leaves_the_trace(desk):
    page = desk.open("first_error", traces=[plain(f"t{n}", steps=4) for n in range(3)])
    heading, reason = page.locator("h1"), page.locator("#skip-reason")
    desk.press("1 1 2")
    desk.is_saved()
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.get_by_text("Is step 3 the first error?")).to_be_in_viewport()
    desk.press("Escape")
    desk.shows("Checked", "Checked", "", "")

    desk.press("s")
    reason.fill("Too hard")
    desk.press("Escape f")
    page.keyboard.type("Cut off")
    desk.leave_by("Enter")
    expect(reason).to_have_value("")
    desk.press("1 u u")
    expect(page.locator(".editor-message")).to_contain_text("nothing to undo")
    expect(heading).to_have_text("t1")

    desk.leave_by("<")
    expect(page.get_by_text("Your reason: Cut off")).to_be_visible()
    assert (desk.assignment().stage, desk.assignment().reason) == (Stage.FLAGGED, "Cut off")
    desk.leave_by(page.get_by_role("button", name="Remove my flag").click)
    desk.shows("Checked", "Checked", "", "")
    desk.leave_by("a Enter")

    desk.leave_by("<")
    desk.press("k k 2 Enter")
    desk.says("Changes not submitted")
    desk.press("h")
    page.get_by_role("row", name="Changes not submitted").get_by_role("link", name="t0").click()
    desk.says("Changes not submitted")
    page.get_by_role("button", name="Discard my changes").click()
    desk.shows(*["+1 (all correct)"] * 4)
    desk.says("Submitted")
    assert desk.assignment().draft is None


def test_work_that_no_longer_counts_says_so_at_once_and_afterwards(desk):
    page = desk.open("first_error", traces=2)
    with desk.world.tenant():
        Assignment.objects.update(expires_at=timezone.now() - timedelta(hours=1))
    desk.world.label(desk.project, desk.world.labeler2, first_error(None))
    desk.press("1")
    desk.says("Will not count")
    expect(page.locator("#warning")).to_contain_text("went to someone else")
    desk.leave_by("a Enter")
    expect(page.get_by_text("Your answer to t0 was saved but will not count")).to_be_visible()

    page.route("**/draft/", lambda route: route.fulfill(status=404), times=1)
    desk.press("1")
    expect(page.locator("#failure")).to_contain_text("This trace was removed")
    desk.leave_by(page.get_by_role("button", name="Next trace").click)


def test_idle_time_is_not_active_time(desk):
    desk.page.clock.install()
    page = desk.open("per_step", traces=1)
    with desk.world.tenant():
        # The page's clock is about to run ahead, and the server credits only time that has passed.
        Assignment.objects.update(last_active_at=timezone.now() - timedelta(hours=1))
    claims = []

    def note_claim(route):
        claims.append(float(re.search(r'"active_seconds"\s+(\S+)', route.request.post_data)[1]))
        status = {"state": "open", "title": "", "warning": "", "edition": 0}
        route.fulfill(json={"status": status, "errors": {}, "warnings": {}})

    page.route("**/draft/", note_claim)

    def work_half_a_minute():
        for _ in range(3):
            page.clock.fast_forward(10_000)
            desk.press("j")

    work_half_a_minute()
    page.clock.fast_forward(600_000)
    page.reload()
    expect(page.locator(".rail [aria-current]")).to_be_visible()
    work_half_a_minute()
    page.clock.fast_forward(600_000)
    desk.leave_by("k k 1 1 1 Enter")

    # Real seconds pass too, and more of them on a busy machine.
    assert 60 <= sum(claims) + desk.assignment().active_seconds < 120
