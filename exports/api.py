from typing import Any

from django.http import HttpRequest, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import (
    OpenApiParameter,
    OpenApiResponse,
    extend_schema,
    extend_schema_field,
)
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from exports.downloads import download
from exports.formats import FORMATS
from exports.models import Export
from exports.preview import preview
from exports.selectors import expires_at, exports_of, files_of, get_export
from exports.services import check_options, delete_export, rebuild_export, start_export
from exports.writing.notices import warnings_of
from jobs.api import JobSerializer, accepted
from tenants.rest.pagination import NewestFirst
from tenants.rest.views import OrgAPI
from tenants.roles import MANAGE, RESULTS


def origin_of(request: HttpRequest | Request) -> str:
    return request.build_absolute_uri("/").removesuffix("/")


class NewExportSerializer(serializers.Serializer):
    format = serializers.ChoiceField(list(FORMATS))
    options = serializers.DictField(default=dict, help_text="`export-formats/` lists them.")
    dataset = serializers.CharField(
        default="", allow_blank=True, help_text="A name. The export becomes its next version."
    )


class ExportFileSerializer(serializers.Serializer):
    name = serializers.CharField()
    url = serializers.URLField()
    bytes = serializers.IntegerField()
    sha256 = serializers.CharField()
    rows = serializers.IntegerField()


class ExportSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    format = serializers.CharField()
    options = serializers.DictField()
    dataset = serializers.CharField(source="dataset.name", allow_null=True)
    version = serializers.IntegerField(allow_null=True)
    state = serializers.CharField(help_text="A job's state, or `expired`.")
    held_removed_value = serializers.BooleanField(help_text="Then it cannot be built again.")
    files = serializers.SerializerMethodField()
    stats = serializers.DictField(allow_null=True)
    warnings = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField()
    expires_at = serializers.SerializerMethodField()

    def get_warnings(self, export: Export) -> list[str]:
        return warnings_of(export.stats)

    @extend_schema_field(ExportFileSerializer(many=True))
    def get_files(self, export: Export) -> list[dict[str, Any]]:
        return files_of(export, origin_of(self.context["request"]))

    @extend_schema_field(serializers.DateTimeField(allow_null=True))
    def get_expires_at(self, export: Export) -> str | None:
        time = expires_at(export)
        return serializers.DateTimeField().to_representation(time) if time else None


class ExportPreviewSerializer(serializers.Serializer):
    file = serializers.CharField()
    rows = serializers.ListField(child=serializers.DictField())
    stats = serializers.DictField()
    not_tried = serializers.IntegerField(help_text="Traces that `stats` does not cover.")
    stopped_early = serializers.BooleanField(help_text="`stats` lacks the last trace's later rows.")
    rows_shortened = serializers.BooleanField(help_text="Long texts and lists in `rows` are cut.")
    warnings = serializers.ListField(child=serializers.CharField())


class ExportFormatSerializer(serializers.Serializer):
    name = serializers.CharField()
    title = serializers.CharField()
    summary = serializers.CharField()
    options = serializers.DictField(help_text="A JSON Schema.")


class ExportFormatsSerializer(serializers.Serializer):
    results = ExportFormatSerializer(many=True)
    next = serializers.URLField(allow_null=True)


class ExportFormats(OrgAPI):
    roles = RESULTS
    serializer_class = ExportFormatsSerializer

    def get(self, request: Request) -> Response:
        formats = [
            {
                "name": name,
                "title": format.title,
                "summary": format.summary,
                "options": format.options.model_json_schema(),
            }
            for name, format in FORMATS.items()
        ]
        return Response({"results": formats, "next": None})


class ExportsAPI(ProjectAPI):
    roles = RESULTS
    reads = True
    serializer_class = ExportSerializer


class Exports(ExportsAPI):
    pagination_class = NewestFirst

    @extend_schema(operation_id="exports_list", responses=ExportSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(exports_of(self.member, self.project))

    @extend_schema(request=NewExportSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        body = self.valid(NewExportSerializer)
        export = start_export(
            self.member,
            self.project,
            body["format"],
            body["options"],
            origin_of(request),
            body["dataset"],
        )
        return accepted(request, export.job)


class ExportPreview(ExportsAPI):
    @extend_schema(request=NewExportSerializer, responses=ExportPreviewSerializer)
    def post(self, request: Request) -> Response:
        """The first rows, and what would be left out, from a trial on the first labeled traces."""
        body = self.valid(NewExportSerializer)
        options = check_options(self.member, self.project, body["format"], body["options"])
        found = preview(self.rules, body["format"], options, self.member)
        return Response(ExportPreviewSerializer(found).data)


class ExportDetail(ExportsAPI):
    write_roles = MANAGE
    reads = False

    def get(self, request: Request, pk: int) -> Response:
        return Response(self.get_serializer(get_export(self.member, self.project, pk)).data)

    def delete(self, request: Request, pk: int) -> Response:
        delete_export(self.member, get_export(self.member, self.project, pk))
        return Response(status=204)


class ExportRebuild(ExportsAPI):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        export = get_export(self.member, self.project, pk)
        return accepted(request, rebuild_export(self.member, export, origin_of(request)).job)


class ExportFile(ExportsAPI):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(
        parameters=[
            OpenApiParameter(name, str, OpenApiParameter.HEADER)
            for name in ("Range", "If-Range", "If-None-Match")
        ],
        responses={
            (200, "*/*"): OpenApiTypes.BINARY,
            (200, "application/json"): OpenApiTypes.ANY,
            (206, "*/*"): OpenApiTypes.BINARY,
            304: None,
            410: OpenApiResponse(description="The files have expired. Rebuild the export."),
            416: None,
        },
    )
    def get(self, request: Request, pk: int, name: str) -> HttpResponseBase:
        return download(request._request, get_export(self.member, self.project, pk), name)
