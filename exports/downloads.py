"""Sending a file so that a broken download can go on."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import PurePath
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.http import Http404, HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.utils.cache import get_conditional_response
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from exports.models import VALUE_REMOVED, Export
from tenants.errors import Refused
from tenants.store import store

CHUNK = 1 << 20
MEDIA_TYPES = {
    ".jsonl": "application/jsonl; charset=utf-8",
    ".json": "application/json",
    ".csv": "text/csv; charset=utf-8",
    ".md": "text/markdown; charset=utf-8",
    ".parquet": "application/vnd.apache.parquet",
}


class Expired(Refused):
    status = 410


def _require_files(export: Export) -> None:
    if not export.files:
        raise Http404
    if export.held_removed_value:
        raise Expired(str(VALUE_REMOVED))
    if not export.folder:
        raise Expired(_("This export's files have expired. Build it again to get the same files."))


def download_all(export: Export) -> StreamingHttpResponse:
    """A zip, packed while it is sent. Trainers need the card beside the rows."""
    _require_files(export)
    response = StreamingHttpResponse(_zipped(export), "application/zip")
    name = f"{export.project.slug}-{export.format}-{export.pk}.zip"
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    response["Cache-Control"] = "private, no-store"
    return response


class _Pipe:
    """What `zipfile` writes to. It cannot seek, so nothing that was sent is needed again."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, data: bytes) -> int:
        self.pieces.append(data)
        return len(data)

    def flush(self) -> None:
        pass

    def drain(self) -> bytes:
        data, self.pieces = b"".join(self.pieces), []
        return data


def _zipped(export: Export) -> Iterator[bytes]:
    pipe: Any = _Pipe()
    with ZipFile(pipe, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for file in export.files:
            with (
                closing(_Reader(f"{export.folder}/{file['name']}", range(file["bytes"]))) as source,
                archive.open(file["name"], "w", force_zip64=True) as packed,
            ):
                for chunk in source:
                    packed.write(chunk)
                    yield pipe.drain()
    yield pipe.drain()


def download(request: HttpRequest, export: Export, name: str) -> HttpResponseBase:
    file = next((file for file in export.files if file["name"] == name), None)
    if not file:
        raise Http404
    _require_files(export)
    size, etag = file["bytes"], f'"{file["sha256"]}"'
    response: HttpResponseBase | None = get_conditional_response(request, etag=etag)
    if response is None:
        part = _wanted(request, size, etag)
        if part is not None and not part:
            response = StreamingHttpResponse([], status=416)
            response["Content-Range"] = f"bytes */{size}"
        else:
            response = _send(f"{export.folder}/{name}", part, size)
    response["ETag"], response["Accept-Ranges"] = etag, "bytes"
    response["Cache-Control"] = "private, no-cache"
    return response


def _wanted(request: HttpRequest, size: int, etag: str) -> range | None:
    """None for the whole file, which HTTP allows as the answer to any other kind of range."""
    match = re.fullmatch(r"bytes=([0-9]{0,20})-([0-9]{0,20})", request.headers.get("Range", ""))
    if not match or not any(match.groups()) or request.headers.get("If-Range", etag) != etag:
        return None
    first, last = match.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)


def _send(path: str, part: range | None, size: int) -> StreamingHttpResponse:
    span, name = part or range(size), PurePath(path)
    response = StreamingHttpResponse(_Reader(path, span), MEDIA_TYPES[name.suffix])
    response["Content-Length"] = len(span)
    response["Content-Disposition"] = content_disposition_header(True, name.name) or ""
    if part:
        response.status_code = 206
        response["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    return response


class _Reader:
    """Opens at once, so that a failing store is an error and not a short file."""

    def __init__(self, path: str, span: range) -> None:
        self.file, self.span = store.open_range(path, span), span

    def __iter__(self) -> Iterator[bytes]:
        for start in self.span[::CHUNK]:
            yield self.file.read(min(CHUNK, self.span.stop - start))

    def close(self) -> None:
        self.file.close()
