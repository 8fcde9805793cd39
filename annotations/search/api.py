import json
import math
from typing import Any

from django.db.models import prefetch_related_objects
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from annotations.base_view import ProjectAPI
from annotations.models import Trace
from annotations.models.traces import TASK_PREVIEW
from annotations.search.hits import hits_in
from annotations.search.index import index_status
from annotations.search.narrowing import matching
from annotations.search.sorting import BadCursor, sorted_page
from annotations.search.updating import MAX_UPDATES, update_traces
from annotations.search.viewer import Viewer
from annotations.traces.filters import TraceFilter, filters_in
from annotations.traces.serializers import TraceSerializer
from annotations.visibility import traces_of
from tenants.roles import ANYONE, BROWSE, MANAGE

MAX_HITS = 5
MAX_DEPTH = 20
SEARCH = OpenApiParameter("search", description='Words, "phrases", -exclusions and key:value.')
ORDER = OpenApiParameter("order", description="Such as `reward`, `-reward` or `meta.epoch`.")


class HitSerializer(serializers.Serializer):
    step = serializers.IntegerField(allow_null=True, help_text="From 0; null outside the steps.")
    snippet = serializers.CharField()


class FoundTraceSerializer(TraceSerializer):
    hits = HitSerializer(many=True, required=False, help_text="If `search` has words.")


class Traces(ProjectAPI):
    roles = ANYONE
    serializer_class = TraceSerializer
    repeatable = tuple(TraceFilter.base_filters)
    # These three describe the filters to the OpenAPI schema.
    queryset = Trace.objects.none()
    filter_backends = [DjangoFilterBackend]
    filterset_class = TraceFilter

    @extend_schema(
        operation_id="traces_list",
        responses=FoundTraceSerializer(many=True),
        filters=True,
        parameters=[SEARCH, ORDER],
    )
    def get(self, request: Request) -> Response:
        query, viewer = request.query_params, Viewer(self.member, self.project)
        viewer.rules = self.rules
        wanted = filters_in(query, but=("cursor", "page_size", "order"))
        traces = traces_of(self.member, self.project).defer("facets", "more_facets")
        page, following = self._page(viewer, matching(viewer, traces, wanted, paged=True))
        prefetch_related_objects([t for t in page if len(t.task) == TASK_PREVIEW], "body")
        rows = self.get_serializer(page, many=True).data
        if hits := hits_in(self.member, page, query.get("search", ""), MAX_HITS):
            for row in rows:
                row["hits"] = [{"step": h.step, "snippet": h.snippet} for h in hits[row["pk"]]]
        return Response({"results": rows, "next": following})

    def _page(self, viewer: Viewer, traces: Any) -> tuple[list[Trace], str | None]:
        request = self.request
        paginator: Any = self.paginator
        if not (order := request.query_params.get("order")):
            return list(self.paginate_queryset(traces) or ()), paginator.get_next_link()
        cursor, size = request.query_params.get("cursor", ""), paginator.get_page_size(request)
        try:
            page, after = sorted_page(viewer, traces, order, cursor, size)
        except BadCursor:
            raise NotFound(paginator.invalid_cursor_message) from None
        return page, after and replace_query_param(request.build_absolute_uri(), "cursor", after)


class IndexStatusSerializer(serializers.Serializer):
    indexed = serializers.IntegerField()
    total = serializers.IntegerField()


class SearchIndex(ProjectAPI):
    roles = BROWSE

    @extend_schema(responses=IndexStatusSerializer)
    def get(self, request: Request) -> Response:
        """Words find only the traces that are indexed."""
        return Response(index_status(self.member, self.project))


class TraceUpdateSerializer(serializers.Serializer):
    id = serializers.CharField(trim_whitespace=False, max_length=500)
    reward = serializers.FloatField(required=False, allow_null=True, help_text="Null removes it.")
    metadata = serializers.DictField(
        required=False, help_text="Merged at every depth. Null removes a key."
    )

    def validate_reward(self, reward: float | None) -> float | None:
        if reward is not None and not (math.isfinite(reward) and abs(reward) < 1e300):
            raise serializers.ValidationError("A reward is a finite number.")
        return reward

    def validate_metadata(self, metadata: dict[str, Any]) -> dict[str, Any]:
        level: list[Any] = [metadata]
        for _ in range(MAX_DEPTH):
            inner = (v.values() if isinstance(v, dict) else v for v in level)
            level = [v for values in inner for v in values if isinstance(v, dict | list)]
        if level:
            raise serializers.ValidationError(f"Metadata has at most {MAX_DEPTH} levels.")
        try:
            json.dumps(metadata, allow_nan=False, ensure_ascii=False).encode()
        except (ValueError, TypeError):
            raise serializers.ValidationError("Metadata must be valid JSON text.") from None
        return metadata


class TraceUpdatesSerializer(serializers.Serializer):
    traces = TraceUpdateSerializer(many=True, max_length=MAX_UPDATES)  # type: ignore[call-arg]


class UpdatedSerializer(serializers.Serializer):
    changed = serializers.IntegerField()
    unknown = serializers.ListField(child=serializers.CharField(), help_text="Ids of no trace.")


class TraceUpdates(ProjectAPI):
    roles = MANAGE

    @extend_schema(request=TraceUpdatesSerializer, responses=UpdatedSerializer)
    def post(self, request: Request) -> Response:
        """Set rewards and merge metadata. Steps and labels stay as they are."""
        changes = self.valid(TraceUpdatesSerializer)["traces"]
        return Response(update_traces(self.member, self.project, changes))
