from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.base_view import ProjectAPI
from annotations.guidelines.changes import changes_for
from annotations.guidelines.services import (
    MAX_LENGTH,
    acknowledge,
    publish,
    versions_for,
    yet_to_acknowledge,
)
from tenants.rest.fields import Text
from tenants.rest.pagination import NewestFirst
from tenants.roles import ANYONE, LABEL, MANAGE


class GuidelinesSerializer(serializers.Serializer):
    number = serializers.IntegerField(read_only=True)
    text = Text(max_length=MAX_LENGTH, help_text="Markdown.")
    note = serializers.CharField(max_length=200, allow_blank=True, default="")
    based_on = serializers.IntegerField(
        write_only=True, required=False, help_text="409 unless this is the latest number."
    )
    created_at = serializers.DateTimeField(read_only=True)


class GuidelinesVersions(ProjectAPI):
    roles, write_roles = ANYONE, MANAGE
    serializer_class = GuidelinesSerializer
    pagination_class = NewestFirst

    @extend_schema(operation_id="guidelines_list", responses=GuidelinesSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The first is in force."""
        return self.listing(versions_for(self.member, self.project))

    @extend_schema(responses={201: GuidelinesSerializer})
    def post(self, request: Request) -> Response:
        version = publish(self.member, self.project, **self.valid(GuidelinesSerializer))
        return Response(GuidelinesSerializer(version).data, status=201)


class GuidelinesVersion(ProjectAPI):
    roles = ANYONE
    serializer_class = GuidelinesSerializer

    def get(self, request: Request, number: int) -> Response:
        version = get_object_or_404(versions_for(self.member, self.project), number=number)
        return Response(GuidelinesSerializer(version).data)


class PassageSerializer(serializers.Serializer):
    heading = serializers.CharField()
    before = serializers.CharField()
    after = serializers.CharField()


class GuidelinesChangesSerializer(serializers.Serializer):
    number = serializers.IntegerField(source="version.number", help_text="The version in force.")
    since = serializers.IntegerField(help_text="The version that it is compared with; 0 for none.")
    acknowledged = serializers.BooleanField()
    notes = serializers.ListField(child=serializers.CharField())
    passages = PassageSerializer(many=True)


class GuidelinesChanges(ProjectAPI):
    roles = LABEL
    serializer_class = GuidelinesChangesSerializer

    def get(self, request: Request) -> Response:
        """What has changed since the last version that you knew."""
        return Response(self.get_serializer(changes_for(self.member, self.project)).data)


class Acknowledge(ProjectAPI):
    roles = LABEL
    serializer_class = GuidelinesChangesSerializer

    @extend_schema(request=None)
    def post(self, request: Request, number: int) -> Response:
        """`acknowledged` stays false if there is a newer version than this one."""
        acknowledge(self.member, self.project, number)
        return Response(self.get_serializer(changes_for(self.member, self.project)).data)


class UnacknowledgedSerializer(serializers.Serializer):
    member = serializers.IntegerField(source="pk")
    email = serializers.EmailField(source="user.email")


class Unacknowledged(ProjectAPI):
    roles = MANAGE
    serializer_class = UnacknowledgedSerializer

    @extend_schema(responses=UnacknowledgedSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Who has yet to acknowledge the version in force."""
        return self.listing(yet_to_acknowledge(self.project))
