from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.traces.serializers import CountsSerializer
from prmplatform.dashboards.attention import attention_for
from prmplatform.dashboards.overview import Overview, overview_of
from tenants.rest.views import OrgAPI
from tenants.roles import MANAGE, RESULTS


class DaySerializer(serializers.Serializer):
    day = serializers.DateField()
    submitted = serializers.IntegerField()


class OverviewSerializer(serializers.Serializer):
    traces = CountsSerializer(source="progress.summary")
    in_progress = serializers.IntegerField()
    votes_left = serializers.IntegerField(source="progress.votes_left")
    per_day = serializers.FloatField(source="pace.per_day", allow_null=True)
    expected_finish = serializers.DateField(source="pace.expected_finish", allow_null=True)
    days = serializers.SerializerMethodField()

    @extend_schema_field(DaySerializer(many=True))
    def get_days(self, overview: Overview) -> list[dict[str, Any]]:
        return [{"day": day, "submitted": count} for day, count in overview.pace.days]


class ProjectProgress(OrgAPI):
    roles = RESULTS
    serializer_class = OverviewSerializer

    def get(self, request: Request) -> Response:
        """The dashboard's figures. The pace is the mean of the last seven days."""
        return Response(self.get_serializer(overview_of(self.project, self.member)).data)


class AttentionItemSerializer(serializers.Serializer):
    project = serializers.CharField(source="project.slug")
    kind = serializers.CharField(
        help_text="`overdue`, `due_soon`, `flagged`, `disputes`, `reviews`, `paused`, "
        "`failed_imports`, `failed_exports` or `failed_judges`."
    )
    count = serializers.IntegerField()
    text = serializers.CharField()
    url = serializers.CharField(help_text="The page that shows it.")


class AttentionSerializer(serializers.Serializer):
    items = AttentionItemSerializer(many=True)


class Attention(OrgAPI):
    roles = MANAGE
    serializer_class = AttentionSerializer

    def get(self, request: Request) -> Response:
        """What is late or waiting in your projects, the late first."""
        return Response(self.get_serializer({"items": attention_for(self.member)}).data)
