from playwright.sync_api import expect

from annotations.models import Rules


def test_a_lead_creates_a_project_and_edits_its_labels_as_a_form_and_as_yaml(
    live_world, live_server, page, sign_in, assert_accessible
):
    sign_in(page, live_world.lead.user)
    page.goto(f"{live_server.url}/o/acme/new-project/")
    page.get_by_label("Name", exact=True).fill("Tides")
    page.get_by_text("Three labels").click()
    assert_accessible(page)
    page.get_by_role("button", name="Create project").click()
    page.get_by_role("navigation", name="Project").get_by_role("link", name="Settings").click()
    assert_accessible(page)
    page.get_by_role("link", name="Labels and questions").click()
    preview = page.locator("#config-preview")

    page.get_by_label("Score 2").fill("none")
    expect(preview).to_contain_text("Score: ")
    page.once("dialog", lambda question: question.dismiss())
    page.get_by_role("link", name="History").click()
    expect(page.get_by_label("Score 2")).to_have_value("none")
    page.get_by_label("Score 2").fill("0.5")
    page.get_by_label("Shown as 2").fill("Half right")
    choice = preview.locator("#step-1").get_by_role("button", name="Half right")
    choice.click()
    expect(choice).to_have_attribute("aria-pressed", "true")
    assert_accessible(page)

    page.get_by_role("button", name="YAML").click()
    yaml = page.locator("#yaml")
    assert "display: Half right" in yaml.input_value()
    yaml.fill(yaml.input_value() + "port: 8000\n")
    expect(preview.locator(".alert.warn")).to_contain_text("port")
    page.get_by_role("button", name="Save as a new version").click()
    expect(page.get_by_text("Saved as version 2")).to_be_visible()
    with live_world.tenant():
        label = Rules.objects.get().config.step_scheme.by_value["neutral"]
    assert (label.display, label.score) == ("Half right", 0.5)
