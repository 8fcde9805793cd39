from typing import Any

from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from annotations.pay.rates import CURRENCY, rates_of, remove_rate, set_rate
from annotations.pay.timesheet import PERIODS, Timesheet, timesheet
from annotations.quality.overview import people_in
from tenants.errors import Invalid
from tenants.rest.views import OrgAPI
from tenants.roles import LABEL, MANAGE


def _money(**options: Any) -> serializers.DecimalField:
    return serializers.DecimalField(max_digits=None, decimal_places=2, **options)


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
    hourly = serializers.DecimalField(max_digits=12, decimal_places=2, min_value=0)
    currency = serializers.RegexField(CURRENCY)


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
        body, person = self.valid(RateSerializer), None
        if email := body.pop("member", {}).get("user", {}).get("email"):
            person = people_in(self.project).filter(user__email=email.lower()).first()
            if person is None:
                raise Invalid({"person": _("Nobody in this project has this address.")})
        rate = set_rate(self.member, self.project, member=person, **body)
        return Response(RateSerializer(rate).data, status=201)


class RateDetail(ProjectAPI):
    roles = MANAGE
    serializer_class = RateSerializer

    def delete(self, request: Request, pk: int) -> Response:
        remove_rate(self.member, self.project, pk)
        return Response(status=204)
