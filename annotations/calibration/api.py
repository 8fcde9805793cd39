from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from annotations.calibration.results import get_round, results_of
from annotations.models import Round
from annotations.reopening import confirmation_field
from annotations.work import rounds
from tenants.errors import Invalid
from tenants.models import Membership
from tenants.rest.pagination import NewestFirst
from tenants.roles import MANAGE


def _trace_list(text: str) -> serializers.ListField:
    pk = serializers.IntegerField(min_value=1, max_value=2**62)
    return serializers.ListField(
        child=pk, max_length=rounds.MOST_TRACES, required=False, help_text=text
    )


class NewRoundSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    traces = _trace_list("Their `pk`.")
    count = serializers.IntegerField(
        min_value=1,
        max_value=rounds.MOST_TRACES,
        required=False,
        help_text="Instead of `traces`: how many to draw from the front of the queue.",
    )
    members = serializers.ListField(
        child=serializers.EmailField(),
        max_length=rounds.MOST_PEOPLE,
        required=False,
        help_text="By default, every labeler and reviewer who may work.",
    )
    reopen_released = confirmation_field()


class CloseRoundSerializer(serializers.Serializer):
    gold = _trace_list("The `pk` of the traces to make gold.")
    practice = _trace_list("The `pk` of the traces to make practice.")
    reopen_released = confirmation_field()


class RoundSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    created_at = serializers.DateTimeField()
    closed_at = serializers.DateTimeField(allow_null=True)


class SideSerializer(serializers.Serializer):
    said = serializers.CharField()
    people = serializers.ListField(child=serializers.CharField())


class StepDifferenceSerializer(serializers.Serializer):
    step = serializers.IntegerField(allow_null=True, help_text="Null for the whole trace.")
    sides = SideSerializer(many=True)
    final = serializers.CharField(allow_null=True)


class RoundTraceSerializer(serializers.Serializer):
    pk = serializers.IntegerField(source="trace.pk")
    id = serializers.CharField(source="trace.external_id")
    status = serializers.CharField(source="trace.status")
    purpose = serializers.CharField(source="trace.purpose")
    votes = serializers.IntegerField()
    waiting = serializers.IntegerField()
    differences = StepDifferenceSerializer(many=True)


class RoundPersonSerializer(serializers.Serializer):
    email = serializers.EmailField(source="member.user.email")
    answered = serializers.IntegerField()
    waiting = serializers.IntegerField()
    agreement = serializers.FloatField(allow_null=True, help_text="With the final labels.")


class RoundResultsSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="round.pk")
    name = serializers.CharField(source="round.name")
    created_at = serializers.DateTimeField(source="round.created_at")
    closed_at = serializers.DateTimeField(source="round.closed_at", allow_null=True)
    people = RoundPersonSerializer(many=True)
    traces = RoundTraceSerializer(many=True)


class RoundAPI(ProjectAPI):
    roles = MANAGE

    def results(self, round: Round, status: int = 200) -> Response:
        return Response(RoundResultsSerializer(results_of(self.rules, round)).data, status)


class Rounds(RoundAPI):
    serializer_class = RoundSerializer
    pagination_class = NewestFirst

    @extend_schema(operation_id="calibrations_list", responses=RoundSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(Round.objects.filter(project=self.project))

    @extend_schema(request=NewRoundSerializer, responses={201: RoundResultsSerializer})
    def post(self, request: Request) -> Response:
        body = self.valid(NewRoundSerializer)
        if ("traces" in body) == ("count" in body):
            raise Invalid({"traces": "Give either traces or count."})
        pks = body["traces"] if "traces" in body else rounds.draw(self.project, body["count"])
        people = (
            self._people(body["members"]) if "members" in body else rounds.everyone(self.project)
        )
        confirmed = body.get("reopen_released", False)
        made = rounds.start(
            self.rules, self.member, body["name"], pks, people, reopen_released=confirmed
        )
        return self.results(made, 201)

    def _people(self, emails: list[str]) -> list[Membership]:
        wanted = {email.lower() for email in emails}
        found = list(rounds.may_take_part(self.project).filter(user__email__in=wanted))
        if missing := ", ".join(sorted(wanted - {person.user.email for person in found})):
            raise Invalid({"members": f"These people cannot label in this project now: {missing}."})
        return found


class RoundDetail(RoundAPI):
    @extend_schema(responses=RoundResultsSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Who has answered, and the steps at which the votes differ."""
        return self.results(get_round(self.project, pk))


class CloseRound(RoundAPI):
    @extend_schema(request=CloseRoundSerializer, responses=RoundResultsSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Stop waiting for answers. 409 if a trace to be set aside has no final label."""
        round, body = get_round(self.project, pk), self.valid(CloseRoundSerializer)
        chosen = (body.get("gold", []), body.get("practice", []))
        confirmed = body.get("reopen_released", False)
        closed = rounds.close(self.rules, self.member, round, *chosen, reopen_released=confirmed)
        return self.results(closed)
