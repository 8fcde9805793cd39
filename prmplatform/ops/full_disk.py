"""Answering a request that the disk has no room for with 507, and leaving nothing of it behind."""

import sys
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from tenants.disk import DiskFull, disks, is_disk_full
from tenants.rest import problems

View = Callable[[HttpRequest], HttpResponseBase]


def guard(get_response: View) -> View:
    """Middleware. A large upload is written to a temporary file before any view sees it."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        length = request.headers.get("Content-Length", "")
        size = int(length) if length.isdecimal() and len(length) < 20 else 0
        is_spooled = settings.FILE_UPLOAD_MAX_MEMORY_SIZE < size <= settings.UPLOAD_LIMIT
        is_upload = is_spooled and request.content_type == "multipart/form-data"
        if is_upload and not disks()["temporary"].has_room(size):
            return _refusal(request)
        return get_response(request)

    return middleware


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles an error that nothing else has caught."""
    if not is_disk_full(sys.exception()):
        return defaults.server_error(request)
    for handler in request.upload_handlers:
        with suppress(OSError):  # Closing a temporary file writes to it once more.
            handler.upload_interrupted()
    return _refusal(request)


def _refusal(request: HttpRequest) -> HttpResponse:
    # A client that is still sending would see a broken connection instead of the answer.
    with suppress(OSError):
        while request.read(1 << 20):
            pass
    detail, status = DiskFull().detail, DiskFull.status
    if request.path.startswith("/api/"):
        body = problems.document(status, detail)
        return JsonResponse(body, status=status, content_type=problems.MEDIA_TYPE)
    if "HX-Request" in request.headers or "X-Requested-With" in request.headers:
        return HttpResponse(detail, "text/plain; charset=utf-8", status)
    return HttpResponse(render_to_string("507.html", {"detail": detail}), status=status)
