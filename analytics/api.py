from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response

from analytics import files
from analytics.kinds import KINDS
from analytics.models import Report
from analytics.selectors import get_report, reports_of, traces_behind
from analytics.services import delete_report, start_report
from annotations.base_view import ProjectAPI
from annotations.models import Trace
from jobs.api import JobSerializer, accepted
from tenants.rest.pagination import NewestFirst
from tenants.roles import MANAGE, RESULTS


class ReportOptionsSerializer(serializers.Serializer):
    sources = serializers.ListField(child=serializers.CharField(), required=False, max_length=500)
    source = serializers.CharField(required=False)  # type: ignore[assignment]
    group_by = serializers.CharField(required=False, allow_null=True, max_length=100)
    search = serializers.CharField(required=False, allow_blank=True, help_text="As for traces.")
    batch = serializers.IntegerField(required=False, min_value=1, max_value=2**63 - 1)
    sample = serializers.IntegerField(
        required=False, min_value=1, max_value=2**63 - 1, help_text="Default: the newest."
    )
    exclude_export = serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=2**63 - 1,
        help_text="Leave out the tasks that this export holds for training or validation.",
    )
    pseudonyms = serializers.BooleanField(required=False, help_text="So that clients may read it.")
    gold = serializers.BooleanField(required=False, help_text="Add accuracy on gold; leads only.")

    def get_fields(self) -> dict[str, Any]:
        days = {name: serializers.DateField(required=False) for name in ("from", "to")}
        return super().get_fields() | days


class NewReportSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(list(KINDS))
    options = ReportOptionsSerializer(default=dict)


class ReportRowSerializer(serializers.ModelSerializer):
    id = serializers.IntegerField(source="pk", read_only=True, help_text="Also its job's id.")
    options = serializers.DictField(read_only=True)
    state = serializers.CharField(source="job.state", read_only=True)
    created_at = serializers.DateTimeField(source="job.created_at", read_only=True)

    class Meta:
        model = Report
        fields: tuple[str, ...] = ("id", "kind", "options", "leads_only", "state", "created_at")
        read_only_fields = fields


class ReportSerializer(ReportRowSerializer):
    result = serializers.DictField(read_only=True, allow_null=True)

    class Meta(ReportRowSerializer.Meta):
        fields = (*ReportRowSerializer.Meta.fields, "result")


class TraceBehindSerializer(serializers.ModelSerializer):
    id = serializers.CharField(source="external_id")
    pk = serializers.IntegerField()

    class Meta:
        model = Trace
        fields = ("pk", "id", "status")


class TracesBehindSerializer(serializers.Serializer):
    total = serializers.IntegerField()
    traces = TraceBehindSerializer(many=True)


class Reports(ProjectAPI):
    roles = RESULTS
    reads = True
    serializer_class = ReportRowSerializer
    pagination_class = NewestFirst

    @extend_schema(operation_id="reports_list", responses=ReportRowSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(reports_of(self.member, self.project).defer("job__result"))

    @extend_schema(request=NewReportSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """The job's result is the report."""
        body = self.valid(NewReportSerializer)
        return accepted(request, start_report(self.member, self.project, **body))


class ReportDetail(ProjectAPI):
    roles = RESULTS
    write_roles = MANAGE
    serializer_class = ReportSerializer

    def get(self, request: Request, pk: int) -> Response:
        return Response(self.get_serializer(get_report(self.member, self.project, pk)).data)

    def delete(self, request: Request, pk: int) -> Response:
        delete_report(self.member, get_report(self.member, self.project, pk))
        return Response(status=204)


class ReportTraces(ProjectAPI):
    roles = RESULTS
    serializer_class = TracesBehindSerializer
    repeatable = ("of",)

    @extend_schema(parameters=[OpenApiParameter("of", str, many=True, required=True)])
    def get(self, request: Request, pk: int) -> Response:
        """The traces behind a figure, named as in the links of the report's page."""
        report = get_report(self.member, self.project, pk)
        total, traces = traces_behind(self.member, report, request.query_params.getlist("of"))
        return Response(self.get_serializer({"total": total, "traces": traces}).data)


class AnyAccept(BaseContentNegotiation):
    """A download has one type whatever was asked for, and its errors are JSON."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class ReportCsv(ProjectAPI):
    roles = RESULTS
    content_negotiation_class = AnyAccept

    @extend_schema(
        parameters=[OpenApiParameter("table", str, description="One table, laid out wide.")],
        responses={(200, "text/csv"): OpenApiTypes.STR},
    )
    def get(self, request: Request, pk: int) -> HttpResponse:
        report = get_report(self.member, self.project, pk)
        return files.as_csv(report, request.query_params.get("table"))


class ReportHtml(ProjectAPI):
    roles = RESULTS
    content_negotiation_class = AnyAccept

    @extend_schema(responses={(200, "text/html"): OpenApiTypes.STR})
    def get(self, request: Request, pk: int) -> HttpResponse:
        """The report as one self-contained file."""
        return files.as_html(get_report(self.member, self.project, pk))
