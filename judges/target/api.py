from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from judges.serializers import Strict
from judges.target import services
from tenants.roles import MANAGE


class AlmostAll(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        value = super().to_internal_value(data)
        if not services.LEAST <= value <= services.MOST:
            text = f"Give a share from {services.LEAST} to {services.MOST}, such as 0.9."
            raise serializers.ValidationError(text)
        return value


class NewTargetSerializer(Strict):
    accuracy = AlmostAll(help_text="The share of steps that must be right.")
    confidence = AlmostAll(default=services.DEFAULT_CONFIDENCE)
    sources = serializers.ListField(
        child=serializers.CharField(),
        default=list,
        max_length=500,
        help_text="Judges and reward models. Empty: every judge.",
    )


def _count(help_text: str = "") -> serializers.IntegerField:
    return serializers.IntegerField(allow_null=True, help_text=help_text)


class TargetSerializer(NewTargetSerializer):
    state = serializers.ChoiceField(["labeling", "auditing", "updating", "reached", "removed"])
    lower_bound = serializers.FloatField(help_text="At least this share of the steps is right.")
    human_steps = serializers.IntegerField()
    total_steps = serializers.IntegerField()
    panel_steps = _count()
    audited_traces = _count("Drawn at random for the audit.")
    waiting_traces = _count("In the queue for people, or with them.")
    stalled_traces = _count("Those of them that are disputed or were skipped.")
    open_questions = serializers.ListField(
        child=serializers.IntegerField(), help_text="Labelers' questions that hold some of them up."
    )
    unjudged_traces = _count()
    expected_traces = _count("Still to be labeled by people.")
    expected_hours = serializers.FloatField(allow_null=True)
    saved_steps = _count("Those that people are not expected to label.")
    saved_hours = serializers.FloatField(allow_null=True)
    human_agreement = serializers.FloatField(allow_null=True)
    up_to_date = serializers.BooleanField(help_text="False if labels changed since `updated_at`.")
    updated_at = serializers.DateTimeField(allow_null=True)
    error = serializers.CharField(allow_null=True, help_text="Why the last update failed.")


class TargetAPI(ProjectAPI):
    roles = MANAGE
    serializer_class = TargetSerializer

    def get(self, request: Request) -> Response:
        if not (target := services.target_of(self.project)):
            raise Http404
        return Response(TargetSerializer(services.status_of(target)).data)

    @extend_schema(request=NewTargetSerializer)
    def put(self, request: Request) -> Response:
        """From now on the queue serves only the traces that are needed to prove this accuracy."""
        services.set_target(self.member, self.project, **self.valid(NewTargetSerializer))
        return self.get(request)

    @extend_schema(responses={200: TargetSerializer})
    def delete(self, request: Request) -> Response:
        """The queue serves every trace again. The certificate goes; labels and exports stay."""
        return Response(TargetSerializer(services.remove_target(self.member, self.project)).data)
