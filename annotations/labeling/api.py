from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from annotations.models import Assignment, Purpose
from annotations.models.queue import ONBOARDING
from annotations.suggestions import Suggestion, show_suggestion
from annotations.traces.serializers import WorkTraceSerializer
from annotations.work import questions
from annotations.work import submit as work
from annotations.work.assignments import WorkState, assignments_of, get_assignment, state_of
from annotations.work.editions import Seen
from annotations.work.eligibility import must_acknowledge
from annotations.work.labelers import lock_labeler
from annotations.work.queue import NoWork, next_assignment
from annotations.work.rework import objection_to
from tenants.rest.fields import Text
from tenants.rest.media import LargeJSONRenderer
from tenants.rest.pagination import NewestFirst
from tenants.roles import LABEL


class AssignmentRowSerializer(serializers.ModelSerializer):
    trace_id = serializers.CharField(source="trace.external_id", read_only=True)
    reason = serializers.CharField(read_only=True)
    purpose = serializers.SerializerMethodField(help_text="`work`, `practice` or `test`.")

    class Meta:
        model = Assignment
        fields: tuple[str, ...] = (
            *("id", "trace_id", "purpose", "stage", "expires_at", "finished_at"),
            *("reason", "active_seconds", "edition"),
        )
        read_only_fields = fields

    def get_purpose(self, assignment: Assignment) -> str:
        return assignment.purpose if assignment.purpose in ONBOARDING else Purpose.WORK


class ThreadSerializer(serializers.Serializer):
    """A question as the person who asked it sees it."""

    id = serializers.IntegerField()
    step = serializers.IntegerField(allow_null=True)
    text = serializers.CharField()
    created_at = serializers.DateTimeField()
    answer = serializers.CharField(allow_blank=True)
    answered_at = serializers.DateTimeField(allow_null=True)


class ClientCommentsSerializer(serializers.Serializer):
    comment = serializers.CharField(allow_blank=True)
    step_comments = serializers.DictField(child=serializers.CharField())


class AssignmentSerializer(AssignmentRowSerializer):
    trace = WorkTraceSerializer(read_only=True)
    scheme_version = serializers.IntegerField(source="version.number", read_only=True)
    draft = serializers.JSONField(allow_null=True, read_only=True)
    guidelines_version = serializers.IntegerField(
        source="guidelines.number", allow_null=True, read_only=True
    )
    annotations = serializers.SerializerMethodField()
    suggestion = serializers.SerializerMethodField()
    questions = serializers.SerializerMethodField()
    client_comments = serializers.SerializerMethodField(
        help_text="Why the client rejected an earlier label of this trace."
    )
    state = serializers.SerializerMethodField(help_text="Whether an answer counts, or would.")

    class Meta(AssignmentRowSerializer.Meta):
        fields = (
            *AssignmentRowSerializer.Meta.fields,
            *(
                "trace",
                "scheme_version",
                "guidelines_version",
                "draft",
                "annotations",
                "suggestion",
                "questions",
                "client_comments",
                "state",
            ),
        )
        read_only_fields = fields

    @extend_schema_field(serializers.DictField(allow_null=True))
    def get_annotations(self, assignment: Assignment) -> Any:
        given = assignment.annotation
        return assignment.version.read(given.current).content if given else None

    @extend_schema_field(serializers.CharField())
    def get_state(self, assignment: Assignment) -> WorkState:
        assignment.member = self.context["view"].member
        return state_of(assignment)

    @extend_schema_field(ThreadSerializer(many=True))
    def get_questions(self, assignment: Assignment) -> Any:
        return ThreadSerializer(questions.thread_of(assignment), many=True).data

    @extend_schema_field(ClientCommentsSerializer(allow_null=True))
    def get_client_comments(self, assignment: Assignment) -> Any:
        objection = objection_to(assignment)
        return objection and ClientCommentsSerializer(objection).data

    def get_suggestion(self, assignment: Assignment) -> Suggestion | None:
        return show_suggestion(self.context["view"].rules, assignment)


class ActivitySerializer(serializers.Serializer):
    active_seconds = serializers.FloatField(
        min_value=0, default=0, help_text="Seconds of work since the previous request."
    )


class WriteSerializer(ActivitySerializer):
    based_on = serializers.IntegerField(
        min_value=0,
        required=False,
        help_text="The `edition` that you read: 409 if the draft or answer has changed since.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        edition = attrs.pop("based_on", None)
        return attrs | {"seen": None if edition is None else Seen(edition)}


class SubmitSerializer(WriteSerializer):
    guidelines_version = serializers.IntegerField(
        min_value=0,
        max_value=2**31 - 1,
        default=None,
        allow_null=True,
        help_text="The one that was shown. By default, the one that `queue/next/` last named.",
    )
    annotations = serializers.DictField(help_text="An answer for each scheme, by its name.")


class SubmittedSerializer(serializers.Serializer):
    annotations = serializers.DictField()
    late = serializers.BooleanField(
        help_text="The trace had gone to someone else: the answer is saved, but does not count."
    )
    edition = serializers.IntegerField()
    warnings = serializers.JSONField()


class DraftSerializer(WriteSerializer):
    draft = serializers.DictField(default=None, allow_null=True)


class ReasonSerializer(WriteSerializer):
    reason = Text(max_length=2000, default="", help_text="Only the project's leads read it.")


class AskSerializer(DraftSerializer):
    step = serializers.IntegerField(
        min_value=0, default=None, allow_null=True, help_text="From 0; null for the whole trace."
    )
    text = Text(max_length=questions.MAX_QUESTION, help_text="Only the project's leads read it.")


class QueueAPI(ProjectAPI):
    roles = LABEL
    renderer_classes = (LargeJSONRenderer,)
    serializer_class: type[serializers.BaseSerializer] = AssignmentSerializer


class Next(QueueAPI):
    @extend_schema(request=None, responses={200: AssignmentSerializer, 204: None})
    def post(self, request: Request) -> Response:
        """Your unfinished assignment, else a new one. With 204, `PRM-No-Work` says why."""
        labeler = lock_labeler(self.project, self.member)
        found = next_assignment(self.rules, self.member, labeler)
        if isinstance(found, NoWork):
            return Response(status=204, headers={"PRM-No-Work": found.value})
        is_behind = must_acknowledge(labeler.quality, self.member, on_page=True)
        headers = {"PRM-Guidelines": "changed"} if is_behind else None
        return Response(self.get_serializer(found).data, headers=headers)


class Assignments(QueueAPI):
    serializer_class = AssignmentRowSerializer
    pagination_class = NewestFirst

    @extend_schema(operation_id="assignments_list", responses=AssignmentRowSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(assignments_of(self.member, self.project).select_related("trace"))


class AssignmentDetail(QueueAPI):
    def get(self, request: Request, pk: int) -> Response:
        return Response(self.get_serializer(get_assignment(self.member, self.project, pk)).data)


class Submit(QueueAPI):
    @extend_schema(request=SubmitSerializer, responses=SubmittedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        body = self.valid(SubmitSerializer)
        done = work.submit(
            self.rules,
            self.member,
            pk,
            body["annotations"],
            body["active_seconds"],
            seen=body["seen"],
            guidelines=body["guidelines_version"],
        )
        assignment = done.assignment
        warnings = assignment.version.config.warnings(done.content, assignment.trace.content)
        return Response(
            {
                "annotations": done.content,
                "late": done.late,
                "warnings": warnings,
                "edition": assignment.edition,
            }
        )


class Draft(QueueAPI):
    @extend_schema(request=DraftSerializer, responses=AssignmentRowSerializer)
    def put(self, request: Request, pk: int) -> Response:
        """Save unfinished work and renew the lease."""
        saved = work.save_draft(self.rules, self.member, pk, **self.valid(DraftSerializer))
        return Response(AssignmentRowSerializer(saved).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Discard the draft. An answer that was submitted stays."""
        work.discard_draft(self.rules, self.member, pk)
        return Response(status=204)


class Skip(QueueAPI):
    flag = False

    @extend_schema(request=ReasonSerializer, responses=AssignmentRowSerializer)
    def post(self, request: Request, pk: int) -> Response:
        body = self.valid(ReasonSerializer)
        passed = work.skip_or_flag(self.rules, self.member, pk, flag=self.flag, **body)
        return Response(AssignmentRowSerializer(passed).data)


class Flag(Skip):
    flag = True


class Ask(QueueAPI):
    @extend_schema(request=AskSerializer, responses={201: ThreadSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Ask the leads. The queue passes over this trace until they have answered."""
        asked = questions.ask(self.rules, self.member, pk, **self.valid(AskSerializer))
        return Response(ThreadSerializer(asked).data, status=201)


class TakeBack(QueueAPI):
    @extend_schema(request=None)
    def post(self, request: Request, pk: int) -> Response:
        """Undo a skip or a flag."""
        return Response(self.get_serializer(work.take_back(self.rules, self.member, pk)).data)
