from typing import Any

from django.core.exceptions import PermissionDenied
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from jobs.models import Job
from jobs.selectors import get_job, jobs_of
from jobs.services import cancel_job
from tenants.rest.pagination import NewestFirst
from tenants.rest.views import OrgAPI
from tenants.roles import ANYONE

# What a read-only token may start, and so may cancel.
READING_KINDS = ("export", "report", "undo_preview", "void_preview")


class JobSerializer(serializers.ModelSerializer):
    url = serializers.SerializerMethodField()
    project = serializers.CharField(source="project.slug", allow_null=True, read_only=True)
    result = serializers.JSONField(allow_null=True, read_only=True)
    error = serializers.SerializerMethodField()

    class Meta:
        model = Job
        fields = (
            *("id", "url", "kind", "project", "state", "progress", "result", "error"),
            *("created_at", "finished_at"),
        )
        read_only_fields = fields

    def get_url(self, job: Job) -> str:
        path = reverse("api-job", kwargs={"org": job.org.slug, "pk": job.pk})
        request = self.context.get("request")
        return str(request.build_absolute_uri(path)) if request else path

    def get_error(self, job: Job) -> str | None:
        return job.error or None


_SHARED = JobSerializer()  # Building its fields costs more than the rest of a push's answer.


def _described(request: Request, job: Job) -> dict[str, Any]:
    data: dict[str, Any] = _SHARED.to_representation(job)
    return data | {"url": request.build_absolute_uri(data["url"])}


def accepted(request: Request, job: Job) -> Response:
    """The 202 that answers a request for background work."""
    data = _described(request, job)
    return Response(data, status=202, headers={"Location": data["url"]})


class Jobs(OrgAPI):
    roles = ANYONE
    serializer_class = JobSerializer
    pagination_class = NewestFirst

    @extend_schema(operation_id="jobs_list", responses=JobSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(jobs_of(self.member))


class JobDetail(OrgAPI):
    roles = ANYONE
    serializer_class = JobSerializer

    def get(self, request: Request, pk: int) -> Response:
        return Response(_described(request, get_job(self.member, pk)))


class JobCancel(OrgAPI):
    roles = ANYONE
    reads = True
    serializer_class = JobSerializer

    @extend_schema(request=None)
    def post(self, request: Request, pk: int) -> Response:
        job = get_job(self.member, pk)
        token = self.member.token
        if token and token.read_only and job.kind not in READING_KINDS:
            raise PermissionDenied("This token may only read.")
        cancel_job(job)
        return Response(_described(request, job))
