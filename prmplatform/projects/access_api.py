"""Who is in a project, and its end: archived or erased."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from jobs.api import JobSerializer, accepted
from prmplatform.people.services.teams import set_access
from prmplatform.projects.erase import erase_project
from prmplatform.projects.services import members_by_email, set_archived
from tenants.rest.views import OrgAPI
from tenants.roles import MANAGE, OWN
from tenants.selectors import access_to, teams_by_name


class AccessSerializer(serializers.Serializer):
    members = serializers.ListField(child=serializers.EmailField(), max_length=5000)
    teams = serializers.ListField(child=serializers.CharField(), max_length=1000)


class EraseSerializer(serializers.Serializer):
    confirm = serializers.CharField(help_text="The project's slug.")


class Access(OrgAPI):
    roles, when_archived = MANAGE, True
    serializer_class = AccessSerializer

    def get(self, request: Request) -> Response:
        people, teams = access_to(self.project)
        return Response(
            {"members": [m.user.email for m in people], "teams": [t.name for t in teams]}
        )

    def patch(self, request: Request) -> Response:
        """Each list that is given replaces the project's."""
        body = self.valid(AccessSerializer, partial=True)
        if "members" in body:
            body["members"] = members_by_email(self.member.org_id, body["members"])
        if "teams" in body:
            body["teams"] = teams_by_name(body["teams"], "teams")
        set_access(self.member, self.project, **body)
        return self.get(request)


class Archive(OrgAPI):
    roles, when_archived = MANAGE, True

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request) -> Response:
        """Archive the project: it can be read and exported, and not changed."""
        set_archived(self.member, self.project, True)
        return Response(status=204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Restore the project."""
        set_archived(self.member, self.project, False)
        return Response(status=204)


class Erase(OrgAPI):
    roles, when_archived = OWN, True

    @extend_schema(request=EraseSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Delete the project for good, with its traces, labels, exports and files."""
        job = erase_project(self.member, self.project, **self.valid(EraseSerializer))
        return accepted(request, job)
