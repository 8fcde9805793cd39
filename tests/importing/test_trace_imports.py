import gzip
import json

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from annotations.importing import batches, traces
from annotations.importing.uploads import discard_forgotten
from annotations.models import Trace
from annotations.progress import progress_of
from jobs import runner
from jobs.models import Job
from tests.effort import scaled
from tests.formats.files import PNG, lines, zipped
from tests.world import first_error, plain
from traceformats.limits import Limits

IMPORTS = "projects/p/imports/"


@pytest.fixture
def project(world):
    return world.project("first_error")


@pytest.fixture
def api(world, project):
    return world.api(world.lead)


def counts(result):
    return result["created"], result["unchanged"], result["rejected"]


def failure(api, accepted):
    job = api.get(accepted.json()["url"]).json()
    assert job["state"] == "failed"
    return job["error"]


def test_a_broken_line_after_several_batches_is_named_and_the_rest_is_stored(api):
    good = scaled(1200)
    records = [lines({"id": n, "steps": ["a"]}) for n in range(good)]
    records.insert(-1, b'{"id": "cut", "steps": ["a\n')
    result = api.result(api.upload(IMPORTS, gzip.compress(b"".join(records))))
    assert counts(result) == (good, 0, 1)
    assert [problem["line"] for problem in result["problems"]] == [good]
    assert Trace.objects.count() == result["steps"] == good


def test_nothing_doubles_and_a_known_id_keeps_its_steps_and_labels(world, project, api):
    content = lines(plain("t0"), {"steps": ["no id"]})
    assert counts(api.result(api.upload(IMPORTS, content))) == (2, 0, 0)
    assert counts(api.result(api.upload(IMPORTS, content, "renamed.jsonl"))) == (0, 2, 0)
    world.label(project, world.labeler, first_error(2))
    result = api.result(api.upload(IMPORTS, lines(plain("t0", steps=1))))
    assert counts(result) == (0, 0, 1)
    assert "other content" in result["problems"][0]["message"]
    trace = world.trace(project)
    assert (len(trace.content.steps), trace.final.first_error) == (3, 2)


def test_nul_is_stored_and_repairs_are_reported_with_their_line(world, project, api):
    step = {"action": "cat", "observation": "a\0b"}
    odd = {"id": "t1", "task": "\0\ud83d", "steps": [step], "cost": float("nan"), "k\0": "v\0"}
    result = api.result(api.upload(IMPORTS, lines(plain("t0"), odd)))
    assert [warning["line"] for warning in result["warnings"]] == [2, 2]
    stored = world.trace(project, "t1").content
    assert (stored.steps[0].results[0].content, stored.task) == ("a\0b", "\0\ufffd")


def test_a_file_that_turns_out_not_to_be_utf8_leaves_nothing_behind(api, project, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_RECORDS", 1)
    content = lines(plain("t0"), plain("t1")) + '{"steps": ["café"]}'.encode("cp1252")
    assert "not UTF-8 (see line 3)" in failure(api, api.upload(IMPORTS, content))
    assert progress_of(project).total == Trace.objects.count() == 0


def test_uploads_past_a_limit_are_refused_with_the_limit(api, settings):
    settings.UPLOAD_LIMIT, settings.IMPORT_LIMITS = (
        2000,
        Limits(unpacked_bytes=3000, record_bytes=500),
    )
    for refused, limit in (
        (api.upload(IMPORTS, b" " * 2001), "2,000 bytes"),
        (api.post(IMPORTS, {"traces": [plain("t", 20)]}), "500 bytes"),
    ):
        assert refused.status_code == 413
        assert limit in refused.json()["detail"]
    assert "3,000 bytes" in failure(api, api.upload(IMPORTS, zipped({"a.json": " " * 3001})))


def test_wrong_requests_name_their_field(api):
    for field, refused in {
        "format": api.upload(IMPORTS, b"{}", format="csv"),
        "options": api.upload(IMPORTS, b"{}", options='{"steps_key": 3}'),
        "file": api.client.post(api.url(IMPORTS), {"format": "plain"}),
        "traces": api.post(IMPORTS, {"trace": {}}),
    }.items():
        assert (refused.status_code, list(refused.json()["errors"])) == (400, [field])


def test_pushed_traces_are_named_by_their_place(api):
    body = {
        "traces": [{"moves": ["a"], "cost": float("nan")}, None],
        "options": {"steps_key": "moves"},
    }
    result = api.result(api.post(IMPORTS, body))
    assert (result["format"], counts(result)) == ("plain", (1, 0, 1))
    assert (result["warnings"][0]["line"], result["problems"][0]["line"]) == (1, 2)


def test_the_projects_own_field_names_are_the_default(world):
    scheme = {"annotation_type": "process_reward", "name": "r", "steps_key": "moves"}
    world.project(config=json.dumps({"annotation_schemes": [scheme]}))
    api = world.api(world.lead)
    assert api.result(api.upload(IMPORTS, lines({"moves": ["a", "b"]})))["steps"] == 2


def test_several_files_are_one_import_with_their_pictures(world, project, api):
    web = lines({"id": "w", "steps": [{"action": "look", "screenshot_url": "a.png"}]})
    files = {"notes.txt": b"hello", "web.zip": zipped({"w.json": web, "a.png": PNG, "x.log": "hi"})}
    uploads = [SimpleUploadedFile(name, content) for name, content in files.items()]
    result = api.result(api.client.post(api.url(IMPORTS), {"file": uploads}))
    assert counts(result) == (1, 0, 1)
    assert (result["problems"][0]["file"], result["warnings"][0]["file"]) == ("notes.txt", "x.log")
    picture = world.trace(project, "w").content.steps[0].web.screenshot
    with default_storage.open(project.path("images", picture.sha256)) as stored:
        assert stored.read() == PNG
    assert default_storage.listdir(project.path("uploads")) == ([], [])


def test_a_preview_stores_nothing(api):
    preview = api.upload(IMPORTS + "preview/", lines(*map(plain, "abcdefg"))).json()
    [file] = preview["files"]
    assert [file[k] for k in ("name", "format", "error", "traces")] == [
        "file.jsonl",
        "plain",
        "",
        7,
    ]
    assert [item["trace"]["id"] for item in preview["traces"]] == list("abcde")
    assert preview["step_fields"] == ["thought", "action", "observation"]
    assert not Trace.objects.exists()


def test_a_second_attempt_goes_on_from_the_checkpoint(world, api, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_RECORDS", 2)
    store = traces.store_packed

    def stop_at_the_second_batch(rules, found, job):
        if Trace.objects.exists():
            raise runner.Stopped
        return store(rules, found, job)

    monkeypatch.setattr(traces, "store_packed", stop_at_the_second_batch)
    accepted = api.upload(IMPORTS, b"oops\n" + lines(*map(plain, "abc")))
    assert Trace.objects.count() == 1
    monkeypatch.setattr(traces, "store_packed", store)
    Job.objects.update(state="queued")
    runner.run(world.org.pk, accepted.json()["id"])
    assert counts(api.result(accepted)) == (3, 0, 1)


def test_a_worker_that_dies_after_the_last_batch_loses_no_result(world, api):
    started = api.upload(IMPORTS, lines(*(plain(f"t{i}") for i in range(3))))
    first = api.result(started)
    Job.objects.update(state="queued", result=None)
    runner.run(world.org.pk, started.json()["id"])
    assert api.result(started) == first


def test_a_store_that_fails_after_the_last_batch_does_not_fail_the_import(
    api, project, monkeypatch, caplog
):
    def fail(name):
        raise NotADirectoryError

    with monkeypatch.context() as broken:
        broken.setattr(default_storage, "delete_now", fail)
        assert counts(api.result(api.upload(IMPORTS, lines(*map(plain, "abc"))))) == (3, 0, 0)
        assert "could not be deleted" in caplog.text
        # Removing a secret must know that it failed.
        with pytest.raises(NotADirectoryError), transaction.atomic():
            discard_forgotten(project, seconds=0)
    assert default_storage.children(project.path("uploads"))[0]
    discard_forgotten(project, seconds=0)
    assert not default_storage.children(project.path("uploads"))[0]


def test_an_import_can_be_undone_until_someone_has_labeled_it(world, project, api):
    first = api.upload(IMPORTS, lines(plain("t0"))).json()["id"]
    second = api.upload(IMPORTS, lines(plain("t0"), plain("t1"))).json()["id"]
    world.label(project, world.labeler, first_error(None))
    world.take(project, world.labeler)
    assert api.post(f"{IMPORTS}{first}/undo/").status_code == 409
    for _ in range(2):
        assert api.post(f"{IMPORTS}{second}/undo/").json()["undone"] == 1
    assert [trace.external_id for trace in Trace.objects.all()] == ["t0"]
    assert [row["undone"] for row in api.get(IMPORTS).json()["results"]] == [1, None]


def test_the_same_trace_with_its_keys_in_another_order_is_unchanged(api):
    api.upload(IMPORTS, lines(plain("t0")))
    reordered = json.dumps(plain("t0"), sort_keys=True).encode()
    assert counts(api.result(api.upload(IMPORTS, reordered))) == (0, 1, 0)


def test_bottomless_nesting_in_a_request_is_a_400(api):
    deep = "[" * 5000 + "]" * 5000
    pushed = api.client.post(api.url(IMPORTS), deep, "application/json")
    assert (pushed.status_code, api.upload(IMPORTS, b"{}", options=deep).status_code) == (400, 400)
