from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from annotations.labeling.api import ThreadSerializer
from annotations.questions.examples import MAX_EXAMPLE, add_example
from annotations.work import questions
from tenants.rest.fields import Text
from tenants.roles import LABEL, MANAGE


class QuestionSerializer(ThreadSerializer):
    assignment = serializers.IntegerField(source="assignment_id")
    trace = serializers.IntegerField(source="assignment.trace_id", help_text="Its `pk`.")
    trace_id = serializers.CharField(source="assignment.trace.external_id")
    asked_by = serializers.EmailField(source="assignment.member.user.email")
    example_in = serializers.IntegerField(
        source="example_in.number", allow_null=True, help_text="A version of the guidelines."
    )


class QuestionFilterSerializer(serializers.Serializer):
    answered = serializers.BooleanField(default=None, allow_null=True)


class AnswerToQuestionSerializer(serializers.Serializer):
    text = Text(max_length=questions.MAX_ANSWER, help_text="The person who asked reads it.")


class ExampleSerializer(serializers.Serializer):
    text = Text(
        max_length=MAX_EXAMPLE,
        required=False,
        help_text="Markdown. By default, the step with the question and its answer.",
    )


class Questions(ProjectAPI):
    roles = LABEL
    serializer_class = QuestionSerializer

    @extend_schema(
        operation_id="questions_list",
        parameters=[QuestionFilterSerializer],
        responses=QuestionSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        """Your own questions, or for a lead everyone's."""
        answered = self.filters(QuestionFilterSerializer)["answered"]
        asked = questions.questions_for(self.member, self.project)
        if answered is not None:
            asked = asked.filter(answered_at__isnull=not answered)
        return self.listing(asked)


class QuestionDetail(ProjectAPI):
    roles = LABEL
    serializer_class = QuestionSerializer

    def get(self, request: Request, pk: int) -> Response:
        question = questions.get_question(self.member, self.project, pk)
        return Response(self.get_serializer(question).data)


class Answer(ProjectAPI):
    roles = MANAGE

    @extend_schema(request=AnswerToQuestionSerializer, responses=QuestionSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """The trace goes back to the labeler. 409 if another lead has answered."""
        question = questions.answer(
            self.rules, self.member, pk, **self.valid(AnswerToQuestionSerializer)
        )
        return Response(QuestionSerializer(question).data)


class Example(ProjectAPI):
    roles = MANAGE

    @extend_schema(request=ExampleSerializer, responses=QuestionSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Publish a version of the guidelines that ends with this example."""
        question = add_example(self.member, self.project, pk, **self.valid(ExampleSerializer))
        return Response(QuestionSerializer(question).data)
