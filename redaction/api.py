from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from annotations.visibility import get_trace
from jobs.api import JobSerializer, accepted
from redaction import services
from redaction.models import SecretReport
from redaction.selectors import removals_in, reports_in
from tenants.rest.pagination import NewestFirst
from tenants.roles import ANYONE, MANAGE


class NewSecretReportSerializer(serializers.Serializer):
    value = serializers.CharField(max_length=services.MAX_LENGTH, default="", allow_blank=True)
    note = serializers.CharField(max_length=services.MAX_NOTE, default="", allow_blank=True)


class ReportedSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)


class SecretReportSerializer(serializers.ModelSerializer):
    value = serializers.CharField(read_only=True)
    reported_by = serializers.CharField(source="reported_by.user.email", read_only=True)
    trace = serializers.IntegerField(source="trace_id", allow_null=True, read_only=True)

    class Meta:
        model = SecretReport
        fields = read_only_fields = ("id", "trace", "value", "note", "reported_by", "created_at")


class RemovalSerializer(serializers.Serializer):
    value = serializers.CharField(max_length=services.MAX_LENGTH, help_text="It is not stored.")


class ReportSecret(ProjectAPI):
    roles, when_archived = ANYONE, True
    serializer_class = ReportedSerializer

    @extend_schema(request=NewSecretReportSerializer, responses={201: ReportedSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Tell the project's leads of a secret in this trace."""
        trace = get_trace(self.member, self.project, pk)
        report = services.report_secret(self.member, trace, **self.valid(NewSecretReportSerializer))
        return Response({"id": report.pk}, status=201)


class SecretReports(ProjectAPI):
    roles = MANAGE
    serializer_class = SecretReportSerializer

    @extend_schema(responses=SecretReportSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Those that are open. Removing a value closes the reports of it."""
        return self.listing(reports_in(self.project))


class SecretReportDetail(ProjectAPI):
    roles, when_archived = MANAGE, True
    serializer_class = SecretReportSerializer

    def delete(self, request: Request, pk: int) -> Response:
        """Dismiss it."""
        services.dismiss_report(self.member, get_object_or_404(reports_in(self.project), pk=pk))
        return Response(status=204)


class Removals(ProjectAPI):
    roles, when_archived = MANAGE, True
    serializer_class = JobSerializer
    pagination_class = NewestFirst

    @extend_schema(responses=JobSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The latest job of each removed value."""
        return self.listing(removals_in(self.rules))

    @extend_schema(request=RemovalSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Replace a value in all that the project has stored, and in all that arrives later."""
        value = self.valid(RemovalSerializer)["value"]
        return accepted(request, services.remove_value(self.member, self.project, value))


class RemovalAgain(ProjectAPI):
    roles, when_archived = MANAGE, True
    serializer_class = JobSerializer

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Look for the value of this job again."""
        return accepted(request, services.remove_again(self.member, self.project, pk))
