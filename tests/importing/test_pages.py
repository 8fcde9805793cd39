import gzip
import json
import re

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import expect

from annotations.models import Annotation, Trace
from jobs.models import Job
from tests.formats.files import lines
from tests.world import plain


def address(name, **kwargs):
    return reverse(name, kwargs={"org": "acme", "slug": "p", **kwargs})


def test_a_lead_names_an_unknown_files_fields_imports_it_and_undoes_that(
    live_world, live_server, page, sign_in, assert_accessible
):
    project = live_world.project("first_error")
    unknown = lines({"riddle": "<b>Two</b> and two?", "moves": ["Add.", "Five."], "slip": 1}) + b"{"
    files = {"odd.jsonl": unknown, "known.jsonl.gz": gzip.compress(lines(plain("t0")))}
    sign_in(page, live_world.lead.user)
    page.goto(live_server.url + address("imports"))
    assert_accessible(page)
    page.set_input_files(
        "[name=file]",
        [{"name": n, "mimeType": "text/plain", "buffer": b} for n, b in files.items()],
    )
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("alert")).to_contain_text("fields: riddle, moves, slip")
    for label, name in (("Steps", "moves"), ("First wrong step", "slip"), ("Task", "riddle")):
        page.get_by_label(label, exact=True).select_option(name)
        expect(page.locator("#import-actions")).to_have_attribute("action", re.compile(name))
    expect(page.locator(".trace-task")).to_contain_text("<b>Two</b> and two?")
    expect(page.locator(".step")).to_have_count(2)
    assert_accessible(page)
    with live_world.tenant():
        assert not Trace.objects.exists()

    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator(".stat-value")).to_have_text(["2", "5", "0", "1"])
    expect(page.get_by_role("row", name="odd.jsonl Line 2")).to_contain_text("Not valid JSON")
    assert live_world.trace(project).total_steps == 3
    with live_world.tenant():
        assert Annotation.objects.get(kind="reference").current.first_error == 1

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Undo this import").click()
    expect(page.get_by_text("2 traces were removed")).to_be_visible()
    with live_world.tenant():
        assert not Trace.objects.exists()


def test_a_second_click_on_import_finds_the_first_job(world):
    world.project()
    browser = world.browser(world.lead)
    file = SimpleUploadedFile("a.jsonl", lines(plain("t0")))
    preview = browser.post(address("imports"), {"file": file}).url
    assert browser.post(preview).url == browser.post(preview).url
    assert Job.objects.count() == 1
    assert "a.jsonl" in browser.get(address("imports")).text


def test_a_discarded_upload_is_gone(world):
    world.project()
    browser = world.browser(world.lead)
    preview = browser.post(address("imports"), {"file": SimpleUploadedFile("a", b"\x89PNG")}).url
    assert "could not be read" in browser.get(preview).text
    browser.post(preview, {"discard": ""})
    assert browser.get(preview).status_code == 404


def test_the_label_page_asks_for_a_kind_and_then_imports(world):
    world.project("ternary", traces=1)
    browser = world.browser(world.lead)
    line = json.dumps({"record_id": "t0", "step_labels": {"0": 1, "1": -1}}).encode()

    def send(**fields):
        data = {"file": SimpleUploadedFile("judge.jsonl", line), "source": "judge", **fields}
        return browser.post(address("label-import"), data, follow=True).text

    assert "Give both a source and a kind" in send()
    assert "New annotations" in send(kind="model")
    assert Annotation.objects.get().current.scores == [1, -1, None]
