"""A labeler's own figures, rework and feedback."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import AnswerField, ProjectAPI
from annotations.models import Qualification
from annotations.review.api import FeedbackSerializer
from annotations.work.assignments import get_assignment
from annotations.work.feedback import feedback_for, lesson_of, own_figures, review_of, rework_of
from tenants.rest.pagination import NewestFirst
from tenants.roles import LABEL


class OwnFiguresSerializer(serializers.Serializer):
    traces = serializers.IntegerField()
    steps = serializers.IntegerField()
    active_seconds = serializers.FloatField()
    gold_traces = serializers.IntegerField(help_text="Up to last midnight.")
    gold_accuracy = serializers.FloatField(allow_null=True)
    accepted = serializers.IntegerField()
    corrected = serializers.IntegerField()
    sent_back = serializers.IntegerField()
    paused = serializers.CharField(help_text="Why; empty while you may work.")
    qualification = serializers.ChoiceField(Qualification.choices)
    test_score = serializers.FloatField(allow_null=True)


class LessonSerializer(serializers.Serializer):
    score = serializers.FloatField()
    expected = AnswerField()
    explanation = serializers.CharField()


class AssignmentFeedbackSerializer(serializers.Serializer):
    review = FeedbackSerializer(allow_null=True)
    practice = LessonSerializer(allow_null=True)


class OwnFigures(ProjectAPI):
    roles = LABEL
    serializer_class = OwnFiguresSerializer

    def get(self, request: Request) -> Response:
        return Response(OwnFiguresSerializer(own_figures(self.member, self.project)).data)


class Rework(ProjectAPI):
    roles = LABEL
    serializer_class = FeedbackSerializer

    @extend_schema(responses=FeedbackSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(rework_of(self.member, self.project))


class AllFeedback(ProjectAPI):
    roles = LABEL
    serializer_class = FeedbackSerializer
    pagination_class = NewestFirst

    @extend_schema(operation_id="feedback_list", responses=FeedbackSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The reviews of your work that have a comment or a correction."""
        return self.listing(feedback_for(self.member, self.project))


class Feedback(ProjectAPI):
    roles = LABEL
    serializer_class = AssignmentFeedbackSerializer

    def get(self, request: Request, pk: int) -> Response:
        """What a reviewer said about your work, or the right answer to a practice trace."""
        mine = get_assignment(self.member, self.project, pk)
        feedback = {"review": review_of(mine), "practice": lesson_of(mine)}
        return Response(self.get_serializer(feedback).data)
