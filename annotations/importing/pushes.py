"""Importing one small trace inside its request, at a fraction of what a job costs.

A pipeline may push each run as it ends. Whatever is not plainly that goes the usual way.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

from django.core.files.base import File
from django.db import OperationalError, transaction
from django.utils import timezone
from psycopg.errors import LockNotAvailable

from annotations.importing.batches import Counts
from annotations.importing.misread import Misread
from annotations.importing.saved_mapping import mapper_for
from annotations.importing.services import import_params
from annotations.importing.traces import conclude, reader_for, store_batch
from annotations.importing.upload_reader import UploadReader
from annotations.importing.uploads import StoredFile, Upload, fingerprint_of
from annotations.models import Rules
from annotations.traces.store import pack
from jobs.models import Job, State
from jobs.webhooks.events import announce
from tenants import audit
from tenants.disk import require_room
from tenants.fields import printable
from tenants.models import Membership
from tenants.prepared import run, save
from traceformats.limits import Refusal
from traceformats.mapping.options import Names
from traceformats.trace import Parsed

MOST_BYTES = 256_000
LOCK_PATIENCE = "200ms"
_RECENT_IMPORTS = 200


@dataclass(frozen=True)
class _InMemory(StoredFile):
    content: bytes = b""

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.content)


class _NeedsJob(Exception):
    pass


def import_at_once(
    rules: Rules,
    by: Membership,
    files: Sequence[File],
    format: str | None,
    options: Names,
    use_saved_mapping: bool,
) -> Job | None:
    """The finished import, or None with nothing changed."""
    file = _small_json(files)
    if file is None or _may_repeat_an_import(rules, file):
        return None
    upload = Upload("", [file])
    params = import_params(upload, format, options, mapper_for(rules, options, use_saved_mapping))
    reader = reader_for(params, upload, rules.config)
    try:
        match list(islice(reader, 2)):
            case [Parsed() as item]:
                with transaction.atomic():
                    return _store(rules, by, params, reader, item)
    except (Refusal, _NeedsJob):
        pass
    except OperationalError as error:
        if not isinstance(error.__cause__, LockNotAvailable):
            raise
    return None


def _small_json(files: Sequence[File]) -> _InMemory | None:
    """A packed file may be small and hold much."""
    if len(files) > 1 or (file := files[0]).size > MOST_BYTES:
        return None
    content = file.read()
    file.seek(0)
    if not content.startswith((b"{", b"[")):
        return None
    return _InMemory(printable(file.name or ""), file.size, "", fingerprint_of(file), content)


def _may_repeat_an_import(rules: Rules, file: StoredFile) -> bool:
    """Then a job looks for misread traces. The first release's imports have no fingerprints."""
    imports = "SELECT params FROM jobs_job WHERE project_id = %(project)s AND kind = 'import'"
    return bool(
        run(
            f"""SELECT 1 FROM (({imports} ORDER BY id LIMIT 1)
                  UNION ALL ({imports} ORDER BY id DESC LIMIT {_RECENT_IMPORTS})) earlier
                WHERE strpos(params, %(print)s) > 0 OR strpos(params, '"fingerprints"') = 0
                LIMIT 1""",
            {"project": rules.project_id, "print": file.fingerprint},
        )
    )


def _store(
    rules: Rules, by: Membership, params: dict[str, Any], reader: UploadReader, item: Parsed
) -> Job:
    require_room()
    run("SELECT set_config('lock_timeout', %s, true)", [LOCK_PATIENCE])
    job = Job(org=by.org, kind="import", project=rules.project, created_by=by, params=params)
    job.state, job.attempts, job.stopping = State.RUNNING, 1, False
    job.started_at = timezone.now()
    save(job)
    counts = Counts()
    store_batch(job, rules, pack(rules.config, [item], rules.redactor), [], counts)
    if counts.differing:
        raise _NeedsJob
    job.result = conclude(job, reader, counts, Misread(), rules.redactor)
    job.state, job.progress, job.finished_at = State.SUCCEEDED, 1, timezone.now()
    save(job, "result", "state", "progress", "finished_at")
    audit.record(by, "import.started", rules.project, job=job.pk, files=1)
    announce(job)
    return job
