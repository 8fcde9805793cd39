"""A lead's routes: settings, traces with known answers, and each person's status."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from annotations.models import Purpose, Qualification, Quality, Trace
from annotations.quality.overview import get_person, people_in, set_aside_in, statuses
from annotations.quality_settings import SETTINGS, change_settings, locked_settings, quality_of
from annotations.reopening import confirmation_field
from annotations.work import labeler_status, purposes
from annotations.work.reviews import request_reviews
from tenants.errors import Invalid
from tenants.roles import MANAGE
from tenants.stale import ExpectedField, refuse_if_changed


class QualitySerializer(serializers.ModelSerializer):
    expected = ExpectedField()

    class Meta:
        model = Quality
        fields = (*SETTINGS, "expected")


class KnownTraceSerializer(serializers.Serializer):
    pk = serializers.IntegerField()
    id = serializers.CharField(source="external_id")
    purpose = serializers.ChoiceField(Purpose.choices)
    explanation = serializers.CharField(source="explanation.text", allow_null=True)
    is_served = serializers.SerializerMethodField(help_text="False if flagged or without answer.")
    flags = serializers.SerializerMethodField()
    answers = serializers.IntegerField(allow_null=True)
    accuracy = serializers.FloatField(allow_null=True)

    def get_is_served(self, trace: Trace) -> bool:
        return vars(trace)["has_answer"] and not trace.flag

    def get_flags(self, trace: Trace) -> list[str]:
        return [assignment.reason for assignment in vars(trace)["flags"]]


class PurposeFilterSerializer(serializers.Serializer):
    purpose = serializers.ChoiceField(Purpose.choices, required=False)


class SetPurposeSerializer(serializers.Serializer):
    traces = serializers.ListField(
        child=serializers.IntegerField(), max_length=1000, help_text="Their `pk`."
    )
    purpose = serializers.ChoiceField(Purpose.choices)
    reopen_released = confirmation_field()


class PurposeSetSerializer(serializers.Serializer):
    changed = serializers.IntegerField()
    no_answer = serializers.IntegerField(help_text="Left: no final label and no reference.")


class ExplanationSerializer(serializers.Serializer):
    explanation = serializers.CharField(allow_blank=True, max_length=purposes.MAX_EXPLANATION)


class StandingSerializer(serializers.Serializer):
    member = serializers.IntegerField(source="member.pk")
    email = serializers.EmailField(source="member.user.email")
    submitted = serializers.IntegerField(source="labeler.submitted")
    cap = serializers.IntegerField(source="labeler.cap", allow_null=True)
    paused = serializers.BooleanField(source="labeler.paused")
    reason = serializers.CharField(source="labeler.paused")
    qualification = serializers.ChoiceField(Qualification.choices, source="labeler.qualification")
    test_score = serializers.FloatField(source="labeler.test_score", allow_null=True)
    gold_traces = serializers.IntegerField()
    gold_accuracy = serializers.FloatField(allow_null=True)
    accepted = serializers.IntegerField()
    corrected = serializers.IntegerField()
    sent_back = serializers.IntegerField()


class StandingChangeSerializer(serializers.Serializer):
    paused = serializers.BooleanField()
    reason = serializers.CharField(max_length=200, allow_blank=True, help_text="Shown to them.")
    cap = serializers.IntegerField(min_value=0, max_value=10**9, allow_null=True)
    qualification = serializers.ChoiceField(
        Qualification.choices, help_text="`granted`, or `untested` to allow a retake."
    )


class ReviewCountSerializer(serializers.Serializer):
    count = serializers.IntegerField(min_value=0, max_value=1000, default=10)


class QualityAPI(ProjectAPI):
    roles = MANAGE


class QualitySettings(QualityAPI):
    serializer_class = QualitySerializer

    def get(self, request: Request) -> Response:
        return Response(QualitySerializer(quality_of(self.project)).data)

    def patch(self, request: Request) -> Response:
        changes = self.valid(QualitySerializer, partial=True)
        refuse_if_changed(locked_settings(self.project), changes.pop("expected", {}))
        return Response(
            QualitySerializer(change_settings(self.member, self.project, **changes)).data
        )


class KnownTraces(QualityAPI):
    serializer_class = KnownTraceSerializer

    @extend_schema(parameters=[PurposeFilterSerializer], responses=KnownTraceSerializer(many=True))
    def get(self, request: Request) -> Response:
        wanted = PurposeFilterSerializer(data=request.query_params)
        wanted.is_valid(raise_exception=True)
        return self.listing(set_aside_in(self.project, **wanted.validated_data))

    @extend_schema(request=SetPurposeSerializer, responses=PurposeSetSerializer)
    def post(self, request: Request) -> Response:
        """Make traces gold, practice or test traces, or work again."""
        body = self.valid(SetPurposeSerializer)
        done = purposes.set_purpose(self.member, self.rules, body.pop("traces"), **body)
        return Response(PurposeSetSerializer(done).data)


class Explain(QualityAPI):
    serializer_class = ExplanationSerializer

    def put(self, request: Request, pk: int) -> Response:
        """Say in Markdown why the known answer is right. Labelers read it after practice."""
        trace = get_object_or_404(Trace, project=self.project, pk=pk)
        body = self.valid(ExplanationSerializer)
        purposes.explain(self.member, self.rules, trace, body["explanation"])
        return Response(body)


class LabelerStatuses(QualityAPI):
    serializer_class = StandingSerializer

    @extend_schema(responses=StandingSerializer(many=True))
    def get(self, request: Request) -> Response:
        people = list(self.paginate_queryset(people_in(self.project)) or ())
        rows = StandingSerializer(statuses(self.project, people), many=True)
        return self.get_paginated_response(rows.data)


class ChangeLabelerStatus(QualityAPI):
    @extend_schema(request=StandingChangeSerializer, responses=StandingSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        person = get_person(self.project, pk)
        body = self.valid(StandingChangeSerializer, partial=True)
        who = (self.member, self.rules, person)
        if "cap" in body:
            labeler_status.set_cap(*who, body["cap"])
        if wanted := body.get("qualification"):
            acts = {"granted": labeler_status.grant, "untested": labeler_status.allow_retake}
            if wanted not in acts:
                raise Invalid({"qualification": "Choose one of: granted, untested."})
            acts[wanted](*who)
        if body.get("paused"):
            labeler_status.pause(*who, body.get("reason", ""))
        elif "paused" in body:
            labeler_status.resume(*who)
        return Response(StandingSerializer(statuses(self.project, [person])[0]).data)


class RequestReviews(QualityAPI):
    serializer_class = ReviewCountSerializer

    def post(self, request: Request, pk: int) -> Response:
        """Put this person's latest unreviewed votes up for review."""
        person, body = get_person(self.project, pk), self.valid(ReviewCountSerializer)
        return Response({"count": request_reviews(self.member, self.rules, person, body["count"])})
