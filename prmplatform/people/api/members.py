"""The organization, its members and teams, and its audit log."""

from functools import reduce
from operator import or_
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from prmplatform.people.services.members import change_member, change_organization
from prmplatform.people.services.teams import delete_team, save_team
from prmplatform.projects.services import members_by_email
from tenants.models import AuditEvent, Membership, Organization, Team
from tenants.rest.pagination import NewestFirst
from tenants.rest.views import OrgAPI
from tenants.roles import ANYONE, MANAGE, OWN
from tenants.selectors import audit_log, people_in


class OrganizationSerializer(serializers.ModelSerializer):
    class Meta:
        model = Organization
        fields = ("slug", "name", "time_zone", "require_totp")
        read_only_fields = ("slug",)


class MemberSerializer(serializers.ModelSerializer):
    email = serializers.EmailField(source="user.email", read_only=True)
    name = serializers.CharField(source="user.name", read_only=True)
    is_simulated = serializers.BooleanField(source="user.is_simulated", read_only=True)

    class Meta:
        model = Membership
        fields = ("id", "email", "name", "role", "is_active", "is_simulated")


class TeamSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=100)
    members = serializers.ListField(child=serializers.EmailField(), required=False, max_length=5000)

    def to_representation(self, team: Team) -> dict[str, Any]:
        people = (place.member for place in team.places.all())
        emails = sorted(member.user.email for member in people if member.is_active)
        return {"id": team.pk, "name": team.name, "members": emails}


class AuditEventSerializer(serializers.ModelSerializer):
    actor = serializers.EmailField(source="actor.user.email", allow_null=True)
    project = serializers.CharField(source="project_slug", allow_blank=True)
    details = serializers.DictField()

    class Meta:
        model = AuditEvent
        fields = ("id", "created_at", "actor", "action", "project", "details")


class AuditFilterSerializer(serializers.Serializer):
    project = serializers.CharField(required=False, allow_blank=True)
    action = serializers.CharField(required=False, allow_blank=True, help_text="Or its beginning.")
    actor = serializers.CharField(required=False, allow_blank=True, help_text="An e-mail address.")


class OrganizationDetail(OrgAPI):
    roles, write_roles = ANYONE, OWN
    serializer_class = OrganizationSerializer

    @extend_schema(operation_id="organization_retrieve")
    def get(self, request: Request) -> Response:
        return Response(self.get_serializer(self.member.org).data)

    @extend_schema(operation_id="organization_update")
    def patch(self, request: Request) -> Response:
        change_organization(self.member, **self.valid(OrganizationSerializer, partial=True))
        return self.get(request)


class Me(OrgAPI):
    roles = ANYONE
    serializer_class = MemberSerializer

    def get(self, request: Request) -> Response:
        return Response(self.get_serializer(self.member).data)


class Members(OrgAPI):
    roles, whole_org = MANAGE, True
    serializer_class = MemberSerializer

    @extend_schema(operation_id="members_list", responses=MemberSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(people_in(self.member.org_id))


class MemberDetail(OrgAPI):
    roles = OWN
    serializer_class = MemberSerializer

    def patch(self, request: Request, pk: int) -> Response:
        """Deactivating someone keeps their work, returns their traces and ends their tokens."""
        member = get_object_or_404(people_in(self.member.org_id), pk=pk)
        change_member(self.member, member, **self.valid(MemberSerializer, partial=True))
        return Response(self.get_serializer(member).data)


class TeamAPI(OrgAPI):
    roles, whole_org = MANAGE, True
    serializer_class = TeamSerializer

    def teams(self) -> QuerySet[Team]:
        return Team.objects.prefetch_related("places__member__user")

    def save(self, team: Team, body: dict[str, Any]) -> Any:
        emails = body.get("members")
        members = None if emails is None else members_by_email(self.member.org_id, emails)
        save_team(self.member, team, body.get("name", team.name), members)
        return self.get_serializer(self.teams().get(pk=team.pk)).data


class Teams(TeamAPI):
    @extend_schema(operation_id="teams_list", responses=TeamSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(self.teams())

    @extend_schema(responses={201: TeamSerializer})
    def post(self, request: Request) -> Response:
        return Response(self.save(Team(), self.valid(TeamSerializer)), status=201)


class TeamDetail(TeamAPI):
    def patch(self, request: Request, pk: int) -> Response:
        """`members` replaces the list."""
        team = get_object_or_404(Team, pk=pk)
        return Response(self.save(team, self.valid(TeamSerializer, partial=True)))

    def delete(self, request: Request, pk: int) -> Response:
        delete_team(self.member, get_object_or_404(Team, pk=pk))
        return Response(status=204)


class Audit(OrgAPI):
    roles, whole_org = OWN, True
    serializer_class = AuditEventSerializer
    pagination_class = NewestFirst
    repeatable = ("project", "action", "actor")

    @extend_schema(parameters=[AuditFilterSerializer], responses=AuditEventSerializer(many=True))
    def get(self, request: Request) -> Response:
        wanted = AuditFilterSerializer(data=request.query_params)
        wanted.is_valid(raise_exception=True)
        events = audit_log()
        for name in wanted.validated_data:
            values = request.query_params.getlist(name)
            events &= reduce(or_, (audit_log(**{name: value.strip()}) for value in values))
        return self.listing(events)
