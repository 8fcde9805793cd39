from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.assigning import batches, bulk
from annotations.assigning.actions import ACTIONS
from annotations.assigning.previews import preview
from annotations.assigning.selectors import in_progress, passed_on
from annotations.base_view import ProjectAPI
from annotations.models import Assignment, Batch, BatchState, Purpose
from annotations.models.rules import MAX_OVERLAP
from annotations.models.traces import MAX_PRIORITY
from annotations.progress import Progress, progress_by_batch
from annotations.released import batches_for
from annotations.reopening import confirmation_field
from annotations.traces.serializers import CountsSerializer
from jobs.api import JobSerializer, accepted
from jobs.models import Job
from jobs.selectors import get_job
from tenants.errors import Invalid
from tenants.rest.pagination import NewestFirst
from tenants.roles import BROWSE, MANAGE, RESULTS


def _id(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=2**62, **options)


class BulkSerializer(serializers.Serializer):
    action = serializers.ChoiceField(list(ACTIONS))
    traces = serializers.ListField(child=_id(), max_length=bulk.MAX_CHOSEN, required=False)
    filter = serializers.DictField(
        child=serializers.CharField(),  # a blank one would match every trace
        required=False,
        help_text="Instead of `traces`: filters of the trace list. `{}` is every trace.",
    )
    up_to = serializers.IntegerField(
        min_value=0,
        max_value=2**62,
        required=False,
        help_text="With `filter`: the preview's `up_to`, which leaves out newer traces.",
    )
    member = serializers.EmailField(required=False, help_text="For `assign` and `reassign`.")
    holder = serializers.EmailField(
        required=False, help_text="Whose work to take; default anyone's."
    )
    team = _id(required=False, allow_null=True)
    batch = _id(required=False, allow_null=True)
    priority = serializers.IntegerField(
        min_value=-MAX_PRIORITY, max_value=MAX_PRIORITY, required=False
    )
    overlap = serializers.IntegerField(min_value=1, max_value=MAX_OVERLAP, required=False)
    purpose = serializers.ChoiceField(Purpose.choices, required=False)
    with_labels = serializers.BooleanField(default=False, help_text="`remove` labeled traces too.")
    reopen_released = confirmation_field()


class ChangedSerializer(serializers.Serializer):
    changed = serializers.IntegerField()
    left_out = serializers.IntegerField()


class BatchSerializer(serializers.ModelSerializer):
    state = serializers.CharField(read_only=True, help_text=", ".join(BatchState.values))
    traces = serializers.SerializerMethodField()

    _progress: dict[int, Progress] | None = None  # read once for a whole list

    class Meta:
        model = Batch
        fields: tuple[str, ...] = ("id", "name", "due", "state", "finished_at", "traces")
        read_only_fields = ("finished_at",)

    @extend_schema_field(CountsSerializer(allow_null=True))
    def get_traces(self, batch: Batch) -> dict[str, int] | None:
        if self.context["view"].member.role not in RESULTS:
            return None
        if self._progress is None:
            self._progress = progress_by_batch(batch.project, self.context["view"].member)
        return self._progress[batch.pk].summary


class HeldSerializer(serializers.ModelSerializer):
    trace_id = serializers.CharField(source="trace.external_id")
    labeler = serializers.EmailField(source="member.user.email")
    reason = serializers.CharField()

    class Meta:
        model = Assignment
        fields = ("trace", "trace_id", "labeler", "stage", "reason", "expires_at", "finished_at")


class BulkEffectsSerializer(serializers.Serializer):
    traces = serializers.IntegerField(help_text="How many were chosen.")
    changes = serializers.IntegerField(
        allow_null=True, help_text="At most; null for actions that take nothing from anyone."
    )
    people = serializers.DictField(
        child=serializers.IntegerField(), help_text="Who loses work, and on how many traces."
    )
    reopens_released = serializers.IntegerField(
        help_text="Traces of released or accepted batches that would be reopened or set aside."
    )
    up_to = serializers.IntegerField(help_text="The highest `pk` among them, or 0.")


class BulkAPI(ProjectAPI):
    roles = MANAGE

    def body(self) -> dict[str, Any]:
        body = self.valid(BulkSerializer)
        if ("traces" in body) == ("filter" in body):
            raise Invalid({"traces": "Give either traces or filter."})
        if "up_to" in body and "traces" in body:
            raise Invalid({"up_to": "Give this only with filter."})
        return body


class BulkPreview(BulkAPI):
    @extend_schema(
        request=BulkSerializer, responses={200: BulkEffectsSerializer, 202: JobSerializer}
    )
    def post(self, request: Request) -> Response:
        """What `traces/bulk/` would do with the same body. Nothing is changed.

        For many traces, a job has the same result.
        """
        body = self.body()
        found = preview(self.member, self.project, body, body.get("traces"), body.get("filter", {}))
        if isinstance(found, Job):
            return accepted(request, found)
        return Response(BulkEffectsSerializer(found).data)


class Bulk(BulkAPI):
    @extend_schema(request=BulkSerializer, responses={200: ChangedSerializer, 202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Act on `traces` at once, or on all that match `filter` as a job with the same result.

        `traces` that would take more than a moment are also finished by a job.
        """
        body = self.body()
        action = body["action"]
        if "filter" in body:
            job = bulk.apply_to_matching(self.project, self.member, action, body["filter"], body)
            return accepted(request, job)
        done = bulk.apply_to_chosen(self.rules, self.member, action, body["traces"], body)
        if "job" in done:
            return accepted(request, get_job(self.member, done["job"]))
        return Response(done)


class Batches(ProjectAPI):
    roles, write_roles = BROWSE, MANAGE
    serializer_class = BatchSerializer

    @extend_schema(operation_id="batches_list", responses=BatchSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(batches_for(self.member, self.project))

    @extend_schema(responses={201: BatchSerializer})
    def post(self, request: Request) -> Response:
        body = self.valid(BatchSerializer)
        batch = batches.save_batch(self.member, Batch(project=self.project), **body)
        return Response(self.get_serializer(batch).data, status=201)


class BatchDetail(ProjectAPI):
    roles, write_roles = BROWSE, MANAGE
    serializer_class = BatchSerializer

    def get(self, request: Request, pk: int) -> Response:
        batch = get_object_or_404(batches_for(self.member, self.project), pk=pk)
        return Response(self.get_serializer(batch).data)

    def patch(self, request: Request, pk: int) -> Response:
        batch = batches.get_batch(self.project, pk)
        sent = self.valid(BatchSerializer, partial=True)
        name, due = sent.get("name", batch.name), sent.get("due", batch.due)
        return Response(self.get_serializer(batches.save_batch(self.member, batch, name, due)).data)

    def delete(self, request: Request, pk: int) -> Response:
        batches.delete_batch(self.member, batches.get_batch(self.project, pk))
        return Response(status=204)


class Skips(ProjectAPI):
    roles = MANAGE
    serializer_class = HeldSerializer
    pagination_class = NewestFirst

    @extend_schema(responses=HeldSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Skips and flags, with their reasons, on traces that are not settled yet."""
        return self.listing(passed_on(self.project))


class Leases(ProjectAPI):
    roles = MANAGE
    serializer_class = HeldSerializer

    @extend_schema(responses=HeldSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Who holds which trace."""
        return self.listing(in_progress(self.project).select_related("trace", "member__user"))
