from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from jobs.api import JobSerializer
from judges.models import Judge, JudgeRun, PanelScore, Reply
from judges.selectors import doubted_steps, reply_counts
from judges.services import ASKING, TRIAGE_DEFAULTS

MAX_BUDGET = 10**15


class Strict(serializers.Serializer):
    """Refuses even what a run's answer holds, such as `model`: it would seem to set it."""

    def to_internal_value(self, data: Any) -> Any:
        checked = super().to_internal_value(data)
        if unknown := data.keys() - self.fields.keys():
            raise serializers.ValidationError(dict.fromkeys(unknown, "There is no such field."))
        return checked


class Share(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        value = super().to_internal_value(data)
        if not 0 <= value <= 1:
            raise serializers.ValidationError("Give a number from 0 to 1.")
        return value


class JudgeChangeSerializer(serializers.ModelSerializer):
    name = serializers.CharField(max_length=100)
    api_key = serializers.CharField(
        required=False, allow_blank=True, max_length=4000, help_text="Never shown again."
    )

    class Meta:
        model = Judge
        fields = ("name", "api_key", "concurrency", *ASKING)
        extra_kwargs = {"base_url": {"required": False}}  # the provider may have one


class JudgeSerializer(serializers.ModelSerializer):
    name = serializers.CharField(source="source.name")
    has_key = serializers.BooleanField(source="encrypted_key")

    class Meta:
        model = Judge
        fields = ("id", "name", "has_key", "concurrency", *ASKING)


class PromptSerializer(serializers.Serializer):
    prompt = serializers.CharField()


class BudgetSerializer(Strict):
    token_budget = serializers.IntegerField(
        min_value=1, max_value=MAX_BUDGET, allow_null=True, required=False
    )


class NewRunSerializer(BudgetSerializer):
    trial = serializers.BooleanField(default=False, help_text="Five traces, and no stored labels.")
    search = serializers.CharField(default="", allow_blank=True, help_text="Only its matches.")
    labeled = serializers.BooleanField(
        default=False, help_text="A trial on traces with a final label, to compare versions on."
    )


class ProviderSerializer(serializers.Serializer):
    name = serializers.CharField()
    title = serializers.CharField()
    advice = serializers.CharField()
    settings = serializers.DictField()


class ProvidersSerializer(serializers.Serializer):
    providers = ProviderSerializer(many=True)


class EstimateQuerySerializer(serializers.Serializer):
    search = serializers.CharField(default="", allow_blank=True)
    labeled = serializers.BooleanField(default=False)
    trial = serializers.BooleanField(default=False)


class RunEstimateSerializer(serializers.Serializer):
    traces = serializers.IntegerField(help_text="That would be sent.")
    already_answered = serializers.IntegerField(help_text="By this version. They cost nothing.")
    steps = serializers.IntegerField()
    counted = serializers.BooleanField(help_text="If false, these three come from a sample too.")
    sampled_traces = serializers.IntegerField(help_text="That the other figures come from.")
    in_windows = serializers.IntegerField()
    too_long = serializers.IntegerField()
    requests = serializers.IntegerField()
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    tokens = serializers.IntegerField()
    cost = serializers.FloatField(allow_null=True)
    most_tokens = serializers.IntegerField(help_text="If every reply is as long as it may be.")
    most_cost = serializers.FloatField(allow_null=True)
    calibrated = serializers.BooleanField(help_text="By the usage reported in earlier runs.")


class PromptVersionSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    is_current = serializers.BooleanField()
    model = serializers.CharField()
    prompt = serializers.CharField()
    scheme_version = serializers.IntegerField()
    tokens = serializers.IntegerField()
    last_run_at = serializers.DateTimeField()


class PromptVersionsSerializer(serializers.Serializer):
    versions = PromptVersionSerializer(many=True)


class VersionComparisonSerializer(serializers.Serializer):
    before = serializers.IntegerField()
    after = serializers.IntegerField()
    tuning = serializers.DictField()
    held_out = serializers.DictField()
    conclusion = serializers.CharField()
    steps = serializers.DictField(help_text="`fixed`, `broken` and `still_wrong`, of tuning tasks.")
    is_sample = serializers.BooleanField()


class JudgeRunSerializer(serializers.ModelSerializer):
    job = JobSerializer()
    scheme_version = serializers.IntegerField(source="version.number")
    replies = serializers.SerializerMethodField()
    cost = serializers.FloatField(allow_null=True)

    class Meta:
        model = JudgeRun
        fields = (
            *("id", "judge", "job", "trial", "prompt_version", "scheme_version", *ASKING),
            *("labeled", "reuse_only", "token_budget", "tokens", "input_tokens"),
            *("estimated_tokens", "cost", "replies", "created_at"),
        )

    def get_replies(self, run: JudgeRun) -> dict[str, int]:
        return reply_counts(run)


class ReplySerializer(serializers.ModelSerializer):
    trace_id = serializers.CharField(source="trace.external_id")
    status = serializers.CharField()
    detail = serializers.CharField()
    text = serializers.CharField()
    steps = serializers.ListField(child=serializers.DictField())

    class Meta:
        model = Reply
        fields = (
            *("trace", "trace_id", "status", "detail", "text", "steps"),
            *("windows", "shortened", "reused"),
        )


class SuggestionsSerializer(serializers.Serializer):
    source = serializers.CharField(  # type: ignore[assignment]
        allow_null=True, help_text="A model source's name; null turns suggestions off."
    )
    blind_share = Share(required=False)


class TriageSerializer(serializers.Serializer):
    sources = serializers.ListField(child=serializers.CharField(), required=False, max_length=500)
    audit_share = Share(default=TRIAGE_DEFAULTS["audit_share"])
    doubt_confidence = Share(default=TRIAGE_DEFAULTS["doubt_confidence"])
    prioritize = serializers.BooleanField(default=True)


class PanelScoreSerializer(serializers.ModelSerializer):
    trace_id = serializers.CharField(source="trace.external_id")
    labels = serializers.SerializerMethodField()

    class Meta:
        model = PanelScore
        fields: tuple[str, ...] = ("trace", "trace_id", "labels", "confidences", "audit")

    def get_labels(self, score: PanelScore) -> list[str | None]:
        return list(self.context["view"].rules.read(score.revision).labels)


class DoubtSerializer(PanelScoreSerializer):
    steps = serializers.SerializerMethodField()

    class Meta(PanelScoreSerializer.Meta):
        fields = ("trace", "trace_id", "steps")

    @extend_schema_field(serializers.ListField(child=serializers.DictField()))
    def get_steps(self, score: PanelScore) -> Any:
        return [asdict(doubt) for doubt in doubted_steps(score, self.context["view"].rules)]
