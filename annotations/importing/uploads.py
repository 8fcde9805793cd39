"""Uploaded files, kept in the file store from the request until their import has ended."""

import hashlib
import json
import logging
import re
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

from django.conf import settings
from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage
from django.db import transaction
from django.http import Http404
from django.utils.translation import gettext as _

from jobs.models import UNFINISHED
from tenants.disk import DiskFull
from tenants.errors import TooLarge
from tenants.fields import printable
from tenants.models import Project
from tenants.store import STORE_ERRORS
from traceformats.limits import MB, size_text

KEPT_SECONDS, KEPT_SECONDS_IF_REDACTED = 24 * 3600, 3600
_KEY = re.compile(r"[0-9]{10}-[0-9a-f]{16}")
_INDEX = "files.json"
_PIECES = 16

logger = logging.getLogger(__name__)


def check_size(size: int, limit: int | None = None) -> None:
    limit = limit or settings.UPLOAD_LIMIT
    if size > limit:
        message = _("The upload is larger than the limit of %s. Compress it, or send it in parts.")
        raise TooLarge(message % size_text(limit))


@dataclass(frozen=True)
class StoredFile:
    name: str
    size: int
    path: str
    fingerprint: str = ""  # tells a later upload of the same file

    def open(self) -> IO[bytes]:
        return default_storage.open(self.path, "rb")


@dataclass(frozen=True)
class Upload:
    key: str  # starts with the time, so that forgotten uploads can be told by their names
    files: list[StoredFile]


def save_upload(project: Project, files: Sequence[File]) -> Upload:
    check_size(sum(file.size for file in files))
    key = f"{int(time.time())}-{secrets.token_hex(8)}"
    try:
        return _store(project, key, files)
    except DiskFull:
        try_to_discard(project, key)
        raise


def _store(project: Project, key: str, files: Sequence[File]) -> Upload:
    index: list[dict[str, Any]] = [
        {
            "name": printable(file.name or ""),
            "size": file.size,
            "fingerprint": fingerprint_of(file),
            "path": default_storage.save(project.path("uploads", key, str(number)), file),
        }
        for number, file in enumerate(files)
    ]
    default_storage.save(
        project.path("uploads", key, _INDEX), ContentFile(json.dumps(index).encode())
    )
    return Upload(key, [StoredFile(**entry) for entry in index])


def fingerprint_of(file: File) -> str:
    """From its size and from pieces all over it: hashing all of a large file would slow imports."""
    digest = hashlib.sha256(str(file.size).encode())
    for place in range(0, file.size, max(MB, file.size // _PIECES)):
        file.seek(place)
        digest.update(file.read(MB))
    file.seek(0)
    return digest.hexdigest()[:32]


def get_upload(project: Project, key: str) -> Upload:
    path = project.path("uploads", key, _INDEX)
    if not _KEY.fullmatch(key) or not default_storage.exists(path):
        raise Http404
    with default_storage.open(path, "rb") as index:
        return Upload(key, [StoredFile(**entry) for entry in json.load(index)])


def try_to_discard(project: Project, key: str) -> None:
    """A failing store must not change what became of the import: the sweep tries again."""
    try:
        with transaction.atomic():
            discard_upload(project, key)
    except STORE_ERRORS:
        logger.exception("Upload %s of project %s could not be deleted", key, project.pk)


def discard_upload(project: Project, key: str) -> None:
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(project.path("uploads", key))[1]:
            default_storage.delete(project.path("uploads", key, name))
        default_storage.delete(project.path("uploads", key))


def discard_forgotten(project: Project, seconds: float = KEPT_SECONDS) -> None:
    """Old uploads, except those of imports that go on, as after the restore of an old backup."""
    unfinished = project.jobs.filter(state__in=UNFINISHED).values_list("params", flat=True)
    in_use = {params.get("upload") for params in unfinished}
    with suppress(FileNotFoundError):
        for key in default_storage.listdir(project.path("uploads"))[0]:
            is_old = _KEY.fullmatch(key) and int(key[:10]) < time.time() - seconds
            if is_old and key not in in_use:
                discard_upload(project, key)
