from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from live import selectors, services
from live.connecting import variables
from live.models import Arrival, ArrivalRule
from tenants.roles import MANAGE


class ArrivalSerializer(serializers.ModelSerializer):
    state = serializers.ChoiceField(selectors.STATES)
    trace_id = serializers.SerializerMethodField(help_text="The trace's own id, once it is known.")
    trace = serializers.IntegerField(source="trace_id", allow_null=True, help_text="Its `pk`.")
    spans = serializers.SerializerMethodField(help_text="How many have been read.")
    notes = serializers.SerializerMethodField(help_text="The reason for its state, or warnings.")

    class Meta:
        model = Arrival
        fields = (
            *("id", "state", "trace_id", "trace", "spans", "late_spans"),
            *("notes", "rule", "last_at"),
        )

    def get_trace_id(self, arrival: Arrival) -> str:
        return arrival.external_id or ("" if arrival.is_record else arrival.key)

    def get_spans(self, arrival: Arrival) -> int:
        return 0 if arrival.is_record else len(arrival.span_ids)

    def get_notes(self, arrival: Arrival) -> list[str]:
        return list(arrival.notes or ())


class ArrivalQuerySerializer(serializers.Serializer):
    state = serializers.ChoiceField(selectors.STATES, required=False)


class Arrivals(ProjectAPI):
    roles = MANAGE
    serializer_class = ArrivalSerializer

    @extend_schema(parameters=[ArrivalQuerySerializer], responses=ArrivalSerializer(many=True))
    def get(self, request: Request) -> Response:
        """What was sent live in the last seven days, and what became of it."""
        given = {"state": state} if (state := request.query_params.get("state")) else {}
        query = self.valid(ArrivalQuerySerializer, data=given)
        return self.listing(selectors.arrivals_of(self.project, **query))


class NewSendTokenSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100, required=False)


class SendTokenSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    token = serializers.CharField(allow_null=True, help_text="Shown once; null in a replay.")
    environment = serializers.DictField(child=serializers.CharField(), allow_null=True)


class SendTokens(ProjectAPI):
    roles = MANAGE
    shown_once = ("token", "environment")

    @extend_schema(request=NewSendTokenSerializer, responses={201: SendTokenSerializer})
    def post(self, request: Request) -> Response:
        """A token that can only send traces to this project. `tokens/` lists and revokes it."""
        body = self.valid(NewSendTokenSerializer)
        token, secret = services.issue_send_token(self.member, self.project, **body)
        environment = variables(request, self.project, secret)
        return Response({"id": token.pk, "token": secret, "environment": environment}, 201)


class ArrivalRuleSerializer(serializers.ModelSerializer):
    position = serializers.IntegerField(min_value=1, max_value=services.MAX_RULES, required=False)
    batch = serializers.IntegerField(source="batch_id", allow_null=True, required=False)

    class Meta:
        model = ArrivalRule
        fields = (
            *("id", "position", "search", "keep_share", "judges", "daily_tokens"),
            *("batch", "priority", "problem"),
        )
        read_only_fields = ("problem",)


class RuleAPI(ProjectAPI):
    roles = MANAGE
    serializer_class = ArrivalRuleSerializer

    def rule(self, pk: int) -> ArrivalRule:
        return get_object_or_404(selectors.arrival_rules(self.project), pk=pk)

    def saved(self, rule: ArrivalRule | None) -> Any:
        changes = self.valid(ArrivalRuleSerializer, partial=rule is not None)
        return self.get_serializer(
            services.save_rule(self.member, self.project, rule, changes)
        ).data


class ArrivalRules(RuleAPI):
    @extend_schema(responses=ArrivalRuleSerializer(many=True))
    def get(self, request: Request) -> Response:
        """A trace that is sent live follows the first rule, by `position`, that it matches."""
        return self.listing(selectors.arrival_rules(self.project))

    @extend_schema(responses={201: ArrivalRuleSerializer})
    def post(self, request: Request) -> Response:
        return Response(self.saved(None), 201)


class ArrivalRuleDetail(RuleAPI):
    def get(self, request: Request, pk: int) -> Response:
        return Response(self.get_serializer(self.rule(pk)).data)

    def patch(self, request: Request, pk: int) -> Response:
        return Response(self.saved(self.rule(pk)))

    def delete(self, request: Request, pk: int) -> Response:
        services.delete_rule(self.member, self.project, self.rule(pk))
        return Response(status=204)
