from datetime import tzinfo

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from annotations.models import Source, Voiding
from annotations.models.voidings import Voter
from jobs.api import JobSerializer, accepted
from jobs.models import Job
from prmplatform.recall import selectors
from prmplatform.recall.previews import preview
from prmplatform.recall.services import start_undo, start_voiding
from tenants.rest.pagination import NewestFirst
from tenants.roles import MANAGE


class MomentField(serializers.DateTimeField):
    def default_timezone(self) -> tzinfo:
        zone: tzinfo = self.context["view"].member.org.zone
        return zone


class VoidSinceSerializer(serializers.Serializer):
    since = MomentField(
        default=None,
        allow_null=True,
        help_text="A day in the organization's time zone, or a moment. Without it, all votes.",
    )


class VoidSerializer(VoidSinceSerializer):
    reason = serializers.CharField(
        default="", allow_blank=True, max_length=200, help_text="Shown to leads only."
    )
    pause = serializers.BooleanField(default=False, help_text="Also pause them in this project.")
    tell = serializers.BooleanField(default=False, help_text="Tell them in their inbox.")


class VoidReachSerializer(serializers.Serializer):
    votes = serializers.IntegerField()
    undecided = serializers.IntegerField(help_text="Open again, unless enough votes remain.")
    final_labels = serializers.IntegerField(help_text="Those that rest on these votes.")
    decided = serializers.IntegerField(help_text="Traces whose decision stays.")
    set_aside = serializers.IntegerField(help_text="Gold, practice or test traces by now.")
    released = serializers.IntegerField(help_text="Final labels in released or accepted batches.")


class VoidingSerializer(serializers.ModelSerializer):
    email = serializers.EmailField(source="member.user.email", allow_null=True)
    name = serializers.CharField(help_text="The member's address, or the source's name.")

    class Meta:
        model = Voiding
        fields = (
            *("id", "member", "email", "source", "name", "since", "reason", "created_at", "job"),
            *("voided", "reopened", "exports", "undone_at", "restored"),
        )


class OutsideSourceSerializer(serializers.ModelSerializer):
    class Meta:
        model = Source
        fields = ("id", "name")


class RecallAPI(ProjectAPI):
    roles = MANAGE


class Void(RecallAPI):
    def voter(self, pk: int) -> Voter:
        return selectors.get_voter(self.project, pk)

    @extend_schema(
        parameters=[VoidSinceSerializer], responses={200: VoidReachSerializer, 202: JobSerializer}
    )
    def get(self, request: Request, pk: int) -> Response:
        """How much voiding would affect. It changes nothing. Many votes are counted by a job."""
        voter = self.voter(pk)
        since = self.valid(VoidSinceSerializer, data=request.query_params.dict())["since"]
        found = preview(self.member, self.project, voter, since)
        if isinstance(found, Job):
            return accepted(request, found)
        return Response(VoidReachSerializer(found).data)

    @extend_schema(request=VoidSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Void their votes. The job's result is `{id, voided, reopened, exports}`."""
        voter = self.voter(pk)
        voiding = start_voiding(self.member, self.rules, voter, **self.valid(VoidSerializer))
        assert voiding.job
        return accepted(request, voiding.job)


class VoidSource(Void):
    def voter(self, pk: int) -> Voter:
        return selectors.get_outside_source(self.project, pk)


class OutsideSources(RecallAPI):
    serializer_class = OutsideSourceSerializer

    @extend_schema(responses=OutsideSourceSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The sources of imported votes that are no member's address."""
        return self.listing(selectors.outside_sources(self.project))


class Voidings(RecallAPI):
    serializer_class = VoidingSerializer
    pagination_class = NewestFirst

    @extend_schema(responses=VoidingSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(selectors.voidings_of(self.project))


class UndoVoiding(RecallAPI):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Make the votes count again. The job's result is `{id, restored}`."""
        voiding = start_undo(self.member, selectors.get_voiding(self.project, pk))
        assert voiding.job
        return accepted(request, voiding.job)
