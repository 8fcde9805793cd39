"""What the trace table shows beside its rows: counts, tasks and saved views."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from annotations.base_view import ProjectAPI
from annotations.models import Trace
from annotations.models.traces import SavedFilter
from annotations.search.api import SEARCH
from annotations.search.by_task import TASK_CURSOR, tasks_in
from annotations.search.narrowing import matching
from annotations.search.saved import save_view
from annotations.search.summary import MAX_COUNT, MAX_READ, summarize
from annotations.search.viewer import Viewer
from annotations.traces.filters import TraceFilter, filters_in
from annotations.visibility import traces_of
from tenants.roles import BROWSE, MANAGE, RESULTS


class MatchingAPI(ProjectAPI):
    roles = BROWSE
    repeatable = tuple(TraceFilter.base_filters)

    def matching(self, *but: str) -> QuerySet[Trace]:
        wanted = filters_in(self.request.query_params, but)
        traces = traces_of(self.member, self.project)
        return matching(Viewer(self.member, self.project), traces, wanted)


class TraceCountsSerializer(serializers.Serializer):
    count = serializers.IntegerField(help_text=f"At most {MAX_COUNT:,}.")
    more = serializers.BooleanField(help_text="Whether more than `count` match.")
    values = serializers.DictField(
        child=serializers.DictField(child=serializers.IntegerField()),
        help_text=f"By filter: its commonest values among the first {MAX_READ:,} matches.",
    )


class Counts(MatchingAPI):
    roles = RESULTS  # a count that stayed the same would tell a reviewer that they were given gold

    @extend_schema(parameters=[SEARCH], responses=TraceCountsSerializer)
    def get(self, request: Request) -> Response:
        """How many traces match the filters of the trace list."""
        found = summarize(self.matching())
        values = {name: dict(counts) for name, counts in found.values.items()}
        return Response({"count": found.count, "more": found.more, "values": values})


class TaskSerializer(serializers.Serializer):
    task_id = serializers.CharField(source="first.task_id")
    task = serializers.CharField(source="first.task", help_text="Its first 300 characters.")
    first_trace = serializers.IntegerField(source="first.pk")
    traces = serializers.IntegerField()
    final = serializers.IntegerField()
    mean_reward = serializers.FloatField(allow_null=True)
    min_reward = serializers.FloatField(allow_null=True)
    max_reward = serializers.FloatField(allow_null=True)


class Tasks(MatchingAPI):
    serializer_class = TaskSerializer

    @extend_schema(
        operation_id="tasks_list", parameters=[SEARCH], responses=TaskSerializer(many=True)
    )
    def get(self, request: Request) -> Response:
        """The traces that match the filters of the trace list, grouped by task."""
        paginator: Any = self.paginator
        cursor = request.query_params.get("cursor")
        if cursor and not TASK_CURSOR.fullmatch(cursor):
            raise NotFound(paginator.invalid_cursor_message)
        traces, size = self.matching("cursor", "page_size"), paginator.get_page_size(request)
        tasks, after = tasks_in(traces, int(cursor) if cursor else None, size)
        here = request.build_absolute_uri()
        following = None if after is None else replace_query_param(here, "cursor", after)
        return Response({"results": TaskSerializer(tasks, many=True).data, "next": following})


class SavedViewSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=60)
    filter = serializers.DictField(
        source="filters",
        child=serializers.CharField(),
        help_text="Parameters of the trace list, such as `search` and `order`.",
    )


class SavedViews(ProjectAPI):
    roles = MANAGE
    serializer_class = SavedViewSerializer

    @extend_schema(operation_id="views_list", responses=SavedViewSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(SavedFilter.objects.filter(project=self.project))

    @extend_schema(responses={201: SavedViewSerializer})
    def post(self, request: Request) -> Response:
        """Save a view, or replace the one of that name. A search names it as `view:NAME`."""
        body = self.valid(SavedViewSerializer)
        view = save_view(Viewer(self.member, self.project), body["name"], body["filters"])
        return Response(self.get_serializer(view).data, status=201)


class SavedViewDetail(ProjectAPI):
    roles = MANAGE

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        get_object_or_404(SavedFilter, project=self.project, pk=pk).delete()
        return Response(status=204)
