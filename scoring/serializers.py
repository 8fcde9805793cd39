from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotations.models import RewardModel, StepScores
from judges.serializers import Share
from scoring.label_next import REASONS
from scoring.selectors import doubted_steps
from scoring.services import ENDPOINT, LABEL_NEXT_COUNT, MOST_LABEL_NEXT, SECOND_LOOK_CONFIDENCE


def _export_id() -> serializers.IntegerField:
    text = "The export that the model was trained on. Reports then warn of tasks that it has seen."
    return serializers.IntegerField(
        required=False, allow_null=True, min_value=1, max_value=2**63 - 1, help_text=text
    )


def _search() -> serializers.CharField:
    return serializers.CharField(default="", allow_blank=True, help_text="A line of filters.")


class RewardModelChangeSerializer(serializers.ModelSerializer):
    trained_on = _export_id()
    api_key = serializers.CharField(
        required=False, allow_blank=True, max_length=4000, help_text="Never shown again."
    )

    class Meta:
        model = RewardModel
        fields = ("name", "trained_on", "api_key", *ENDPOINT)


class RewardModelSerializer(serializers.ModelSerializer):
    has_key = serializers.BooleanField(source="encrypted_key")

    class Meta:
        model = RewardModel
        fields = ("id", "name", "trained_on", "has_key", *ENDPOINT, "created_at")


class ScoreFileSerializer(serializers.Serializer):
    file = serializers.FileField(allow_empty_file=True)
    source = serializers.CharField(  # type: ignore[assignment]
        max_length=100, help_text="The reward model's name. A new name makes a new one."
    )
    trained_on = _export_id()


class ScoreInputSerializer(serializers.Serializer):
    id = serializers.CharField()
    prompt = serializers.CharField()
    completions = serializers.ListField(child=serializers.CharField(), help_text="One per step.")


class StepScoresSerializer(serializers.Serializer):
    pk = serializers.IntegerField(source="trace_id")
    id = serializers.CharField(source="trace.external_id")
    step_scores = serializers.ListField(
        source="values", child=serializers.FloatField(allow_null=True)
    )


class FetchSerializer(serializers.Serializer):
    search = _search()
    again = serializers.BooleanField(default=False, help_text="Also traces that have scores.")


class LabelNextSerializer(serializers.Serializer):
    count = serializers.IntegerField(
        min_value=1, max_value=MOST_LABEL_NEXT, default=LABEL_NEXT_COUNT
    )
    reasons = serializers.ListField(
        child=serializers.ChoiceField(list(REASONS)),
        default=list(REASONS),
        allow_empty=False,
        max_length=len(REASONS),
    )
    search = _search()


class SecondLookSerializer(serializers.Serializer):
    confidence = Share(default=SECOND_LOOK_CONFIDENCE, min_value=0.5)


class DoubtedStepSerializer(serializers.Serializer):
    step = serializers.IntegerField()
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    score = serializers.FloatField()


class ScoreDoubtSerializer(serializers.Serializer):
    pk = serializers.IntegerField(source="trace_id")
    id = serializers.CharField(source="trace.external_id")
    steps = serializers.SerializerMethodField()

    @extend_schema_field(DoubtedStepSerializer(many=True))
    def get_steps(self, scores: StepScores) -> Any:
        steps = doubted_steps(self.context["view"].rules, scores)
        return DoubtedStepSerializer(steps, many=True).data
