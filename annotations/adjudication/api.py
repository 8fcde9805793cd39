from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.audiences import reason_for_labeler
from annotations.base_view import AnswerField, ProjectAPI
from annotations.guidelines.holding_back import hold_back_script
from annotations.labeling.api import ActivitySerializer
from annotations.models import ReviewerLease
from annotations.traces.serializers import (
    DecisionInForceSerializer,
    TraceDetailSerializer,
    TraceSerializer,
)
from annotations.work import decisions
from annotations.work.disputes import disputes_for, get_trace_to_decide, overruled
from annotations.work.editions import edition_of
from tenants.rest.fields import Text
from tenants.rest.pagination import NewestFirst
from tenants.roles import LABEL, MANAGE, REVIEW


class EditionSerializer(serializers.Serializer):
    based_on = serializers.CharField(
        max_length=64,
        required=False,
        help_text="The `edition` that you read: 409 if votes, decision or flag have changed since.",
    )


class DecisionSerializer(ActivitySerializer, EditionSerializer):
    annotations = serializers.DictField(help_text="An answer for each scheme, by its name.")
    reason = Text(
        max_length=5000,
        default="",
        help_text="For staff and this trace's labelers; not for clients.",
    )
    suggestion_shown = serializers.BooleanField(default=False)


class DecisionStateSerializer(serializers.Serializer):
    edition = serializers.CharField()
    decision = DecisionInForceSerializer(allow_null=True)


class DecidedSerializer(serializers.Serializer):
    annotations = serializers.DictField()


class LeaseSerializer(serializers.Serializer):
    expires_at = serializers.DateTimeField()
    edition = serializers.SerializerMethodField()

    def get_edition(self, lease: ReviewerLease) -> str:
        return edition_of(self.context["view"].rules, lease.trace)


class LeasedDisputeSerializer(LeaseSerializer):
    trace = TraceDetailSerializer()


class PassOverSerializer(ActivitySerializer):
    after = serializers.IntegerField(
        min_value=0, max_value=2**62, default=0, help_text="Pass over traces up to this `pk`."
    )


class OverruledSerializer(serializers.Serializer):
    trace = serializers.IntegerField(source="trace_id")
    trace_id = serializers.CharField(source="trace.external_id")
    yours = AnswerField(source="current")
    decision = AnswerField(source="trace.final")
    reason = serializers.SerializerMethodField()
    decided_at = serializers.DateTimeField(source="trace.final.created_at")

    def get_reason(self, vote: Any) -> str:
        return reason_for_labeler(self.context["view"].member, vote.trace.final)


class Disputes(ProjectAPI):
    roles = REVIEW
    serializer_class = TraceSerializer

    @extend_schema(responses=TraceSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(disputes_for(self.member, self.project).select_related("body"))


class NextDispute(ProjectAPI):
    roles = REVIEW
    serializer_class = LeasedDisputeSerializer

    @extend_schema(request=PassOverSerializer, responses={200: LeasedDisputeSerializer, 204: None})
    def post(self, request: Request) -> Response:
        """Lease a dispute: the same one until it is decided."""
        hold_back_script(self.member, self.project)
        lease = decisions.next_dispute(self.rules, self.member, **self.valid(PassOverSerializer))
        return Response(self.get_serializer(lease).data) if lease else Response(status=204)


class DecisionLease(ProjectAPI):
    roles = REVIEW

    @extend_schema(request=ActivitySerializer, responses=LeaseSerializer)
    def put(self, request: Request, pk: int) -> Response:
        """Take or renew the lease on a trace."""
        lease = decisions.hold(self.rules, self.member, pk, **self.valid(ActivitySerializer))
        return Response(LeaseSerializer(lease, context={"view": self}).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Give the lease up. The body may report `active_seconds`."""
        decisions.let_go(self.rules, self.member, pk, **self.valid(ActivitySerializer))
        return Response(status=204)


class Adjudication(ProjectAPI):
    roles = REVIEW

    @extend_schema(responses=DecisionStateSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The decision in force, and the `edition` to base a new one on."""
        trace = get_trace_to_decide(self.member, self.project, pk)
        state = decisions.current_state(self.rules, self.member, trace)
        return Response(DecisionStateSerializer(state).data)

    @extend_schema(request=DecisionSerializer, responses=DecidedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Decide a trace. 409 while another reviewer holds it."""
        body = self.valid(DecisionSerializer)
        content = decisions.adjudicate(self.rules, self.member, pk, body.pop("annotations"), **body)
        return Response({"annotations": content})

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Reopen the decision. It stays in the trace's history. The body may hold `based_on`."""
        decisions.reopen(self.rules, self.member, pk, **self.valid(EditionSerializer))
        return Response(status=204)


class Reference(ProjectAPI):
    roles = MANAGE

    @extend_schema(request=DecisionSerializer, responses=DecidedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Set a trace's ground truth."""
        body = self.valid(DecisionSerializer)
        del body["suggestion_shown"]
        content = decisions.set_reference(
            self.rules, self.member, pk, body.pop("annotations"), **body
        )
        return Response({"annotations": content})


class Overruled(ProjectAPI):
    roles = LABEL
    serializer_class = OverruledSerializer
    pagination_class = NewestFirst

    @extend_schema(responses=OverruledSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The decisions that differ from your own answers."""
        return self.listing(overruled(self.member, self.project))
