from typing import Any

import msgspec
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotations.base_view import AnswerField
from annotations.models import Annotation, Kind, Status, Trace
from annotations.models.traces import TASK_PREVIEW
from annotations.scores import scores_on
from annotations.visibility import annotations_of, is_blind, source_name
from tenants.roles import MANAGE, Role
from traceformats.steptext import field_text
from traceformats.trace import Step

_TEXT_FIELDS = ("thought", "action", "observation")


class StepSerializer(serializers.Serializer):
    """`thought` and `action` are the texts that an edit starts from."""

    index = serializers.IntegerField()
    thought = serializers.CharField()
    action = serializers.CharField()
    observation = serializers.CharField()
    context = serializers.ListField(child=serializers.DictField(), required=False)  # type: ignore[assignment]
    message = serializers.CharField(required=False)
    calls = serializers.ListField(child=serializers.DictField(), required=False)
    web = serializers.DictField(required=False)
    speaker = serializers.CharField(required=False, help_text="In a trace of several agents.")


def _step(index: int, step: Step) -> dict[str, Any]:
    parts = msgspec.to_builtins(step)
    parts.pop("reasoning", None)
    texts = {name: field_text(step, name) for name in _TEXT_FIELDS}
    return {"index": index, **texts, **parts}


class AnnotationSerializer(serializers.Serializer):
    source = serializers.SerializerMethodField()  # type: ignore[assignment]
    kind = serializers.ChoiceField(Kind.choices)
    final = serializers.BooleanField()
    counts = serializers.BooleanField(help_text="False for late work and reopened decisions.")
    scheme_version = serializers.IntegerField(source="current.version.number")
    annotations = serializers.DictField(
        source="current.content", help_text="As it was given, under `scheme_version`."
    )
    current_annotations = AnswerField(source="current")
    reason = serializers.CharField(source="current.reason")
    updated_at = serializers.DateTimeField(source="current.created_at")

    def get_source(self, annotation: Annotation) -> str:
        view = self.context["view"]
        return source_name(view.member, view.rules, annotation.source)


class DecisionInForceSerializer(serializers.Serializer):
    revision = serializers.IntegerField()
    by = serializers.CharField()
    annotations = serializers.DictField()
    reason = serializers.CharField()
    decided_at = serializers.DateTimeField()


class TraceBaseSerializer(serializers.Serializer):
    pk = serializers.IntegerField()
    id = serializers.CharField(source="external_id")
    task = serializers.SerializerMethodField()
    task_id = serializers.CharField()
    agent_model = serializers.CharField()
    total_steps = serializers.IntegerField()

    def get_task(self, trace: Trace) -> str:
        return trace.task if len(trace.task) < TASK_PREVIEW else trace.content.task


class TraceSerializer(TraceBaseSerializer):
    """What could tell a labeler about gold or about peers' labels is null for them."""

    reward = serializers.FloatField(allow_null=True)
    status = serializers.ChoiceField(Status.choices, allow_null=True)
    priority = serializers.IntegerField(allow_null=True)
    overlap = serializers.IntegerField(allow_null=True)
    votes = serializers.IntegerField(allow_null=True)
    batch = serializers.IntegerField(source="batch_id", allow_null=True)
    purpose = serializers.CharField(required=False)
    flag = serializers.CharField(source="flag_text", required=False)

    def hides(self, trace: Trace) -> bool:
        return bool(self.context["view"].member.role == Role.LABELER)

    def to_representation(self, instance: Trace) -> dict[str, Any]:
        data = super().to_representation(instance)
        if self.hides(instance):
            data |= dict.fromkeys(("status", "priority", "overlap", "votes", "batch"))
            if not self.context["view"].rules.show_ground_truth:
                data["reward"] = None
        if self.context["view"].member.role not in MANAGE:
            del data["purpose"], data["flag"]
        return data


class WorkTraceSerializer(TraceBaseSerializer):
    """A trace as its labeler gets it."""

    steps = serializers.SerializerMethodField()
    final_answer = serializers.CharField(source="content.final_answer", allow_null=True)
    patch = serializers.CharField(source="content.patch", allow_null=True)
    tools = serializers.ListField(source="content.tools", child=serializers.DictField())
    closing = serializers.SerializerMethodField()
    ground_truth = serializers.SerializerMethodField()

    def hides(self, trace: Trace) -> bool:
        return True

    @extend_schema_field(StepSerializer(many=True))
    def get_steps(self, trace: Trace) -> list[dict[str, Any]]:
        return [_step(index, step) for index, step in enumerate(trace.content.steps)]

    def get_closing(self, trace: Trace) -> list[dict[str, Any]]:
        return list(msgspec.to_builtins(trace.content.closing))

    @extend_schema_field(serializers.JSONField(allow_null=True))
    def get_ground_truth(self, trace: Trace) -> Any:
        shown = self.context["view"].rules.show_ground_truth or not self.hides(trace)
        return trace.content.ground_truth if shown else None


class TraceDetailSerializer(TraceSerializer, WorkTraceSerializer):
    metadata = serializers.SerializerMethodField()
    annotations = serializers.SerializerMethodField()
    step_scores = serializers.SerializerMethodField(help_text="By reward model, for staff.")

    def hides(self, trace: Trace) -> bool:
        return is_blind(self.context["view"].member, trace)

    def get_step_scores(self, trace: Trace) -> dict[str, list[float | None]]:
        return scores_on(self.context["view"].member, trace)

    def get_metadata(self, trace: Trace) -> dict[str, Any]:
        return {} if self.hides(trace) else trace.content.metadata

    @extend_schema_field(AnnotationSerializer(many=True))
    def get_annotations(self, trace: Trace) -> list[Any]:
        found: list[Any] = annotations_of(self.context["view"].member, trace)
        blind = self.hides(trace)
        for annotation in found:
            annotation.final = annotation.current_id == trace.final_id and not blind
            # An answer to gold does not count, and saying so would give it away.
            annotation.counts = annotation.counts or blind
        return list(AnnotationSerializer(found, many=True, context=self.context).data)


class CountsSerializer(serializers.Serializer):
    total = serializers.IntegerField()
    open = serializers.IntegerField()
    disputed = serializers.IntegerField()
    flagged = serializers.IntegerField()
    final = serializers.IntegerField()
