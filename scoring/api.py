from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from annotations.importing.api import ImportAPI
from annotations.importing.selectors import imports_of
from annotations.importing.serializers import ImportSerializer
from annotations.models import Trace
from annotations.search.narrowing import narrow
from annotations.visibility import traces_of
from exports.formats.trl_prm import stepwise_text
from jobs.api import JobSerializer, accepted
from scoring import selectors, serializers, services
from tenants.rest.pagination import ByCursor
from tenants.roles import MANAGE

_JOB = {202: JobSerializer}


class ScoreImports(ImportAPI):
    @extend_schema(responses=ImportSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(imports_of(self.project, "score_import"))

    @extend_schema(request={"multipart/form-data": serializers.ScoreFileSerializer}, responses=_JOB)
    def post(self, request: Request) -> Response:
        """Import lines of `{id, step_scores}`: a number or null per step; higher is better."""
        self.check_length()
        body = self.valid(serializers.ScoreFileSerializer)
        return accepted(request, services.start_score_import(self.member, self.project, **body))


class LeadAPI(ProjectAPI):
    roles = MANAGE


class FewSteps(ByCursor):
    """A page ends early once it holds this many steps."""

    steps = 2000

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        page, total = super().paginate_queryset(queryset, request, view), 0
        for count, trace in enumerate(page[:-1], 1):
            if (total := total + trace.total_steps) >= self.steps:
                self.get_page_size = lambda request, count=count: count  # type: ignore[method-assign, misc]
                return super().paginate_queryset(queryset, request, view)
        return page


class ScoreInputs(LeadAPI):
    serializer_class = serializers.ScoreInputSerializer
    pagination_class = FewSteps

    @extend_schema(
        parameters=[OpenApiParameter("search", str, description="A line of filters.")],
        responses=serializer_class(many=True),
    )
    def get(self, request: Request) -> Response:
        """Traces as the text that `trl_prm` trains on, with every step, labeled or not."""
        traces = traces_of(self.member, self.project).filter(total_steps__gt=0)
        traces = narrow(self.member, self.project, traces, request.query_params.get("search", ""))
        return self.get_paginated_response(list(map(_input, self.paginate_queryset(traces) or ())))


def _input(trace: Trace) -> dict[str, Any]:
    prompt, steps = stepwise_text(trace.content)
    return {"id": trace.external_id, "prompt": prompt, "completions": steps}


class RewardModels(LeadAPI):
    serializer_class = serializers.RewardModelSerializer

    @extend_schema(operation_id="reward_models_list", responses=serializer_class(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(selectors.models_of(self.project))

    @extend_schema(
        request=serializers.RewardModelChangeSerializer, responses={201: serializer_class}
    )
    def post(self, request: Request) -> Response:
        body = self.valid(serializers.RewardModelChangeSerializer)
        model = services.save_model(self.member, self.project, None, body)
        return Response(self.get_serializer(model).data, status=201)


class RewardModelDetail(LeadAPI):
    serializer_class = serializers.RewardModelSerializer

    def get(self, request: Request, pk: int) -> Response:
        return Response(self.get_serializer(selectors.get_model(self.project, pk)).data)

    @extend_schema(request=serializers.RewardModelChangeSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        model = selectors.get_model(self.project, pk)
        body = self.valid(serializers.RewardModelChangeSerializer, partial=True)
        services.save_model(self.member, self.project, model, body)
        return Response(self.get_serializer(model).data)

    def delete(self, request: Request, pk: int) -> Response:
        """Its scores go with it. Stored reports stay."""
        services.delete_model(self.member, selectors.get_model(self.project, pk))
        return Response(status=204)


class Scores(LeadAPI):
    serializer_class = serializers.StepScoresSerializer

    @extend_schema(responses=serializer_class(many=True))
    def get(self, request: Request, pk: int) -> Response:
        return self.listing(selectors.get_model(self.project, pk).scores.select_related("trace"))


class Fetch(LeadAPI):
    @extend_schema(request=serializers.FetchSerializer, responses=_JOB)
    def post(self, request: Request, pk: int) -> Response:
        """Ask the model's endpoint about the traces that have no scores from it."""
        model, body = selectors.get_model(self.project, pk), self.valid(serializers.FetchSerializer)
        return accepted(request, services.start_fetch(self.member, model, **body))


class LabelNext(LeadAPI):
    @extend_schema(request=serializers.LabelNextSerializer, responses=_JOB)
    def post(self, request: Request, pk: int) -> Response:
        """Queue first the traces where it is unsure, or contradicts the reward or the judges."""
        model = selectors.get_model(self.project, pk)
        body = self.valid(serializers.LabelNextSerializer)
        return accepted(request, services.start_label_next(self.member, model, **body))


class SecondLook(LeadAPI):
    serializer_class = serializers.ScoreDoubtSerializer

    @extend_schema(responses=serializer_class(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The final labels that the last check found, less those changed or kept since."""
        return self.listing(selectors.doubts_of(selectors.get_model(self.project, pk)))

    @extend_schema(request=serializers.SecondLookSerializer, responses=_JOB)
    def post(self, request: Request, pk: int) -> Response:
        """Find the final labels that the model confidently contradicts."""
        model = selectors.get_model(self.project, pk)
        body = self.valid(serializers.SecondLookSerializer)
        return accepted(request, services.start_second_look(self.member, model, **body))


class KeepLabel(LeadAPI):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pk: int, trace: int) -> Response:
        """Keep the trace's final label. This model does not list it again."""
        scores = get_object_or_404(selectors.get_model(self.project, pk).scores, trace=trace)
        services.keep_label(self.member, scores)
        return Response(status=204)
