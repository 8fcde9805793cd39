from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from annotations.models import Drawn, Sample
from annotations.samples import drawing, services
from annotations.samples.selectors import get_sample, samples_of
from jobs.api import JobSerializer, accepted
from jobs.models import Job
from tenants.rest.pagination import NewestFirst
from tenants.roles import MANAGE


class SampleSizeSerializer(serializers.Serializer):
    tasks = serializers.IntegerField(min_value=1, max_value=services.MAX_UNITS)


class NewSampleSerializer(SampleSizeSerializer):
    search = serializers.CharField(
        default="", allow_blank=True, help_text="Draw only from the traces that match."
    )


class SampleSerializer(serializers.ModelSerializer):
    traces = serializers.IntegerField(read_only=True, help_text="How many were drawn.")
    labeled = serializers.IntegerField(read_only=True, help_text="Those with a final label.")

    class Meta:
        model = Sample
        fields = read_only_fields = (
            *("id", "purpose", "unit", "size", "population_size", "traces", "labeled"),
            *("search", "seed", "created_at"),
        )


class DrawnSerializer(serializers.ModelSerializer):
    pk = serializers.IntegerField(source="trace_id")
    id = serializers.CharField(source="trace.external_id")
    task_id = serializers.CharField(source="trace.task_id")
    status = serializers.CharField(source="trace.status")

    class Meta:
        model = Drawn
        fields = ("pk", "id", "task_id", "status", "position", "chance")


class SampleAPI(ProjectAPI):
    roles = MANAGE
    serializer_class: type[serializers.Serializer] = SampleSerializer

    def shown(self, pk: int, status: int = 200) -> Response:
        return Response(SampleSerializer(get_sample(self.project, pk)).data, status=status)


class Samples(SampleAPI):
    pagination_class = NewestFirst

    @extend_schema(operation_id="samples_list", responses=SampleSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(samples_of(self.project))

    @extend_schema(request=NewSampleSerializer, responses={201: SampleSerializer})
    def post(self, request: Request) -> Response:
        """Draw random tasks for a `compare` report. The queue serves their traces first."""
        body = self.valid(NewSampleSerializer)
        return self.shown(services.draw_to_compare(self.member, self.project, **body).pk, 201)


class SampleDetail(SampleAPI):
    def get(self, request: Request, pk: int) -> Response:
        return self.shown(pk)

    @extend_schema(
        request=SampleSizeSerializer, responses={200: SampleSerializer, 202: JobSerializer}
    )
    def put(self, request: Request, pk: int) -> Response:
        """Draw on until the sample has this many `tasks`. In a large project, a job does it."""
        sample = get_sample(self.project, pk)
        drawn = drawing.draw_more(self.member, sample, **self.valid(SampleSizeSerializer))
        return accepted(request, drawn) if isinstance(drawn, Job) else self.shown(pk)

    def delete(self, request: Request, pk: int) -> Response:
        services.delete_sample(self.member, get_sample(self.project, pk))
        return Response(status=204)


class SampleTraces(SampleAPI):
    serializer_class = DrawnSerializer

    @extend_schema(responses=DrawnSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """In the order in which they were drawn."""
        drawn = get_sample(self.project, pk).drawn.filter(trace__isnull=False)
        return self.listing(drawn.select_related("trace"))
