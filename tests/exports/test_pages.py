import io
import json
from zipfile import ZipFile

from playwright.sync_api import expect

from exports import preview
from exports.formats import FORMATS
from exports.models import Export
from tests.exports.helpers import content, pull, say
from tests.world import first_error

PAGES = "/o/acme/p/p/exports/"


def test_a_lead_previews_exports_and_downloads(
    live_world, live_server, page, sign_in, assert_accessible
):
    project = live_world.project(traces=3)
    for error in (1, None):
        live_world.label(project, live_world.labeler, first_error(error))
    sign_in(page, live_world.lead.user)
    page.goto(live_server.url + PAGES)
    page.get_by_role("link", name="New export").click()
    page.get_by_role("link", name="Process rewards", exact=True).click()
    shown = page.get_by_role("region", name="Preview")
    expect(shown.get_by_role("row", name="Not labeled yet 1")).to_be_visible()
    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Metadata").fill("no equals sign")
    expect(shown).to_contain_text("Write key=value.")
    page.get_by_label("Metadata").fill("")
    page.get_by_label("Trace ids").fill("t0")
    expect(shown.get_by_role("row", name="Outside the filters 2")).to_be_visible()
    expect(shown).to_contain_text('"trace_id": "t0"')
    assert_accessible(page)
    page.get_by_role("button", name="Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="prm_training_data.jsonl").click()
    line = json.loads(download.value.path().read_text())
    assert [step["label"] for step in line["steps"]] == [1, -1, -1]
    assert_accessible(page)


def test_every_formats_form_starts_it_with_its_defaults(world):
    world.project()
    browser = world.browser(world.lead)
    for format in FORMATS:
        form = browser.get(f"{PAGES}new/?format={format}").context["form"]
        data = {field.name: field.value() for field in form if field.value() not in (None, False)}
        assert browser.post(f"{PAGES}new/?format={format}", data).status_code == 302
    assert {(str(export.options), export.state) for export in Export.objects.all()} == {
        ("{}", "succeeded")
    }
    assert b"step_labels.csv" in browser.get(PAGES).content


def test_a_clients_pages_name_nobody(world, api):
    project = world.project(traces=1)
    say(world, project, "t0", world.labeler, first_error(0))
    say(world, project, "t0", world.reviewer, first_error(0), "reference")
    public = pull(api, "prm", labeler=world.labeler.user.email)
    private = pull(api, "prm", names=True)
    browser = world.browser(world.client)
    pages = [browser.get(PAGES + path) for path in ("", "new/", f"{public.id}/")]
    pages.append(browser.post(f"{PAGES}preview/?format=annotations", {"names": "on"}))
    for response in pages:
        assert response.status_code == 200
        assert b"labeler@" not in response.content and b"reviewer@" not in response.content
    for path in ("", "zip/"):
        assert browser.get(f"{PAGES}{private.id}/{path}").status_code == 404


def test_the_zip_holds_every_file(world, api):
    say(world, world.project(traces=1), "t0", world.labeler, first_error(0))
    export = pull(api, "trl_kto")
    archive = ZipFile(
        io.BytesIO(content(world.browser(world.lead).get(f"{PAGES}{export.id}/zip/")))
    )
    assert {name: archive.read(name) for name in archive.namelist()} == export.files


def test_a_preview_has_the_exports_rows_and_says_how_far_it_looked(world, api, monkeypatch):
    project = world.project(traces=4)
    for id in ("t1", "t2", "t3"):
        say(world, project, id, world.labeler, first_error(0))
    export = pull(api, "trl_kto")

    def ask():
        return api.post("projects/p/exports/preview/", {"format": "trl_kto"}).json()

    whole = ask()
    assert (whole["rows"], whole["stats"], whole["not_tried"]) == (
        export.lines()[:3],
        export.stats,
        0,
    )
    monkeypatch.setattr(preview, "SAMPLE", 1)
    assert (ask()["stats"]["exported"], ask()["not_tried"]) == (1, 2)
    formats = api.get("export-formats/").json()["results"]
    assert [format["name"] for format in formats] == list(FORMATS)


def test_an_export_without_rows_says_why_and_is_not_called_ready(world, api):
    say(world, world.project(traces=1), "t0", world.labeler, first_error(0))
    page = world.browser(world.lead).get(f"{PAGES}{pull(api, 'trl_dpo').id}/").text
    assert "none of these traces was edited" in page and "Ready" not in page
