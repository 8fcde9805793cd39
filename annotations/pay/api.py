from decimal import Decimal
from typing import Any

from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from annotations.models import PayPeriod
from annotations.pay import periods
from annotations.pay.forecast import forecasts_of
from annotations.pay.rates import CURRENCY, payable_in, rates_of, remove_rate, set_rate
from annotations.pay.timesheet import PERIODS, Timesheet, timesheet
from tenants.errors import Invalid
from tenants.models import Membership, Project
from tenants.rest.views import OrgAPI
from tenants.roles import LABEL, MANAGE, OWN


def _money(**options: Any) -> serializers.DecimalField:
    return serializers.DecimalField(max_digits=None, decimal_places=2, **options)


def _piece_rate(**options: Any) -> serializers.DecimalField:
    return serializers.DecimalField(max_digits=12, decimal_places=4, min_value=0, **options)


def _person(project: Project, body: dict[str, Any]) -> Membership | None:
    """Takes the address out of a checked body."""
    if not (email := body.pop("member", {}).get("user", {}).get("email")):
        return None
    if person := payable_in(project).filter(user__email=email.lower()).first():
        return person
    raise Invalid({"person": _("Nobody in this project has this address.")})


class TimesheetQuerySerializer(serializers.Serializer):
    period = serializers.ChoiceField(list(PERIODS), required=False)
    project = serializers.SlugField(required=False)
    person = serializers.EmailField(required=False)

    def get_fields(self) -> dict[str, serializers.Field]:
        days = {"from": "first", "to": "last"}  # "from" cannot be an attribute
        return super().get_fields() | {
            name: serializers.DateField(source=source, required=False, help_text="Included.")
            for name, source in days.items()
        }


class TimesheetLineSerializer(serializers.Serializer):
    starts = serializers.DateField(help_text="`period`, or the later day on which the rate began.")
    practice_traces = serializers.IntegerField(
        help_text="And test traces. They are not in `traces`."
    )
    period = serializers.DateField(help_text="Its first day.")
    person = serializers.EmailField()
    name = serializers.CharField()
    project = serializers.SlugField()
    active_seconds = serializers.IntegerField()
    hours = serializers.FloatField()
    traces = serializers.IntegerField()
    steps = serializers.IntegerField()
    hourly = _money(allow_null=True)
    currency = serializers.CharField()
    amount = _money(allow_null=True)
    per_trace = _piece_rate()
    per_step = _piece_rate()
    closed = serializers.BooleanField(help_text="It is in a closed pay period, and cannot change.")
    correction = serializers.CharField(help_text="If set, why the line has an amount and no work.")


class TimesheetSerializer(serializers.Serializer):
    first = serializers.DateField()
    last = serializers.DateField()
    time_zone = serializers.CharField()
    hours = serializers.FloatField()
    amounts = serializers.DictField(child=_money(), help_text="By currency.")
    lines = TimesheetLineSerializer(many=True)


class RateSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    person = serializers.EmailField(
        source="member.user.email",
        required=False,
        allow_null=True,
        help_text="Null: everyone else.",
    )
    since = serializers.DateField(default=timezone.localdate)
    hourly = serializers.DecimalField(max_digits=12, decimal_places=2, min_value=0, required=False)
    per_trace = _piece_rate(required=False)
    per_step = _piece_rate(required=False)
    currency = serializers.RegexField(CURRENCY)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.keys().isdisjoint(("hourly", "per_trace", "per_step")):
            raise serializers.ValidationError({"hourly": "Give hourly, per_trace or per_step."})
        return {"hourly": Decimal(0)} | attrs


class TimesheetAPI(OrgAPI):
    roles = LABEL

    def sheet(self) -> Timesheet:
        query = TimesheetQuerySerializer(data=self.request.query_params)
        query.is_valid(raise_exception=True)
        if unknown := self.request.query_params.keys() - query.fields.keys():
            raise Invalid(dict.fromkeys(sorted(unknown), _("There is no such filter.")))
        return timesheet(self.member, **query.validated_data)


class TimesheetJSON(TimesheetAPI):
    @extend_schema(parameters=[TimesheetQuerySerializer], responses=TimesheetSerializer)
    def get(self, request: Request) -> Response:
        """Your own time and, for a lead, everyone's in their projects."""
        return Response(TimesheetSerializer(self.sheet()).data)


class TimesheetCSV(TimesheetAPI):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # "Accept: text/csv"

    @extend_schema(parameters=[TimesheetQuerySerializer], responses={(200, "text/csv"): str})
    def get(self, request: Request) -> HttpResponse:
        return self.sheet().download()


class Rates(ProjectAPI):
    roles = MANAGE
    serializer_class = RateSerializer

    @extend_schema(responses=RateSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(rates_of(self.project))

    @extend_schema(responses={201: RateSerializer})
    def post(self, request: Request) -> Response:
        """A rate for the same person and day is replaced."""
        body = self.valid(RateSerializer)
        person = _person(self.project, body)
        rate = set_rate(self.member, self.project, member=person, **body)
        return Response(RateSerializer(rate).data, status=201)


class RateDetail(ProjectAPI):
    roles = MANAGE
    serializer_class = RateSerializer

    def delete(self, request: Request, pk: int) -> Response:
        remove_rate(self.member, self.project, pk)
        return Response(status=204)


class PayPeriodSerializer(serializers.ModelSerializer):
    class Meta:
        model = PayPeriod
        fields = ("id", "first", "last", "closed_at")
        read_only_fields = ("first",)


class PayPeriods(OrgAPI):
    roles, write_roles = LABEL, OWN
    serializer_class = PayPeriodSerializer

    @extend_schema(responses=PayPeriodSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The closed periods. The timesheet from `first` to `last` has a period's lines."""
        return self.listing(PayPeriod.objects.all())

    @extend_schema(responses={201: PayPeriodSerializer})
    def post(self, request: Request) -> Response:
        """Close all days up to `last`, in every project. This cannot be undone."""
        period = periods.close_period(self.member, **self.valid(PayPeriodSerializer))
        return Response(PayPeriodSerializer(period).data, status=201)


class PayCorrectionSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    person = serializers.EmailField(source="member.user.email")
    day = serializers.DateField(read_only=True)
    amount = serializers.DecimalField(max_digits=12, decimal_places=2, help_text="May be negative.")
    currency = serializers.RegexField(CURRENCY)
    reason = serializers.CharField(source="explanation", max_length=200, help_text="They read it.")


class Corrections(ProjectAPI):
    roles = MANAGE
    when_archived = True
    serializer_class = PayCorrectionSerializer

    @extend_schema(responses=PayCorrectionSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(periods.corrections_of(self.project))

    @extend_schema(responses={201: PayCorrectionSerializer})
    def post(self, request: Request) -> Response:
        """Add a line to today's timesheet. The same one again on that day adds nothing."""
        body = self.valid(PayCorrectionSerializer)
        person, reason = _person(self.project, body), body.pop("explanation")
        assert person
        made = periods.add_correction(self.member, self.project, person, reason=reason, **body)
        return Response(PayCorrectionSerializer(made).data, status=201)


class CorrectionDetail(ProjectAPI):
    roles = MANAGE
    when_archived = True
    serializer_class = PayCorrectionSerializer

    def delete(self, request: Request, pk: int) -> Response:
        periods.remove_correction(self.member, self.project, pk)
        return Response(status=204)


class ForecastSerializer(serializers.Serializer):
    batch = serializers.IntegerField(source="batch.pk")
    name = serializers.CharField(source="batch.name")
    due = serializers.DateField(source="batch.due", allow_null=True)
    votes_left = serializers.IntegerField()
    per_day = serializers.FloatField(allow_null=True)
    finish = serializers.DateField(allow_null=True)
    days_late = serializers.IntegerField(allow_null=True, help_text="Negative if it is early.")
    hours = serializers.FloatField()
    review_hours = serializers.FloatField(help_text="Those of `hours` for reviews and decisions.")
    cost = serializers.DictField(child=_money(), help_text="Of those hours and answers.")
    cost_to_come = serializers.DictField(child=_money(), allow_null=True)
    lacks_rate = serializers.BooleanField(help_text="Some of its work has no rate.")
    at_most = serializers.BooleanField(help_text="An accuracy target may stop the queue sooner.")


class ForecastsSerializer(serializers.Serializer):
    batches = ForecastSerializer(many=True)
    counted_at = serializers.DateTimeField(
        allow_null=True, help_text="In a large project: when a job last added up the work."
    )
    counting = serializers.BooleanField(help_text="A job is adding it up now. Ask again shortly.")


class Forecasts(ProjectAPI):
    roles = MANAGE
    serializer_class = ForecastsSerializer

    def get(self, request: Request) -> Response:
        """Each batch's expected finish, its cost so far, and its cost to come."""
        return Response(ForecastsSerializer(forecasts_of(self.project)).data)
