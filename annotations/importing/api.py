import json
from typing import Any

from django.conf import settings
from django.core.files.base import ContentFile
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import IntegerField, Serializer

from annotations.base_view import ProjectAPI
from annotations.importing import serializers
from annotations.importing.preview import preview_files
from annotations.importing.pushes import import_at_once
from annotations.importing.saved_mapping import mapper_for, save_mapping, saved_mapping
from annotations.importing.selectors import get_import, imports_of
from annotations.importing.services import (
    checked_options,
    read_options,
    replace_misread,
    start_import,
    start_label_import,
)
from annotations.importing.undo import is_large, plan_undo, start_preview, undo_import
from annotations.importing.uploads import check_size, save_upload
from jobs.api import JobSerializer, accepted
from tenants.errors import Refused
from tenants.rest.media import JSONParser
from tenants.rest.pagination import NewestFirst
from tenants.roles import MANAGE

_TRACES = {
    "multipart/form-data": serializers.TraceFilesSerializer,
    "application/json": serializers.PushedTracesSerializer,
}


class TraceParser(JSONParser):
    def limit(self) -> int:
        return int(settings.IMPORT_LIMITS.record_bytes)

    def load(self, body: bytes) -> Any:
        return json.loads(body)  # NaN and deep nesting are dealt with by record, as in a file


class ImportAPI(ProjectAPI):
    roles = MANAGE
    serializer_class = serializers.ImportSerializer
    pagination_class = NewestFirst
    parser_classes = (MultiPartParser, TraceParser)

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, RecursionError):
            exc = Refused(
                f"The JSON is nested more than {settings.IMPORT_LIMITS.nesting} levels deep."
            )
        return super().handle_exception(exc)

    def check_length(self, limit: int | None = None) -> None:
        """Refuses by the stated length, before any of the body is read."""
        length = self.request.META.get("CONTENT_LENGTH") or ""
        check_size(int(length) if str(length).isdecimal() else 0, limit)

    def trace_files(self) -> dict[str, Any]:
        """The checked body, with pushed traces as a file of their own."""
        if not self.request.content_type.startswith("application/json"):
            self.check_length()
            return self.valid(serializers.TraceFilesSerializer)
        self.check_length(settings.IMPORT_LIMITS.record_bytes)  # a JSON body is held in memory
        given = self.request.data
        body = serializers.PushedTracesSerializer(
            data={"traces": given} if isinstance(given, list) else given
        )
        body.is_valid(raise_exception=True)
        lines = "\n".join(map(json.dumps, body.validated_data["traces"]))
        return {**body.validated_data, "file": [ContentFile(lines.encode(), "traces.jsonl")]}


class Imports(ImportAPI):
    @extend_schema(operation_id="imports_list", responses=serializers.ImportSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(imports_of(self.project, "import"))

    @extend_schema(request=_TRACES, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Import traces. The job's result has the counts, and names each bad record by its line."""
        body = self.trace_files()
        options = read_options(self.rules, body.get("options"))
        format, saved = body.get("format"), body.get("use_saved_mapping") is not False
        job = None
        if not body["replace"]:
            job = import_at_once(self.rules, self.member, body["file"], format, options, saved)
        job = job or start_import(
            self.rules,
            self.member,
            save_upload(self.project, body["file"]),
            format,
            options,
            use_saved_mapping=saved,
            replace=body["replace"],
        )
        return accepted(request, job)


class ImportPreview(ImportAPI):
    @extend_schema(request=_TRACES, responses=serializers.ImportPreviewSerializer)
    def post(self, request: Request) -> Response:
        """Each file's format and problems, and the first traces, of what `imports/` takes.

        Nothing is stored."""
        body = self.trace_files()
        options = read_options(self.rules, body.get("options"))
        files = ((file.name, file.file) for file in body["file"])
        mapper = mapper_for(self.rules, options, body.get("use_saved_mapping") is not False)
        redactor = self.rules.redactor
        preview = preview_files(files, body.get("format"), mapper, len(body["file"]), redactor)
        if redactor:
            self.forget_answer()  # its samples of the file's fields are not redacted
        return Response(serializers.ImportPreviewSerializer(preview).data)


class ImportReplace(ImportAPI):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Replace the traces that an import lists as `misread`, if nobody has worked on them."""
        job = get_import(self.project, pk, "import")
        return accepted(request, replace_misread(job, self.member))


class ImportMapping(ProjectAPI):
    roles = MANAGE
    serializer_class = serializers.SavedMappingSerializer

    def get(self, request: Request) -> Response:
        """The mapping for imports without `options`. An import with `options` saves its own."""
        return Response({"options": saved_mapping(self.project)})

    def put(self, request: Request) -> Response:
        given = self.valid(serializers.SavedMappingSerializer)["options"]
        save_mapping(self.project, checked_options(given))
        return self.get(request)

    def delete(self, request: Request) -> Response:
        save_mapping(self.project, {})
        return Response(status=204)


class UndoPlanSerializer(Serializer):
    removes = IntegerField()
    stay = IntegerField(help_text="A later import has them too.")
    worked_on = IntegerField(help_text="While there are any, the undo is refused.")


class ImportUndo(ImportAPI):
    @extend_schema(responses={200: UndoPlanSerializer, 202: JobSerializer})
    def get(self, request: Request, pk: int) -> Response:
        """What an undo would do. For a large import, a job has the same result."""
        job = get_import(self.project, pk, "import")
        if is_large(job):
            return accepted(request, start_preview(job, self.member))
        return Response(UndoPlanSerializer(plan_undo(job)).data)

    @extend_schema(request=None, responses={200: serializers.ImportSerializer, 202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Remove the traces that only this import brought. 409 once someone has worked on one.

        A large import is undone by a job.
        """
        job = undo_import(get_import(self.project, pk, "import"), self.member)
        return Response(self.get_serializer(job).data) if job.pk == pk else accepted(request, job)


class LabelImports(ImportAPI):
    @extend_schema(responses=serializers.ImportSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(imports_of(self.project, "label_import"))

    @extend_schema(
        request={"multipart/form-data": serializers.LabelFileSerializer},
        responses={202: JobSerializer},
    )
    def post(self, request: Request) -> Response:
        """Import an `annotations` export, or label lines as AgentProcessBench writes them."""
        self.check_length()
        body = self.valid(serializers.LabelFileSerializer)
        return accepted(request, start_label_import(self.rules, self.member, **body))
