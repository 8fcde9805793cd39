from playwright.sync_api import expect

from tests.redaction.values import EMAIL, KEY, as_lines, chat


def test_from_the_previews_warning_to_a_removed_value(
    live_world, live_server, new_page, sign_in, assert_accessible
):
    live_world.project()
    lead, labeler, base = new_page(), new_page(), f"{live_server.url}/o/acme/p/p/"
    sign_in(lead, live_world.lead.user)
    sign_in(labeler, live_world.labeler.user)
    lead.on("dialog", lambda dialog: dialog.accept())

    lead.goto(base + "settings/")
    lead.get_by_label("E-mail addresses").check()
    lead.get_by_label("Your own patterns").fill("CUST-(")
    lead.get_by_role("button", name="Save").click()
    expect(lead.get_by_text("cannot be read")).to_be_visible()
    lead.get_by_label("Your own patterns").fill("CUST-\\d{4,6}\n")
    lead.get_by_role("button", name="Save").click()
    expect(lead.get_by_text("Saved.")).to_be_visible()

    lead.goto(base + "imports/")
    file = {"name": "a.jsonl", "mimeType": "application/json", "buffer": as_lines(chat("a"))}
    lead.locator("input[type=file]").set_input_files(file)
    lead.get_by_role("button", name="Preview").click()
    expect(lead.locator("#sensitive")).to_contain_text("Will be replaced E-mail addresses: 1")
    expect(lead.locator("#sensitive")).to_contain_text("Will be stored Keys")
    lead.get_by_role("button", name="Import", exact=True).click()
    expect(lead.get_by_text("E-mail addresses: 1")).to_be_visible()

    labeler.goto(base + "label/")
    expect(labeler.locator("#workspace")).not_to_contain_text(EMAIL)
    with labeler.expect_popup() as opened:
        labeler.get_by_role("link", name="Report a secret").click()
    opened.value.get_by_label("The secret").fill(KEY)
    opened.value.get_by_role("button", name="Report").click()
    expect(opened.value.get_by_text("Reported.")).to_be_visible()

    lead.goto(f"{live_server.url}/o/acme/")
    lead.get_by_role("link", name="1 secret was reported").click()
    assert_accessible(lead)
    lead.get_by_role("button", name="Remove this value").click()
    expect(lead.get_by_text("Traces: 1")).to_be_visible()
    labeler.reload()
    expect(labeler.locator("#workspace")).to_contain_text("[REMOVED_")
    expect(labeler.locator("#workspace")).not_to_contain_text(KEY)
