from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import AnswerField, ProjectAPI
from annotations.guidelines.holding_back import hold_back_script
from annotations.labeling.api import ActivitySerializer
from annotations.models import Decision, Review
from annotations.traces.serializers import DecisionInForceSerializer, WorkTraceSerializer
from annotations.visibility import source_name
from annotations.work import decisions, reviews
from annotations.work.disputes import decision_on
from tenants.rest.fields import Text
from tenants.rest.media import LargeJSONRenderer
from tenants.roles import REVIEW

MAX_COMMENT = 5000


class FeedbackSerializer(serializers.Serializer):
    """A review as its labeler sees it."""

    assignment = serializers.IntegerField(source="assignment_id")
    trace_id = serializers.CharField(source="assignment.trace.external_id")
    decision = serializers.ChoiceField(Decision.choices)
    from_client = serializers.BooleanField(help_text="The client rejected the trace.")
    comment = serializers.CharField()
    step_comments = serializers.DictField(child=serializers.CharField())
    correction = AnswerField(allow_null=True)
    decided_at = serializers.DateTimeField(allow_null=True)


class ReviewRowSerializer(FeedbackSerializer):
    id = serializers.IntegerField()
    labeler = serializers.SerializerMethodField()
    reviewer = serializers.EmailField(source="reviewer.user.email", allow_null=True)
    revision = serializers.SerializerMethodField()
    annotations = serializers.SerializerMethodField()

    def get_labeler(self, review: Review) -> str:
        view = self.context["view"]
        return source_name(view.member, view.rules, reviews.vote_of(review).source)

    def get_revision(self, review: Review) -> int:
        return review.revision_id or reviews.vote_of(review).current_id

    def get_annotations(self, review: Review) -> dict[str, Any]:
        revision = review.revision or reviews.vote_of(review).current
        return dict(self.context["view"].rules.read(revision).content)


class ReviewSerializer(ReviewRowSerializer):
    trace = WorkTraceSerializer(source="assignment.trace")
    trace_decision = serializers.SerializerMethodField()

    @extend_schema_field(DecisionInForceSerializer(allow_null=True))
    def get_trace_decision(self, review: Review) -> Any:
        view, decision = self.context["view"], decision_on(review.assignment.trace)
        shown = decision and decisions.describe(view.rules, view.member, decision)
        return shown and DecisionInForceSerializer(shown).data


class DecisionFilterSerializer(serializers.Serializer):
    decision = serializers.ChoiceField(Decision.choices, required=False)


class NextReviewSerializer(ActivitySerializer):
    after = serializers.IntegerField(
        min_value=0, max_value=2**62, default=0, help_text="Pass over reviews up to this `id`."
    )


class CommentsSerializer(ActivitySerializer):
    comment = Text(
        max_length=MAX_COMMENT,
        default="",
        help_text="For this labeler; reviewers and leads read it too.",
    )
    step_comments = serializers.DictField(
        child=Text(max_length=MAX_COMMENT), required=False, help_text="By step, counted from 0."
    )
    revision = serializers.IntegerField(
        required=False, help_text="The one that you read: 409 if the labeler has changed it."
    )


class SendBackSerializer(CommentsSerializer):
    annotations = serializers.DictField(required=False, help_text="The labels that you would give.")
    scheme_version = serializers.IntegerField(
        required=False, help_text="The one whose names `annotations` uses: 409 if there is a newer."
    )
    if_decided = serializers.ChoiceField(
        reviews.IfDecided.choices,
        required=False,
        help_text="Without it, a trace that already has a decision gives a 409 that shows it.",
    )
    based_on = serializers.IntegerField(
        required=False,
        help_text="The `revision` of the decision that you read: 409 if it is another.",
    )


class CorrectionSerializer(SendBackSerializer):
    annotations = serializers.DictField()


class ReviewAPI(ProjectAPI):
    roles = REVIEW
    renderer_classes = (LargeJSONRenderer,)
    serializer_class: type[serializers.BaseSerializer] = ReviewRowSerializer


class Reviews(ReviewAPI):
    @extend_schema(
        operation_id="reviews_list",
        parameters=[DecisionFilterSerializer],
        responses=ReviewRowSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        wanted = DecisionFilterSerializer(data=request.query_params)
        wanted.is_valid(raise_exception=True)
        found = reviews.reviews_for(self.member, self.project).select_related("correction")
        return self.listing(found.filter(**wanted.validated_data))


class NextReview(ReviewAPI):
    serializer_class = ReviewSerializer

    @extend_schema(request=NextReviewSerializer, responses={200: ReviewSerializer, 204: None})
    def post(self, request: Request) -> Response:
        hold_back_script(self.member, self.project)
        review = reviews.next_review(self.rules, self.member, **self.valid(NextReviewSerializer))
        return Response(self.get_serializer(review).data) if review else Response(status=204)


class ReviewDetail(ReviewAPI):
    serializer_class = ReviewSerializer

    def get(self, request: Request, pk: int) -> Response:
        return Response(self.get_serializer(reviews.get_review(self.member, self.project, pk)).data)


class Hold(ReviewAPI):
    @extend_schema(request=ActivitySerializer, responses={204: None})
    def put(self, request: Request, pk: int) -> Response:
        """Keep `reviews/next/` from giving it to others, and report your time on it."""
        reviews.hold(self.rules, self.member, pk, **self.valid(ActivitySerializer))
        return Response(status=204)


class Accept(ReviewAPI):
    @extend_schema(request=CommentsSerializer)
    def post(self, request: Request, pk: int) -> Response:
        done = reviews.accept(self.rules, self.member, pk, **self.valid(CommentsSerializer))
        return Response(self.get_serializer(done).data)


class Correct(ReviewAPI):
    @extend_schema(request=CorrectionSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Your answer becomes the trace's decision, unless you keep an earlier one."""
        done = reviews.correct(self.rules, self.member, pk, **self.valid(CorrectionSerializer))
        return Response(self.get_serializer(done).data)


class SendBack(ReviewAPI):
    @extend_schema(request=SendBackSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """The vote does not count until its labeler submits it again."""
        done = reviews.send_back(self.rules, self.member, pk, **self.valid(SendBackSerializer))
        return Response(self.get_serializer(done).data)
