from playwright.sync_api import expect

from annotations.models import Trace
from annotations.schemes import PRESETS
from prmplatform.projects.services import change_config
from tests.world import first_error, rated


def dispute(world, preset, first, second, traces=1, **rules):
    project = world.project(preset, traces=traces, overlap=2, **rules)
    for member, answer in ((world.labeler, first), (world.labeler2, second)):
        for _ in range(traces):
            world.label(project, member, answer)
    return project


def start(page, live_server):
    page.goto(f"{live_server.url}/o/acme/p/p/disputes/")
    page.get_by_role("button", name="Start deciding").click()
    expect(page.locator(".step .compare.differs").first).to_be_visible()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def final(world, id="t0"):
    with world.tenant():
        return Trace.objects.get(external_id=id).final


def test_a_reviewer_settles_steps_and_outcome_by_keyboard(
    live_world, live_server, page, sign_in, assert_accessible
):
    first = rated("correct", "neutral", "correct", outcome="success")
    second = rated("correct", "incorrect", "incorrect", outcome="failure")
    second["process_reward"]["step_details"]["1"]["notes"] = "<b>Wrong</b> page"
    dispute(live_world, "ternary", first, second, anonymous=True)
    sign_in(page, live_world.reviewer.user)
    start(page, live_server)
    expect(page.locator("#step-2")).to_have_attribute("aria-current", "step")
    expect(page.locator("#step-2")).to_contain_text("<b>Wrong</b> page")
    assert "labeler2@" not in page.content()
    assert_accessible(page)

    press(page, "w", "q", "q", "r")
    page.keyboard.type("It recovers")
    press(page, "Enter")

    expect(page.get_by_text("No dispute is waiting for you.")).to_be_visible()
    decided = final(live_world)
    assert decided.labels == ["correct", "incorrect", "correct"]
    assert (decided.outcome, decided.reason) == ("success", "It recovers")

    sign_in(page, live_world.labeler.user)
    page.goto(f"{live_server.url}/o/acme/p/p/")
    page.get_by_role("link", name="Task t0").last.click()
    expect(page.get_by_text("It recovers")).to_be_visible()
    expect(page.locator(".compare.differs")).to_have_count(1)

    sign_in(page, live_world.lead.user)
    page.set_viewport_size({"width": 390, "height": 800})
    for path in ("", "p/p/", "p/p/quality/", "timesheet/"):
        page.goto(f"{live_server.url}/o/acme/{path}")
        hidden = "boxes => boxes.filter((box) => box.scrollWidth > box.clientWidth).length"
        assert page.locator("html, .table-wrap").evaluate_all(hidden) == 0, path
        assert_accessible(page)


def test_a_disputed_step_needs_a_choice_and_unsent_work_is_offered_after_a_rename(
    live_world, live_server, page, sign_in
):
    first = rated("incorrect", "correct", "correct", outcome="failure")
    second = rated("incorrect", "incorrect", "correct", outcome="failure")
    project = dispute(live_world, "ternary", first, second)
    sign_in(page, live_world.reviewer.user)
    start(page, live_server)
    press(page, "1", "u", "Enter")
    expect(page.get_by_text("Step 2 has no label yet.")).to_be_visible()
    press(page, "q")
    second_step = page.locator(".rail").get_by_role("button", name="Step 2:")
    page.reload()
    expect(second_step).to_have_accessible_name("Step 2: +1 Helps. Disagreement")

    with live_world.tenant():
        renamed = (
            PRESETS["ternary"].replace(" correct", " helps").replace("process_reward", "steps", 1)
        )
        change_config(live_world.lead, project, renamed)
    page.reload()
    expect(second_step).to_have_accessible_name("Step 2: not labeled. Disagreement")
    page.get_by_role("button", name="Use my earlier work").click()
    press(page, "Enter")
    expect(page.get_by_text("No dispute is waiting for you.")).to_be_visible()
    assert final(live_world).labels == ["incorrect", "helps", "helps"]


def test_deciding_a_first_error_brings_the_next_dispute(live_world, live_server, page, sign_in):
    dispute(live_world, "first_error", first_error(2), first_error(None), traces=2)
    sign_in(page, live_world.reviewer.user)
    start(page, live_server)
    press(page, "q", "Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("t1")
    expect(page.locator("#step-3")).to_have_attribute("aria-current", "step")
    press(page, "w", "Enter")
    expect(page.get_by_text("No dispute is waiting for you.")).to_be_visible()
    assert [final(live_world, id).first_error for id in ("t0", "t1")] == [2, None]


def test_competing_edits_keep_what_is_shared_and_take_the_chosen_one(
    live_world, live_server, page, sign_in
):
    def edits(*texts):
        made = [{"step_index": i, "field": "action", "edited_text": t} for i, t in enumerate(texts)]
        return {"corrected_trajectory": {"edits": made}}

    dispute(live_world, "edit", edits("a()", "b()"), edits("a()", "c()"), adjudicate_edits=True)
    sign_in(page, live_world.reviewer.user)
    start(page, live_server)
    press(page, "w", "Enter")
    expect(page.get_by_text("No dispute is waiting for you.")).to_be_visible()
    decided = final(live_world).content["corrected_trajectory"]["edits"]
    assert [edit["edited_text"] for edit in decided] == ["a()", "c()"]
