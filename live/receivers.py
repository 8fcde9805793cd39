"""The two routes that running agents send to."""

import gzip
import zlib
from typing import Any

import msgspec
from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from live import otlp, receiving
from tenants.errors import Refused, TooLarge
from tenants.rest.problems import document
from tenants.rest.views import is_chunked
from tenants.roles import MANAGE
from traceformats.limits import MB

MAX_RECORDS = 5000
_OTLP_ERRORS = (400, 401, 403, 404, 409, 413, 415, 429, 503)
_UNSTORED = "Nothing could be stored just now. Try again shortly."


class _AnyAccept(DefaultContentNegotiation):
    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class Receiver(ProjectAPI):
    roles = MANAGE
    receives = True
    content_negotiation_class = _AnyAccept

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """An exporter sends again after 503, and drops its spans after 500 or 507."""
        request.META.pop("HTTP_IDEMPOTENCY_KEY", None)  # what comes twice is stored once anyway
        try:
            response = super().dispatch(request, *args, **kwargs)
        except (InterfaceError, OperationalError):
            response = self.finalize_response(self.request, Response(document(503, _UNSTORED), 503))
        if response.status_code == 507:
            response.status_code = 503
        if response.status_code == 503:
            response.setdefault("Retry-After", str(receiving.WINDOW_SECONDS))
        return response

    def handle_exception(self, exc: Exception) -> Response:
        response = super().handle_exception(exc)
        if isinstance(exc, receiving.TryLater):
            response["Retry-After"] = str(exc.wait)
        return response

    def body(self, request: Request) -> bytes:
        receiving.refuse_if_busy(self.project)
        limit = int(settings.PRM_LIVE_REQUEST_MB * MB)
        # The exporters for JavaScript and Go send chunks, which Django takes for no body.
        stream: Any = request.META["wsgi.input"] if is_chunked(request) else request._request
        packing = request.headers.get("Content-Encoding", "identity").lower()
        if packing not in ("gzip", "identity"):
            raise UnsupportedMediaType(packing, "Send the body as it is, or with gzip.")
        try:
            body = (gzip.open(stream) if packing == "gzip" else stream).read(limit + 1)  # noqa: SIM115
        except (OSError, EOFError, zlib.error) as error:
            raise Refused(f"The body cannot be read: {error}") from None
        receiving.count_towards_rate(self.project, len(body))
        if len(body) > limit:
            most = f"{settings.PRM_LIVE_REQUEST_MB:g} MB"
            raise TooLarge(f"A request may have {most} when unpacked. Send smaller batches.")
        return bytes(body)


def _media_type(request: Request) -> str:
    return str(request.content_type).partition(";")[0].strip().lower()


class Spans(Receiver):
    @extend_schema(
        request={otlp.JSON: OpenApiTypes.OBJECT, otlp.PROTOBUF: OpenApiTypes.BINARY},
        responses={
            (200, otlp.JSON): OpenApiTypes.OBJECT,
            (200, otlp.PROTOBUF): OpenApiTypes.BINARY,
            **{(status, otlp.JSON): OpenApiTypes.OBJECT for status in _OTLP_ERRORS},
        },
    )
    def post(self, request: Request) -> HttpResponse:
        """OTLP over HTTP. Its errors are a `google.rpc.Status`, and no problem document."""
        media_type = _media_type(request)
        if media_type not in (otlp.JSON, otlp.PROTOBUF):
            raise UnsupportedMediaType(media_type, f"Send {otlp.PROTOBUF} or {otlp.JSON}.")
        try:
            batch = otlp.parse(self.body(request), media_type)
        except otlp.BadRequest as error:
            raise Refused(str(error)) from None
        receiving.receive_spans(self.rules, batch.traces)
        return HttpResponse(otlp.success(batch.rejected, media_type), media_type)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        if response.status_code >= 400:
            media_type = otlp.PROTOBUF if _media_type(request) == otlp.PROTOBUF else otlp.JSON
            body = otlp.failure(response.data["detail"], media_type)
            headers = {k: v for k, v in response.items() if k != "Content-Type"}
            response = HttpResponse(body, media_type, response.status_code, headers=headers)
            response.follows_own_protocol = True
        return super().finalize_response(request, response, *args, **kwargs)


class LoggedSerializer(serializers.Serializer):
    traces = serializers.ListField(
        child=serializers.DictField(),
        max_length=MAX_RECORDS,
        help_text="Each is one trace, in any format that an import reads.",
    )


class ReceivedSerializer(serializers.Serializer):
    received = serializers.IntegerField()


class _Logged(msgspec.Struct, forbid_unknown_fields=True):
    traces: list[msgspec.Raw]


class Records(Receiver):
    @extend_schema(request={otlp.JSON: LoggedSerializer}, responses={202: ReceivedSerializer})
    def post(self, request: Request) -> Response:
        """Hand over whole traces, as the client's logger does. `arrivals/` shows their outcome."""
        try:
            records = msgspec.json.decode(self.body(request), type=_Logged).traces
        except (ValueError, RecursionError) as error:
            raise Refused(f'Send JSON of the form {{"traces": [...]}}: {error}') from None
        if len(records) > MAX_RECORDS:
            raise TooLarge(f"A request may have {MAX_RECORDS:,} traces.")
        receiving.receive_records(self.project, map(bytes, records))
        return Response({"received": len(records)}, 202)
