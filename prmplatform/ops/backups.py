"""A backup is a zip of `manifest.json`, `database.dump` and the stored files under `files/`."""

import json
import os
import shutil
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg
from click import ClickException, echo
from django.conf import settings
from django.core.files import File
from django.utils import timezone
from django.utils.crypto import salted_hmac

from exports.models import Export
from jobs.models import UNFINISHED, Job
from prmplatform.embedded.folder import DataFolder
from prmplatform.ops import database, dumps
from prmplatform.ops.programs import Programs
from tenants.models import Organization
from tenants.rls import tenant
from tenants.scratch import scratch_folder
from tenants.store import store
from tenants.store.base import BACKUP_LOCK

FORMAT = 1
FILES = "files/"
CLOSING_SECONDS = 2  # Postgres still lists a connection for a moment after it was closed.


@dataclass(frozen=True)
class Restored:
    created: str
    files: int
    same_secret: bool


def write_backup(target: Path, *, allow_missing: bool = False) -> int:
    """Returns the number of stored files. The backup appears whole or not at all."""
    with scratch_folder(target.parent) as scratch:
        draft = scratch / "backup.zip"
        draft.touch(0o600)
        with (
            zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            _nothing_deleted(),
        ):
            archive.writestr("manifest.json", json.dumps(_manifest()))
            # A file is stored before the row that names it, so the database has to go first.
            with archive.open("database.dump", "w", force_zip64=True) as entry:
                dumps.dump(entry)
            needed = dict(_needed_files())
            names = list(store.names())
            _report_missing(needed, names, allow_missing)
            for name in names:
                with (
                    store.open(name) as stored,
                    archive.open(FILES + name, "w", force_zip64=True) as entry,
                ):
                    shutil.copyfileobj(stored, entry)
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    return len(names)


def _manifest() -> dict[str, Any]:
    return {
        "format": FORMAT,
        "created": timezone.now().isoformat(timespec="seconds"),
        "postgres": database.major_version(),
        "secret_fingerprint": _secret_fingerprint(),
        # A generated key exists nowhere else. One that the operator set is theirs to keep.
        "secret_key": settings.SECRET_KEY if settings.PRM_SECRET_IS_GENERATED else None,
    }


@contextmanager
def _nothing_deleted() -> Iterator[None]:
    """The store puts off its deletions for as long as this lock is held."""
    with database.locked(BACKUP_LOCK) as session:
        yield
        try:
            session.execute("SELECT 1")
        except psycopg.Error as error:
            raise ClickException(
                "The connection to the database broke, so files may have been deleted meanwhile. "
                "No backup was written. Try again."
            ) from error


def _needed_files() -> Iterator[tuple[str, str]]:
    """The files and upload folders that the database names, each with what it belongs to."""
    for org in Organization.objects.all():
        with tenant(org.pk):
            for export in Export.objects.exclude(folder="").filter(project__erasing=False):
                for file in export.files:
                    yield f"{export.folder}/{file['name']}", f"export {export.pk} of {org.slug}"
            for job in Job.objects.filter(state__in=UNFINISHED).select_related("project"):
                if job.project and job.params.get("upload"):
                    folder = job.project.path("uploads", job.params["upload"])
                    if "result" not in (job.checkpoint or {}):
                        yield folder, f"import {job.pk} of {org.slug}"


def _report_missing(needed: dict[str, str], names: list[str], allowed: bool) -> None:
    there = {*names, *(name.rpartition("/")[0] for name in names)}
    if not (owners := sorted({owner for name, owner in needed.items() if name not in there})):
        return
    more = f" and {len(owners) - 10} more" if len(owners) > 10 else ""
    problem = f"The file store lacks files of {', '.join(owners[:10])}{more}."
    if not allowed:
        raise ClickException(
            f"{problem} No backup was written. Check PRM_DATA_DIR or PRM_S3_BUCKET. "
            "If the files are lost for good, add --allow-missing-files."
        )
    echo(f"Warning: {problem}", err=True)


def restore_backup(source: Path, *, replace: bool) -> Restored:
    manifest = _checked_manifest(source)
    programs = Programs(max(manifest.get("postgres", 0), database.major_version()))
    _check_target(replace)
    with zipfile.ZipFile(source) as archive, tempfile.TemporaryDirectory() as scratch:
        names = [name for name in archive.namelist() if name.startswith(FILES)]
        store.cancel_deleting()
        for name in names:
            with archive.open(name) as entry:
                content = File(entry)
                content.size = archive.getinfo(name).file_size
                store.save(name.removeprefix(FILES), content)
        dumps.load(Path(archive.extract("database.dump", scratch)), programs)
    same_secret = manifest["secret_fingerprint"] == _secret_fingerprint()
    if manifest["secret_key"] and settings.PRM_SECRET_IS_GENERATED:
        DataFolder(settings.PRM_DATA_DIR).store_secret_key(manifest["secret_key"])
        same_secret = True
    database.migrate()
    return Restored(manifest["created"], len(names), same_secret)


def _checked_manifest(source: Path) -> dict[str, Any]:
    """Reads the whole archive, so that damage shows before anything is overwritten."""
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            archive.getinfo("database.dump")
            if damaged := archive.testzip():
                raise ClickException(f"{source} is damaged, at {damaged}.")
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError) as error:
        raise ClickException(f"{source} is not a complete PRM Platform backup.") from error
    if manifest.get("format") != FORMAT:
        raise ClickException(f"{source} was made by a newer version. Upgrade, then restore it.")
    return dict(manifest)


def _check_target(replace: bool) -> None:
    others = (
        "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
        " AND usename = current_user AND pid <> pg_backend_pid()"
    )
    deadline = time.monotonic() + CLOSING_SECONDS
    with database.connect() as session:
        while session.execute(others).fetchone():
            if time.monotonic() > deadline:
                raise ClickException(
                    "The database is in use. Stop the server and its workers first, and any "
                    "connection pooler."
                )
            time.sleep(0.1)
        tables = session.execute("SELECT 1 FROM pg_tables WHERE tableowner = current_user")
        if tables.fetchone() and not replace:
            raise ClickException("The database is not empty. To discard it, add --replace.")


def _secret_fingerprint() -> str:
    return salted_hmac("backup", "fingerprint", algorithm="sha256").hexdigest()
