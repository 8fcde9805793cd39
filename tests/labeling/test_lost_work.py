"""Whatever fails, the work is still there."""

from datetime import timedelta

from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from annotations.models import Assignment, Revision, Stage
from annotations.schemes import PRESETS
from prmplatform.projects.services import change_config
from tests.labeling.desk import Desk, forget_refused_requests


def test_work_survives_a_failed_save_a_dropped_network_and_an_expired_login(
    desk, sign_in, console_errors
):
    page = desk.open("per_step", traces=2)
    failure = page.locator("#failure")

    page.route("**/draft/", lambda route: route.fulfill(status=500))
    page.route("**/submit/", lambda route: route.fulfill(status=500))
    desk.press("1 2 1 Enter")
    expect(failure).to_contain_text("Not submitted. The server could not save this.")
    expect(page.locator(".draft-state")).to_contain_text("Not saved")
    page.reload()
    desk.shows("Correct", "Incorrect", "Correct")
    page.unroute_all()

    page.context.set_offline(True)
    desk.press("4 Enter")
    expect(failure).to_contain_text("Not submitted. The server cannot be reached.")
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
    assert page.evaluate("localStorage.length") == 0
    forget_refused_requests(console_errors)


def test_a_draft_outlives_its_browser_and_a_renamed_label_and_two_tabs_make_one_annotation(
    desk, new_page, sign_in
):
    desk.open("per_step", traces=2)
    desk.press("4 1 1")
    desk.is_saved()
    with desk.world.tenant():
        renamed = PRESETS["per_step"].replace("nnecessary", "nwanted")
        change_config(desk.world.lead, desk.project, renamed)

    other = Desk(new_page(), desk.world, desk.server)
    other.project = desk.project
    sign_in(other.page, desk.world.labeler.user)
    other.visit()
    other.shows("Unnecessary", "Correct", "Correct")
    other.leave_by("Enter")
    desk.leave_by("2 Enter")

    assert desk.stored()["process_reward"]["labels"] == [-0.5, 1, -1]
    expect(desk.page.locator("h1")).to_have_text("t1")
    expect(desk.page.get_by_role("button", name="Unwanted").first).to_be_visible()


def test_undo_reaches_back_over_a_submit_and_a_skip(desk):
    page = desk.open("first_error", traces=3)
    heading = page.locator("h1")
    desk.leave_by("a Enter")
    desk.leave_by("<")
    expect(heading).to_have_text("t0")
    desk.shows(*["+1 (all correct)"] * 3)
    desk.leave_by("2 Enter Enter")
    assert desk.stored()["process_reward"]["first_error_step"] == 0
    with desk.world.tenant():
        assert Revision.objects.count() == 2

    desk.leave_by("j 2 Enter s Enter")
    assert desk.assignment("t1").stage == Stage.SKIPPED
    desk.leave_by("<")
    desk.shows("+1", "-1 (first error)", "-1 (downstream)")
    desk.press("f Enter")
    page.keyboard.type("Cut off")
    desk.leave_by("Enter")
    assert (desk.assignment("t1").stage, desk.assignment("t1").reason) == (Stage.FLAGGED, "Cut off")

    desk.press("h")
    page.get_by_role("link", name="t0", exact=True).click()
    desk.shows("-1 (first error)", "-1 (downstream)", "-1 (downstream)")


def test_idle_time_is_not_active_time(desk):
    desk.page.clock.install()
    page = desk.open("per_step", traces=1)
    with desk.world.tenant():
        # The page's clock is about to run ahead, and the server credits only time that has passed.
        Assignment.objects.update(last_active_at=timezone.now() - timedelta(hours=1))
    claims = []
    page.route(
        "**/draft/",
        lambda route: (
            claims.append(route.request.post_data_json),
            route.fulfill(json={"errors": {}, "warnings": {}}),
        ),
    )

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

    reported = sum(float(claim["active_seconds"]) for claim in claims)
    # Real seconds pass too, and more of them on a busy machine.
    assert 60 <= reported + desk.assignment().active_seconds < 120
