"""The exports that held a removed value."""

from collections.abc import Iterator
from contextlib import closing
from typing import IO

import msgspec
from django.core.files.storage import default_storage

from annotations.redacting.redactor import Redactor
from delivery.recalls import tell_of_cancellation, tell_of_removal
from exports.models import Entry, Export
from exports.store import delete_folder
from jobs.models import State
from jobs.services import cancel_jobs
from tenants.models import Project
from traceformats.limits import MB

_OVERLAP = MB // 4  # more than the longest value takes, however it is escaped


def without_files_holding(project: Project, trace_pks: list[int]) -> set[int]:
    """Finished exports of these traces whose files can no longer be searched."""
    expired = Export.objects.filter(project=project, folder="", built_at__isnull=False)
    entries = Entry.objects.filter(export__in=expired, trace_pk__in=trace_pks, left_out="")
    return set(entries.values_list("export", flat=True).distinct())


def cancel_running(project: Project) -> list[int]:
    """They may have read a trace before it changed."""
    running = Export.objects.filter(project=project, job__state=State.RUNNING, folder="")
    cancelled = []
    for export in running.select_related("project").order_by("pk"):
        if cancel_jobs(project.jobs.filter(pk=export.job_id)):
            tell_of_cancellation(export)
            cancelled.append(export.pk)
    return cancelled


def files_hold(redactor: Redactor, export: Export) -> bool:
    for file in export.files:
        try:
            with default_storage.open(f"{export.folder}/{file['name']}", "rb") as content:
                read = _rows if file["name"].endswith(".parquet") else _chunks
                if any(map(redactor.may_hold_removed, read(content))):
                    return True
        except FileNotFoundError:  # it has just expired
            continue
    return False


def _chunks(content: IO[bytes]) -> Iterator[bytes]:
    tail = b""
    while chunk := content.read(4 * MB):
        yield tail + chunk
        tail = chunk[-_OVERLAP:]


def _rows(content: IO[bytes]) -> Iterator[bytes]:
    from pyarrow.parquet import ParquetFile  # it takes 50 MB to load

    with closing(ParquetFile(content)) as file:
        for batch in file.iter_batches(16):
            yield msgspec.json.encode(batch.to_pylist())


def withdraw(export: Export) -> None:
    whole = Export.objects.filter(pk=export.pk, held_removed_value=False)
    if whole.update(folder="", held_removed_value=True):
        tell_of_removal(export)
    delete_folder(export.project.path("exports", str(export.pk)))
