"""The preview and the mapping, as a lead or a pipeline uses them."""

import gzip

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotations.importing import preview
from annotations.models import Trace
from tests.formats.files import lines, zipped
from tests.formats.samples import CHAT
from tests.importing.test_pages import address
from tests.importing.test_trace_imports import IMPORTS, counts
from tests.world import plain

PREVIEW, MAPPING = IMPORTS + "preview/", IMPORTS + "mapping/"
NAMES = {"runs_key": "runs", "steps_key": "result.moves", "step_text_key": "did"}


def runs(*ids):
    return lines({"runs": [{"id": i, "result": {"moves": [{"did": "Look."}] * 2}} for i in ids]})


@pytest.fixture
def api(world):
    world.project()
    return world.api(world.lead)


def previewed(api, files):
    uploads = [SimpleUploadedFile(name, content) for name, content in files.items()]
    return api.client.post(api.url(PREVIEW), {"file": uploads}).json()


def test_the_preview_shows_the_structure_and_suggests_a_mapping_that_works(api):
    found = api.upload(PREVIEW, runs("a", "b")).json()
    field = {"path": "runs.result.moves.did", "kind": "text", "sample": "Look."}
    assert field in found["structure"]
    assert found["files"][0]["suggested_options"] == NAMES


def test_a_mapping_is_kept_for_the_next_upload_that_has_its_fields(api):
    assert api.send("PUT", MAPPING, {"options": {"step_key": "x"}}).status_code == 400
    first = api.upload(IMPORTS, runs("a", "b"), options=lines(NAMES).decode())
    assert (api.result(first)["steps"], api.get(MAPPING).json()) == (4, {"options": NAMES})
    for content, is_used in ((runs("c"), True), (lines(plain("t0")), False)):
        result = api.result(api.upload(IMPORTS, content))
        assert (result["created"], result["used_saved_mapping"]) == (1, is_used)
    assert not api.upload(PREVIEW, runs("d"), use_saved_mapping="false").json()["traces"]
    api.send("DELETE", MAPPING)
    assert not api.upload(PREVIEW, runs("d")).json()["traces"]


def test_a_mistyped_name_fails_with_the_fields_and_stores_nothing(api):
    content, options = lines(plain("t0", goal="Win")), '{"task_key": "gaol"}'
    error = api.upload(PREVIEW, content, options=options).json()["error"]
    assert "id, task_description, steps, goal" in error
    job = api.get(api.upload(IMPORTS, content, options=options).json()["url"]).json()
    assert (job["state"], job["error"]) == ("failed", f"{error} Nothing was imported.")
    assert (Trace.objects.count(), api.get(MAPPING).json()) == (0, {"options": {}})


def test_the_preview_and_the_job_name_each_files_problems_and_warnings(api):
    empty_step = lines(plain("t0"), {"id": "t1", "steps": ["a", ""]})
    table = b"run_id,step,action\r\nr,0,Look.\r\nr,1,Leave.\r\n"
    files = {
        "many.jsonl": lines(*map(plain, "abcdefgh")) + b"{oops\n",
        "both.zip": zipped({"chat.json": lines({"messages": CHAT}), "gap.jsonl": empty_step}),
        "rows.csv": table,
    }
    uploads = [SimpleUploadedFile(name, content) for name, content in files.items()]
    result = api.result(api.client.post(api.url(IMPORTS), {"file": uploads}))
    for found in (previewed(api, files), result):
        assert [(file["name"], file["format"], file["traces"]) for file in found["files"]] == [
            ("many.jsonl", "plain", 8),
            ("both.zip/chat.json", "openai-chat", 1),
            ("both.zip/gap.jsonl", "plain", 2),
            ("rows.csv", "plain", 1),
        ]
        places = [(note["file"], note["line"]) for note in found["problems"] + found["warnings"]]
        assert places == [("many.jsonl", 9), ("both.zip/gap.jsonl", 2)]


def test_the_preview_of_a_large_upload_reads_a_part_of_each_file_and_says_so(api, monkeypatch):
    monkeypatch.setattr(preview, "_BYTES", 6 * 2**20)
    large = gzip.compress(lines({"steps": ["word " * 20_000]}) * 100, 1)
    found = previewed(api, {"large.jsonl.gz": large, "small.jsonl": lines(plain("t0"))})
    assert [file["is_whole"] for file in found["files"]] == [False, True]
    assert 0 < found["files"][0]["traces"] < 40


def test_the_page_shows_only_the_start_of_a_long_trace(world, api):
    steps = [{"action": f"cat {n}", "observation": "line\n" * 400} for n in range(500)]
    browser, file = world.browser(world.lead), SimpleUploadedFile("a", lines({"steps": steps}))
    text = browser.post(address("imports"), {"file": file}, follow=True).text
    assert "500 steps" in text
    assert "All of it will be imported." in text
    assert len(text) < 200_000
    assert counts(api.result(api.upload(IMPORTS, lines({"steps": steps})))) == (1, 0, 0)
