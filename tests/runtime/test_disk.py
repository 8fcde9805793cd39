"""A full disk, and what a crash leaves on it."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile

from annotations.importing import receiving, uploads
from annotations.models import Trace
from exports.models import Export
from jobs.models import Job
from prmplatform.ops.leftovers import remove_leftovers
from tenants.disk import DiskFull
from tenants.scratch import scratch_folder
from tenants.store import on_disk, store
from tests.exports.helpers import ask, pull
from tests.world import first_error

MB = 2**20
NO_SPACE = OSError(errno.ENOSPC, "No space left on device")
RECORD = b'{"id": "new", "task": "T", "steps": [{"action": "a"}]}\n'


@pytest.fixture
def disk(monkeypatch):
    usage = SimpleNamespace(total=10_000 * MB, free=5_000 * MB)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    return usage


def files_in(folder):
    return [path for path in Path(folder).rglob("*") if path.is_file()]


@pytest.mark.parametrize("size", [MB, 4 * MB])
def test_an_upload_may_not_take_the_reserve(world, disk, settings, size):
    world.project()
    disk.free = settings.PRM_DISK_RESERVE + size // 2
    refused = world.api(world.lead).upload("projects/p/imports/", b" " * size)
    assert refused.status_code == 507
    assert "enough free disk space" in refused.json()["detail"]
    files = [SimpleUploadedFile("a.jsonl", RECORD), SimpleUploadedFile("b.jsonl", b" " * size)]
    on_page = world.browser(world.lead).post("/o/acme/p/p/imports/", {"file": files})
    assert on_page.status_code == 507
    assert "enough free disk space" in on_page.text
    assert files_in(settings.MEDIA_ROOT) == []


def test_low_space_shows_and_stops_exports_but_not_labeling(world, client, disk, settings):
    project, api = world.project(traces=1), world.api(world.lead)
    settings.PRM_METRICS_TOKEN, disk.free = "scraper", 100 * MB
    world.label(project, world.labeler, first_error(1))
    assert "disk space" in api.get(ask(api, "annotations").json()["url"]).json()["error"]
    health = client.get("/healthz")
    assert (health.status_code, "almost full" in health.text) == (200, True)
    metrics = client.get("/metrics", headers={"Authorization": "Bearer scraper"}).text
    assert 'prm_disk_low{disk="data"} 1.0' in metrics
    disk.free = 0
    assert client.get("/healthz").status_code == 503


def test_an_import_stops_before_the_database_fills_the_disk(world, disk, monkeypatch):
    world.project()
    api, get_upload = world.api(world.lead), uploads.get_upload

    def as_the_disk_fills(*arguments):
        disk.free = 100 * MB
        return get_upload(*arguments)

    monkeypatch.setattr("annotations.importing.batches.get_upload", as_the_disk_fills)
    started = api.upload("projects/p/imports/", RECORD + RECORD.replace(b"new", b"next"))
    assert "disk space" in api.get(started.json()["url"]).json()["error"]
    assert not Trace.objects.exists()
    assert list(store.names()) == []


def test_a_disk_that_fills_during_a_write_keeps_no_part(world, settings, tmp_path, monkeypatch):
    def fill(*arguments):
        yield b"half"
        raise NO_SPACE

    content = ContentFile(b"whole")
    content.chunks = fill
    with pytest.raises(DiskFull):
        store.save("a/b", content)

    world.project()
    api = world.api(world.lead)
    api.client.raise_request_exception = False
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(receiving.OnDisk, "receive_data_chunk", lambda *_: list(fill()))
    assert api.upload("projects/p/imports/", b" " * 4 * MB).status_code == 507
    assert files_in(settings.MEDIA_ROOT) == files_in(tmp_path) == []


def test_a_file_that_a_restored_database_does_not_know_is_overwritten():
    assert [store.save("a/b", ContentFile(text)) for text in (b"old", b"new")] == ["a/b"] * 2
    with store.open("a/b") as file:
        assert file.read() == b"new"


def test_the_temporary_files_of_a_killed_process_are_removed_by_the_next(tmp_path):
    script = """
import os, tempfile
from tenants.scratch import own_temporary_files
with own_temporary_files():
    tempfile.mkstemp()
    os.kill(os.getpid(), 9)
"""
    (tmp_path / "prm-tmp-of-a-person").mkdir()
    with scratch_folder(tmp_path) as in_use:
        env = os.environ | {"TMPDIR": str(tmp_path)}
        assert subprocess.run([sys.executable, "-c", script], env=env).returncode == -signal.SIGKILL
        assert len(list(tmp_path.iterdir())) == 3
        with scratch_folder(tmp_path) as new:
            assert set(tmp_path.iterdir()) == {in_use, new, tmp_path / "prm-tmp-of-a-person"}


def test_stored_files_that_nothing_names_are_removed(world, settings, monkeypatch):
    project, api = world.project(traces=1), world.api(world.lead)
    done, building = pull(api, "annotations").id, pull(api, "annotations").id
    Job.objects.filter(pk=building).update(state="running")
    Export.objects.filter(pk=building).update(folder="")
    waiting, forgotten = (f"1000000000-{letter * 16}" for letter in "ab")
    Job.objects.create(kind="import", project=project, params={"upload": waiting})
    store.save(project.path("uploads", waiting, "0"), ContentFile(b"x"))
    kept = set(files_in(settings.MEDIA_ROOT))
    for name in (f"uploads/{forgotten}/0", f"exports/{done}/1-0/rows", "exports/0/0-1/rows"):
        store.save(project.path(name), ContentFile(b"x"))
    store.save("partial/half", ContentFile(b"x"))
    monkeypatch.setattr(on_disk, "ABANDONED_SECONDS", -1)
    remove_leftovers()
    assert set(files_in(settings.MEDIA_ROOT)) == kept


def test_a_file_that_cannot_be_deleted_is_logged_and_stops_no_other_project(
    world, monkeypatch, caplog
):
    projects = [world.project(slug=slug) for slug in "abc"]
    paths = [project.path("uploads", f"1000000000-{'a' * 16}", "0") for project in projects]
    for path in paths:
        store.save(path, ContentFile(b"x"))
    delete = store.delete_now

    def refuse_one(name):
        if name == paths[1]:
            raise PermissionError
        delete(name)

    monkeypatch.setattr(store, "delete_now", refuse_one)
    remove_leftovers()
    assert [store.exists(path) for path in paths] == [False, True, False]
    assert f"project {projects[1].pk} could not be removed" in caplog.text
