from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.assigning.api import BatchSerializer
from annotations.base_view import ProjectAPI
from annotations.models import Batch
from delivery import auditing, selectors, services
from delivery.models import Finding, Recall, Release
from exports.api import origin_of
from exports.formats import FORMATS
from tenants.rest.fields import Text
from tenants.rest.pagination import NewestFirst
from tenants.roles import ACCEPT, MANAGE, RESULTS

_FOR_REWORK = "Leads, reviewers and the labelers of this trace read it."


def _seen(help_text: str) -> serializers.IntegerField:
    return serializers.IntegerField(required=False, min_value=0, help_text=help_text)


class AuditRateSerializer(serializers.Serializer):
    value = serializers.FloatField(help_text="Wrong step labels over all audited steps.")
    low = serializers.FloatField(help_text="With `high`, its 95% confidence interval.")
    high = serializers.FloatField()


class AuditFiguresSerializer(serializers.Serializer):
    traces = serializers.IntegerField(help_text="In the batch, when it was released.")
    sample_size = serializers.IntegerField()
    audited = serializers.IntegerField()
    removed = serializers.IntegerField(help_text="Drawn, and removed before they were audited.")
    steps = serializers.IntegerField()
    wrong_steps = serializers.IntegerField()
    error_rate = AuditRateSerializer(allow_null=True)
    threshold = serializers.FloatField(allow_null=True)
    verdict = serializers.CharField(
        allow_null=True, help_text="`within`, `above` or `unclear`, once the sample is audited."
    )


class RecallSerializer(serializers.ModelSerializer):
    class Meta:
        model = Recall
        fields = read_only_fields = ("traces", "voided_at", "restored_at")


class ReleaseSerializer(serializers.ModelSerializer):
    state = serializers.CharField(help_text="`released`, `withdrawn`, `rejected` or `accepted`.")
    note = serializers.CharField()
    reason = serializers.CharField()
    audit = serializers.SerializerMethodField()
    recalls = RecallSerializer(many=True, help_text="Accepted labels that rest on voided work.")

    class Meta:
        model = Release
        fields = read_only_fields = (
            *("number", "state", "threshold", "format", "note", "released_at"),
            *("audit", "decided_at", "reason", "export", "report", "recalls"),
        )

    @extend_schema_field(AuditFiguresSerializer)
    def get_audit(self, release: Release) -> dict[str, Any]:
        return selectors.audit_of(release)


class ReleasedBatchSerializer(BatchSerializer):
    release = serializers.SerializerMethodField()

    class Meta(BatchSerializer.Meta):
        fields = (*BatchSerializer.Meta.fields, "release")

    @extend_schema_field(ReleaseSerializer)
    def get_release(self, batch: Batch) -> Any:
        return ReleaseSerializer(selectors.latest_release(batch)).data


class AuditSizeSerializer(serializers.Serializer):
    sample_size = serializers.IntegerField(min_value=1, max_value=auditing.MAX_SAMPLE)


class NewReleaseSerializer(serializers.Serializer):
    sample_size = serializers.IntegerField(
        min_value=1, max_value=auditing.MAX_SAMPLE, default=services.SAMPLE_SIZE
    )
    threshold = serializers.FloatField(
        min_value=0,
        max_value=1,
        required=False,
        allow_null=True,
        help_text="The highest error rate that was agreed. By default that of the last release.",
    )
    format = serializers.ChoiceField(
        list(FORMATS), required=False, help_text="Of the export that acceptance freezes."
    )
    note = Text(max_length=auditing.MAX_COMMENT, required=False, help_text="Clients read it.")


class SeenReleaseSerializer(serializers.Serializer):
    release = _seen("The number of the release that you mean: 409 if there is a newer one.")


class ObjectionSerializer(serializers.Serializer):
    comment = Text(max_length=auditing.MAX_COMMENT, default="", help_text=_FOR_REWORK)
    step_comments = serializers.DictField(
        child=Text(max_length=auditing.MAX_COMMENT),
        default=dict,
        help_text=f"A key for each step whose label is wrong, counted from 0. {_FOR_REWORK}",
    )


class RejectedTraceSerializer(ObjectionSerializer):
    pk = serializers.IntegerField(min_value=1, max_value=2**62)


class RejectionSerializer(SeenReleaseSerializer):
    reason = Text(max_length=auditing.MAX_COMMENT, help_text="Leads and clients read it.")
    traces = RejectedTraceSerializer(  # type: ignore[call-arg]
        many=True, max_length=services.MAX_REJECTED, required=False
    )


class NewFindingSerializer(SeenReleaseSerializer, ObjectionSerializer):
    revision = _seen("The final label that you read: 409 if it has changed.")
    edition = _seen("The finding that you read, or 0 for none: 409 if it has changed.")


class FindingSerializer(serializers.ModelSerializer):
    pk = serializers.IntegerField(source="trace_id")
    comment = serializers.SerializerMethodField()
    step_comments = serializers.SerializerMethodField()

    class Meta:
        model = Finding
        fields = ("pk", "steps", "wrong_steps", "comment", "step_comments", "edition")

    def get_comment(self, finding: Finding) -> str:
        return auditing.said_in(finding)[0]

    def get_step_comments(self, finding: Finding) -> dict[str, str]:
        return auditing.said_in(finding)[1]


class AuditRowSerializer(serializers.Serializer):
    pk = serializers.IntegerField(source="trace_id")
    id = serializers.CharField(source="trace.external_id")
    total_steps = serializers.IntegerField(source="trace.total_steps")
    revision = serializers.IntegerField(source="trace.final_id", allow_null=True)
    finding = FindingSerializer(allow_null=True)


class DeliveryAPI(ProjectAPI):
    roles = RESULTS
    serializer_class: type[serializers.Serializer] = ReleasedBatchSerializer

    def batch(self, pk: int) -> Batch:
        return selectors.get_batch(self.member, self.project, pk)

    def shown(self, pk: int) -> Response:
        return Response(ReleasedBatchSerializer(self.batch(pk), context={"view": self}).data)


class ReleaseBatch(DeliveryAPI):
    roles = MANAGE

    @extend_schema(request=NewReleaseSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Offer a finished batch to the client, and draw the sample for their audit."""
        services.release(self.member, self.batch(pk), **self.valid(NewReleaseSerializer))
        return self.shown(pk)


class WithdrawBatch(DeliveryAPI):
    roles = MANAGE

    @extend_schema(request=SeenReleaseSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Take a release back before the client has decided."""
        services.withdraw(self.member, self.batch(pk), **self.valid(SeenReleaseSerializer))
        return self.shown(pk)


class AcceptBatch(DeliveryAPI):
    roles = ACCEPT

    @extend_schema(request=SeenReleaseSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Freezes an export and a delivery report. The id of each is also that of its job."""
        batch, body = self.batch(pk), self.valid(SeenReleaseSerializer)
        services.accept(self.member, batch, origin=origin_of(request), **body)
        return self.shown(pk)


class RejectBatch(DeliveryAPI):
    roles = ACCEPT

    @extend_schema(request=RejectionSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """`traces`, and those in which the audit found something wrong, become rework."""
        services.reject(self.member, self.batch(pk), **self.valid(RejectionSerializer))
        return self.shown(pk)


class Releases(DeliveryAPI):
    serializer_class = ReleaseSerializer
    pagination_class = NewestFirst

    @extend_schema(operation_id="releases_list", responses=ReleaseSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        return self.listing(selectors.releases_of(self.batch(pk)))


class Findings(DeliveryAPI):
    serializer_class = FindingSerializer

    @extend_schema(operation_id="findings_list", responses=FindingSerializer(many=True))
    def get(self, request: Request, pk: int, number: int) -> Response:
        """The traces of one release that the client has commented on."""
        release = selectors.get_release(self.batch(pk), number)
        commented = release.findings.filter(comments__in=selectors.comments_in(release))
        return self.listing(commented.select_related("comments"))


class Audit(DeliveryAPI):
    write_roles = ACCEPT
    serializer_class = AuditRowSerializer

    @extend_schema(operation_id="audit_sample_list", responses=AuditRowSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The sample of the latest release, in the order in which it was drawn."""
        release = selectors.latest_release(self.batch(pk))
        page = self.paginate_queryset(selectors.sample_for(self.member, release))
        rows = selectors.with_findings(release, list(page or ()))
        return self.get_paginated_response(AuditRowSerializer(rows, many=True).data)

    @extend_schema(
        operation_id="audit_sample_enlarge",
        request=AuditSizeSerializer,
        responses=ReleasedBatchSerializer,
    )
    def put(self, request: Request, pk: int) -> Response:
        """Draw on until the sample has this many traces."""
        auditing.draw_more(self.member, self.batch(pk), **self.valid(AuditSizeSerializer))
        return self.shown(pk)


class AuditTrace(DeliveryAPI):
    roles = ACCEPT
    serializer_class = FindingSerializer

    @extend_schema(request=NewFindingSerializer)
    def put(self, request: Request, pk: int, trace: int) -> Response:
        """Say which labels of a trace are wrong. An empty body says that all are right."""
        batch, body = self.batch(pk), self.valid(NewFindingSerializer)
        finding = auditing.audit_trace(self.member, batch, trace, **body)
        return Response(FindingSerializer(finding).data)
