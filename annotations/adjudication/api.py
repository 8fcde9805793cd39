from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from annotations.labeling.api import ActivitySerializer, SubmitSerializer
from annotations.traces.serializers import TraceDetailSerializer, TraceSerializer
from annotations.work import decisions
from annotations.work.disputes import disputes_for, overruled
from tenants.rest.fields import Text
from tenants.rest.pagination import NewestFirst
from tenants.roles import LABEL, MANAGE, REVIEW


class DecisionSerializer(SubmitSerializer):
    reason = Text(max_length=5000, default="")
    suggestion_shown = serializers.BooleanField(default=False)


class DecidedSerializer(serializers.Serializer):
    annotations = serializers.DictField()


class LeaseSerializer(serializers.Serializer):
    expires_at = serializers.DateTimeField()


class HearingSerializer(LeaseSerializer):
    trace = TraceDetailSerializer()


class PassOverSerializer(serializers.Serializer):
    after = serializers.IntegerField(
        min_value=0, max_value=2**62, default=0, help_text="Pass over traces up to this `pk`."
    )


class OverruledSerializer(serializers.Serializer):
    trace = serializers.IntegerField(source="trace_id")
    trace_id = serializers.CharField(source="trace.external_id")
    yours = serializers.DictField(source="current.content")
    decision = serializers.DictField(source="trace.final.content")
    reason = serializers.CharField(source="trace.final.reason")
    decided_at = serializers.DateTimeField(source="trace.final.created_at")


class Disputes(ProjectAPI):
    roles = REVIEW
    serializer_class = TraceSerializer

    @extend_schema(responses=TraceSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(disputes_for(self.member, self.project).select_related("body"))


class NextDispute(ProjectAPI):
    roles = REVIEW
    serializer_class = HearingSerializer

    @extend_schema(request=PassOverSerializer, responses={200: HearingSerializer, 204: None})
    def post(self, request: Request) -> Response:
        """Lease a dispute: the same one until it is decided."""
        hearing = decisions.next_dispute(self.rules, self.member, **self.valid(PassOverSerializer))
        return Response(self.get_serializer(hearing).data) if hearing else Response(status=204)


class Lease(ProjectAPI):
    roles = REVIEW

    @extend_schema(request=ActivitySerializer, responses=LeaseSerializer)
    def put(self, request: Request, pk: int) -> Response:
        """Take or renew the lease on a trace."""
        hearing = decisions.hold(self.rules, self.member, pk, **self.valid(ActivitySerializer))
        return Response(LeaseSerializer(hearing).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        decisions.let_go(self.rules, self.member, pk)
        return Response(status=204)


class Adjudication(ProjectAPI):
    roles = REVIEW

    @extend_schema(request=DecisionSerializer, responses=DecidedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Decide a trace. 409 while another reviewer holds it."""
        body = self.valid(DecisionSerializer)
        content = decisions.adjudicate(self.rules, self.member, pk, body.pop("annotations"), **body)
        return Response({"annotations": content})

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Reopen the decision. It stays in the trace's history."""
        decisions.reopen(self.rules, self.member, pk)
        return Response(status=204)


class Reference(ProjectAPI):
    roles = MANAGE

    @extend_schema(request=DecisionSerializer, responses=DecidedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Set a trace's ground truth."""
        body = self.valid(DecisionSerializer)
        answers, reason = body["annotations"], body["reason"]
        content = decisions.set_reference(self.rules, self.member, pk, answers, reason)
        return Response({"annotations": content})


class Overruled(ProjectAPI):
    roles = LABEL
    serializer_class = OverruledSerializer
    pagination_class = NewestFirst

    @extend_schema(responses=OverruledSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The decisions that differ from your own answers."""
        return self.listing(overruled(self.member, self.project))
