"""Errors as RFC 9457 problem documents."""

import json
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.db import DataError
from django.http import Http404, HttpRequest, HttpResponse
from rest_framework import exceptions, views
from rest_framework.response import Response

from tenants.errors import Refused, Stale, TooLarge

MEDIA_TYPE = "application/problem+json"
_DETAILS = {
    404: "There is no such route. The routes are listed at /api/v1/docs/.",
    500: "The server failed, and has logged why.",
}
# Postgres: text too long, number or date out of range, NUL. None is psycopg's own word on NUL.
_UNSTORABLE = {"22001", "22003", "22008", "22021", "22P05", None}


class LengthRequired(Refused):
    status = 411


def document(
    status: int, detail: str, errors: dict[str, list[str]] | None = None
) -> dict[str, Any]:
    title = HTTPStatus(status).phrase
    body = {"type": "about:blank", "title": title, "status": status, "detail": _whole(detail)}
    fields = {_whole(name): [*map(_whole, texts)] for name, texts in (errors or {}).items()}
    return body | {"errors": fields}


def _whole(text: str) -> str:
    """A message may quote input that holds half an emoji."""
    return str(text).encode(errors="backslashreplace").decode()


def _flatten(detail: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for key, value in detail.items():
            yield from _flatten(value, f"{path}.{key}" if path else str(key))
    elif isinstance(detail, list):
        for index, value in enumerate(detail):
            yield from _flatten(value, path if isinstance(value, str) else f"{path}.{index}")
    else:
        yield path or "non_field_errors", str(detail)


def _as_refusal(error: Exception) -> Exception:
    """Input that no field turned away, but that cannot be stored or looked up."""
    if isinstance(error, RequestDataTooBig):
        return TooLarge("The request body is too large.")
    if isinstance(error, UnicodeEncodeError) and error.encoding == "utf-8":
        return Refused("A text holds half of a surrogate pair, which is no character.")
    if isinstance(error, DataError) and getattr(error.__cause__, "sqlstate", "") in _UNSTORABLE:
        return Refused("A value is out of range or too long, or a text holds NUL.")
    return error


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    errors: dict[str, list[str]] = {}
    response: Response | None
    error = _as_refusal(error)
    if isinstance(error, Refused):
        response, detail = Response(status=error.status), error.detail
        errors = {field: [text] for field, text in error.errors.items()}
    elif (response := views.exception_handler(error, context)) is None:
        return None
    elif isinstance(error, exceptions.ValidationError):
        for field, text in _flatten(error.detail):
            errors.setdefault(field, []).append(text)
        detail = " ".join(f"{field}: {' '.join(texts)}" for field, texts in errors.items())
    else:
        detail = "Not found." if isinstance(error, Http404) else str(response.data["detail"])
    response.data = document(response.status_code, detail, errors)
    if isinstance(error, Stale):
        response.data["current"] = error.current
    response.content_type = MEDIA_TYPE
    return response


def everywhere(get_response: Callable[[HttpRequest], Any]) -> Callable[[HttpRequest], Any]:
    """Middleware for the errors under /api/ that no REST view answers: unknown paths, crashes."""

    def middleware(request: HttpRequest) -> Any:
        response = get_response(request)
        status = response.status_code
        if status < 300 or not request.path.startswith("/api/"):
            return response
        if status == 301:
            # The redirect to a path's final slash must not turn a POST into a GET.
            response.status_code = 308
        elif (
            status >= 400
            and isinstance(response, HttpResponse)
            and response.get("Content-Type") != MEDIA_TYPE
            and not getattr(response, "follows_own_protocol", False)
        ):
            detail = _DETAILS.get(status) or f"{HTTPStatus(status).description}."
            response.content = json.dumps(document(status, detail))
            response["Content-Type"] = MEDIA_TYPE
            response["Content-Length"] = len(response.content)
        return response

    return middleware
