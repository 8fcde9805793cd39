"""The job that builds an export's files from its snapshot."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import BigIntegerField
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotations.rules import rules_of
from annotations.search.background import catch_up
from annotations.traces.sizes import BATCH_BYTES
from exports.contents import store_contents
from exports.datasets import keep_sides, known_sides
from exports.formats import FORMATS
from exports.models import Entry, Export
from exports.selectors import files_of
from exports.snapshot_reader import SnapshotReader
from exports.snapshots import freeze
from exports.store import delete_folder
from exports.writing.cases import ExportedTrace
from exports.writing.format import DatasetVersion, Written, write
from exports.writing.notices import warnings_of
from jobs.runner import Run, Stopped
from tenants.bulk import key_batches, stored_bytes
from tenants.disk import DiskFull, require_room
from tenants.errors import Conflict
from tenants.rls import tenant

BATCH = 1000  # entries read at once; their traces are read within a budget of bytes
_PROGRESS_SECONDS = 0.5


def run(run: Run) -> dict[str, Any]:
    job = run.job
    if job.project and job.params.get("searches"):
        catch_up(job.project)
    with tenant(job.org_id):
        locked = Export.objects.select_for_update(no_key=True, of=["self"])
        export = locked.select_related("project__org", "dataset").filter(job=job).first()
        if not export:
            raise Stopped
        format = FORMATS[export.format]
        options = format.read_options(export.options)
        if export.files:  # a rebuild succeeds only if a newer version still writes the same bytes
            format = replace(format, version=export.setting.get("format_version", 1))
        if not export.frozen_at:
            freeze(export, rules_of(export.project), options)
        thaw = SnapshotReader(export.project, options, export.setting)
        sides = known_sides(export.dataset) if export.dataset else {}
        known, total = len(sides), export.entries.filter(left_out="").count()

    def record(written: Written) -> None:
        store_contents(export, written.held)
        if export.dataset:
            keep_sides(export.dataset, sides, known)

    if not export.folder:
        with TemporaryDirectory(prefix="export-") as name:
            snapshot = thaw.snapshot(_entries(export))
            snapshot.cases = _with_progress(run, snapshot.cases, total)
            snapshot.certificate = export.setting.get("certificate")
            if export.dataset and export.version:
                snapshot.version = DatasetVersion(export.dataset.name, export.version, sides)
            written = write(export.format, format, options, snapshot, Path(name))
            if export.files and written.files != export.files:
                raise Conflict(
                    "The files would differ from the first ones, since traces have been deleted, "
                    "a value was removed or the format has changed. Start a new export."
                )
            _publish(run, export, written, Path(name), record)
    return {
        "id": export.pk,
        "dataset": export.dataset and export.dataset.name,
        "version": export.version,
        "files": files_of(export, job.params["origin"]),
        "stats": export.stats,
        "warnings": warnings_of(export.stats),
    }


def _entries(export: Export) -> Iterator[list[Entry]]:
    # Named tuples with an entry's fields cost a fraction of model instances.
    fields = [field.attname for field in Entry._meta.fields]
    entries: Any = Entry.objects.filter(export=export).values_list("pk", *fields, named=True)
    weight = Coalesce(stored_bytes("updates"), 0, output_field=BigIntegerField())
    for pks in key_batches(export.org_id, entries, weight, BATCH, BATCH_BYTES):
        with tenant(export.org_id):
            batch = list(entries.filter(pk__range=(pks[0], pks[-1])).order_by("pk"))
        yield batch


def _with_progress(run: Run, cases: Iterable[ExportedTrace], total: int) -> Iterator[ExportedTrace]:
    due = 0.0
    for done, case in enumerate(cases):
        if time.monotonic() >= due:
            require_room()
            run.progress(0.95 * done / total)
            due = time.monotonic() + _PROGRESS_SECONDS
        yield case


class _Movable(File):
    """A store on the same disk moves such a file, instead of copying it."""

    def temporary_file_path(self) -> str | None:
        return self.name


def _publish(
    run: Run, export: Export, written: Written, source: Path, record: Callable[[Written], None]
) -> None:
    """Each attempt has a folder of its own, which the export names only once it is whole."""
    folder = export.project.path("exports", str(export.pk), f"{run.job.pk}-{run.job.attempts}")
    try:
        for file in written.files:
            with (source / file["name"]).open("rb") as content:
                default_storage.save(f"{folder}/{file['name']}", _Movable(content))
        export.files, export.stats = written.files, written.stats
        export.folder, export.built_at = folder, timezone.now()
        with tenant(export.org_id):
            run.progress(1)
            export.save(update_fields=["files", "stats", "folder", "built_at"])
            record(written)
    except (Stopped, OSError, DiskFull):
        with tenant(export.org_id):  # a cancel can also arrive just after the commit
            is_named = Export.objects.filter(pk=export.pk, folder=folder).exists()
        if not is_named:
            delete_folder(folder)
        raise
