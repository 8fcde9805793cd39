"""The job that builds an export's files from its snapshot."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone

from annotations.rules import rules_of
from exports.formats import FORMATS
from exports.models import Entry, Export
from exports.selectors import files_of
from exports.snapshot_reader import SnapshotReader
from exports.snapshots import freeze
from exports.store import delete_folder
from exports.writing.format import Written, write
from jobs.runner import Run, Stopped
from tenants.bulk import batches
from tenants.errors import Conflict
from tenants.rls import tenant

BATCH = 250  # traces in memory at once


def run(run: Run) -> dict[str, Any]:
    job = run.job
    with tenant(job.org_id):
        locked = Export.objects.select_for_update(no_key=True, of=["self"])
        export = locked.select_related("project__org").filter(job=job).first()
        if not export:
            raise Stopped
        format = FORMATS[export.format]
        options = format.read_options(export.options)
        if export.files:  # a rebuild succeeds only if a newer version still writes the same bytes
            format = replace(format, version=export.setting.get("format_version", 1))
        if not export.frozen_at:
            freeze(export, rules_of(export.project), options)
        thaw = SnapshotReader(export.project, options, export.setting)
    if not export.folder:
        with TemporaryDirectory(prefix="export-") as name:
            snapshot = thaw.snapshot(_entries(run, export))
            written = write(export.format, format, options, snapshot, Path(name))
            if export.files and written.files != export.files:
                raise Conflict(
                    "The files would differ from the first ones, since traces have been deleted "
                    "or the format has changed. Start a new export."
                )
            _publish(run, export, written, Path(name))
    return {"id": export.pk, "files": files_of(export, job.params["origin"]), "stats": export.stats}


def _entries(run: Run, export: Export) -> Iterator[list[Entry]]:
    # Named tuples with an entry's fields cost a fraction of model instances.
    fields = [field.attname for field in Entry._meta.fields]
    entries: Any = Entry.objects.filter(export=export).values_list("pk", *fields, named=True)
    with tenant(export.org_id):
        total, done = entries.count(), 0
    for batch in batches(export.org_id, entries, BATCH):
        run.progress(0.95 * done / total)
        yield batch
        done += len(batch)


class _Movable(File):
    """A store on the same disk moves such a file, instead of copying it."""

    def temporary_file_path(self) -> str | None:
        return self.name


def _publish(run: Run, export: Export, written: Written, source: Path) -> None:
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
    except (Stopped, OSError):
        delete_folder(folder)
        raise
