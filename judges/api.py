from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from jobs.api import JobSerializer, accepted
from jobs.models import State
from judges import selectors, serializers, services
from judges.comparison import compare_versions
from judges.estimate import estimate_run
from judges.providers import PROVIDERS
from judges.replies import ReplyStatus
from judges.versions import versions_of
from tenants.errors import Invalid
from tenants.rest.pagination import NewestFirst
from tenants.roles import MANAGE


class LeadAPI(ProjectAPI):
    roles = MANAGE


class Judges(LeadAPI):
    serializer_class = serializers.JudgeSerializer

    @extend_schema(operation_id="judges_list", responses=serializer_class(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(selectors.judges_of(self.project))

    @extend_schema(request=serializers.JudgeChangeSerializer, responses={201: serializer_class})
    def post(self, request: Request) -> Response:
        body = self.valid(serializers.JudgeChangeSerializer)
        judge = services.save_judge(self.member, self.rules, None, body)
        return Response(self.get_serializer(judge).data, status=201)


class JudgeDetail(LeadAPI):
    serializer_class = serializers.JudgeSerializer

    def get(self, request: Request, pk: int) -> Response:
        return Response(self.get_serializer(selectors.get_judge(self.project, pk)).data)

    @extend_schema(request=serializers.JudgeChangeSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        judge = selectors.locked_judge(self.project, pk)
        body = self.valid(serializers.JudgeChangeSerializer, partial=True)
        services.save_judge(self.member, self.rules, judge, body)
        return Response(self.get_serializer(judge).data)

    def delete(self, request: Request, pk: int) -> Response:
        """Its key and its runs go; its labels stay."""
        services.delete_judge(self.member, selectors.get_judge(self.project, pk))
        return Response(status=204)


class Prompt(LeadAPI):
    serializer_class = serializers.PromptSerializer

    def get(self, request: Request) -> Response:
        """The prompt of a judge that has none of its own."""
        return Response({"prompt": selectors.project_prompt(self.rules)})


class Runs(LeadAPI):
    serializer_class = serializers.JudgeRunSerializer
    pagination_class = NewestFirst

    @extend_schema(operation_id="judges_runs_list", responses=serializer_class(many=True))
    def get(self, request: Request, pk: int) -> Response:
        judge = selectors.get_judge(self.project, pk)
        return self.listing(selectors.runs_of(self.project).filter(judge=judge))

    @extend_schema(request=serializers.NewRunSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Judge the traces that this version of the prompt has not answered yet."""
        judge = selectors.get_judge(self.project, pk)
        body = self.valid(serializers.NewRunSerializer)
        return accepted(request, services.start_run(self.member, self.rules, judge, **body).job)


class Providers(LeadAPI):
    serializer_class = serializers.ProvidersSerializer

    def get(self, request: Request) -> Response:
        """The settings that a new judge gets from its `provider`."""
        providers = [vars(provider) | {"name": name} for name, provider in PROVIDERS.items()]
        return Response(self.get_serializer({"providers": providers}).data)


class RunEstimate(LeadAPI):
    serializer_class = serializers.RunEstimateSerializer

    @extend_schema(parameters=[serializers.EstimateQuerySerializer])
    def get(self, request: Request, pk: int) -> Response:
        """The tokens and cost that a run is expected to take. The endpoint is not asked."""
        judge = selectors.get_judge(self.project, pk)
        query = self.valid(serializers.EstimateQuerySerializer, data=request.query_params.dict())
        found = estimate_run(self.member, self.rules, judge, **query)
        return Response(self.get_serializer(found).data)


class Versions(LeadAPI):
    serializer_class = serializers.PromptVersionsSerializer

    def get(self, request: Request, pk: int) -> Response:
        """The judge's latest prompt versions, the newest first."""
        versions = versions_of(self.rules, selectors.get_judge(self.project, pk))
        return Response(self.get_serializer({"versions": versions}).data)


class VersionComparison(LeadAPI):
    serializer_class = serializers.VersionComparisonSerializer

    def get(self, request: Request, pk: int, number: int, before: int) -> Response:
        """The steps that a version fixed and broke, on the labeled traces that both replied to."""
        judge = selectors.get_judge(self.project, pk)
        return Response(compare_versions(self.rules, judge, before, number))


class UseVersion(LeadAPI):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int, number: int) -> Response:
        """Make this version's prompt and labels the judge's again. The endpoint is not asked."""
        judge = selectors.get_judge(self.project, pk)
        return accepted(request, services.use_version(self.member, self.rules, judge, number).job)


class RunDetail(LeadAPI):
    serializer_class = serializers.JudgeRunSerializer

    def get(self, request: Request, pk: int) -> Response:
        return Response(self.get_serializer(selectors.get_run(self.project, pk)).data)


class Resume(LeadAPI):
    @extend_schema(request=serializers.BudgetSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Go on after a cancel, a failure or a spent budget. Left out, the budget stays."""
        run = selectors.get_run(self.project, pk)
        budget = self.valid(serializers.BudgetSerializer).get("token_budget", run.token_budget)
        return accepted(request, services.resume_run(self.member, run, budget).job)


class Replies(LeadAPI):
    serializer_class = serializers.ReplySerializer
    repeatable = ("status",)

    @extend_schema(
        parameters=[OpenApiParameter("status", str, description=", ".join(ReplyStatus))],
        responses=serializer_class(many=True),
    )
    def get(self, request: Request, pk: int) -> Response:
        replies = selectors.get_run(self.project, pk).replies.select_related("trace")
        wanted = set(request.query_params.getlist("status")) - {""}
        if wanted - set(ReplyStatus):
            raise Invalid({"status": f"Choose one of: {', '.join(ReplyStatus)}."})
        return self.listing(replies.filter(status__in=wanted) if wanted else replies)


class Suggestions(LeadAPI):
    serializer_class = serializers.SuggestionsSerializer

    def get(self, request: Request) -> Response:
        source = self.rules.suggestion_source
        return Response({"source": source and source.name, "blind_share": self.rules.blind_share})

    def put(self, request: Request) -> Response:
        body = self.valid(self.serializer_class)
        blind_share = body.get("blind_share", self.rules.blind_share)
        services.set_suggestions(self.member, self.rules, body["source"], blind_share)
        return self.get(request)


class Triage(LeadAPI):
    serializer_class = JobSerializer

    def get(self, request: Request) -> Response:
        """The last triage that succeeded."""
        done = selectors.triage_jobs(self.project).filter(state=State.SUCCEEDED)
        return Response(self.get_serializer(get_object_or_404(done[:1])).data)

    @extend_schema(request=serializers.TriageSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Fit the panel on the final labels, write its labels, and order the queue."""
        options = self.valid(serializers.TriageSerializer)
        return accepted(request, services.start_triage(self.member, self.project, options))


class PanelScores(LeadAPI):
    serializer_class = serializers.PanelScoreSerializer

    @extend_schema(responses=serializer_class(many=True))
    def get(self, request: Request) -> Response:
        """The panel's labels, with its confidence in each."""
        return self.listing(selectors.scores_of(self.project))


class Doubts(LeadAPI):
    serializer_class = serializers.DoubtSerializer

    @extend_schema(responses=serializer_class(many=True))
    def get(self, request: Request) -> Response:
        """Final labels that the panel confidently contradicts."""
        return self.listing(selectors.doubts_of(self.project))


class Uphold(LeadAPI):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Keep this trace's final label."""
        services.uphold(self.member, get_object_or_404(selectors.scores_of(self.project), trace=pk))
        return Response(status=204)
