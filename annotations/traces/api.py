from django.db.models import prefetch_related_objects
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from annotations.models import Trace
from annotations.models.traces import TASK_PREVIEW
from annotations.traces.filters import TraceFilter, filter_traces, filters_in
from annotations.traces.serializers import TraceDetailSerializer, TraceSerializer
from annotations.visibility import get_trace, traces_of
from tenants.roles import ANYONE


class Traces(ProjectAPI):
    roles = ANYONE
    serializer_class = TraceSerializer
    repeatable = tuple(TraceFilter.base_filters)
    # These three describe the filters to the OpenAPI schema.
    queryset = Trace.objects.none()
    filter_backends = [DjangoFilterBackend]
    filterset_class = TraceFilter

    @extend_schema(operation_id="traces_list", responses=TraceSerializer(many=True), filters=True)
    def get(self, request: Request) -> Response:
        wanted = filters_in(request.query_params, but=("cursor", "page_size"))
        traces = filter_traces(self.member, traces_of(self.member, self.project), wanted)
        page = list(self.paginate_queryset(traces) or ())
        prefetch_related_objects([t for t in page if len(t.task) == TASK_PREVIEW], "body")
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


class TraceDetail(ProjectAPI):
    roles = ANYONE
    serializer_class = TraceDetailSerializer

    def get(self, request: Request, pk: int) -> Response:
        return Response(self.get_serializer(get_trace(self.member, self.project, pk)).data)
