from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from prmplatform.people.invitees import MAX_PEOPLE, Invitee, read_invitees, text_of
from prmplatform.people.services import invitations
from tenants.errors import Invalid
from tenants.models import Invitation
from tenants.rest.views import OrgAPI
from tenants.roles import MANAGE, Role
from tenants.selectors import invitations_of, projects_by_slug, teams_by_name


class InvitationSerializer(serializers.ModelSerializer):
    email = serializers.CharField(allow_blank=True, help_text="Blank for an open link.")

    class Meta:
        model = Invitation
        fields: tuple[str, ...] = ("id", "email", "role", "uses_left", "expires_at")


class PendingSerializer(InvitationSerializer):
    class Meta(InvitationSerializer.Meta):
        fields = (*InvitationSerializer.Meta.fields, "mail_failed")


class SentSerializer(InvitationSerializer):
    url = serializers.CharField(allow_null=True, help_text="Shown once; null in a replay.")

    class Meta(InvitationSerializer.Meta):
        fields = (*InvitationSerializer.Meta.fields, "url")


class AllSentSerializer(serializers.Serializer):
    invitations = SentSerializer(many=True)


class InviteSerializer(serializers.Serializer):
    emails = serializers.ListField(
        child=serializers.EmailField(max_length=254), required=False, max_length=MAX_PEOPLE
    )
    file = serializers.FileField(required=False, help_text="CSV: email, name, role, team.")
    uses = serializers.IntegerField(
        min_value=1, max_value=MAX_PEOPLE, required=False, help_text="Makes an open link."
    )
    role = serializers.ChoiceField(Role.choices, default=Role.LABELER)
    teams = serializers.ListField(child=serializers.CharField(), default=list, help_text="Names.")
    projects = serializers.ListField(child=serializers.SlugField(), default=list)


class Invitations(OrgAPI):
    roles, whole_org, shown_once = MANAGE, True, ("url",)
    serializer_class = PendingSerializer

    @extend_schema(operation_id="invitations_list", responses=PendingSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(invitations_of(self.member))

    @extend_schema(request=InviteSerializer, responses={201: AllSentSerializer})
    def post(self, request: Request) -> Response:
        """Give one of `emails`, `file` and `uses`."""
        body = self.valid(InviteSerializer)
        if sum(bool(body.get(name)) for name in ("emails", "file", "uses")) != 1:
            raise Invalid({"emails": "Give one of emails, file and uses."})
        into: dict[str, Any] = {
            "teams": teams_by_name(body["teams"], "teams"),
            "projects": projects_by_slug(self.member, body["projects"], "projects"),
        }
        if "uses" in body:
            sent = [invitations.open_link(self.member, body["role"], body["uses"], **into)]
        else:
            emails = dict.fromkeys(email.lower() for email in body.get("emails", ()))
            people = [*map(Invitee, emails)] or read_invitees(text_of(body["file"]), "file")
            sent = invitations.invite(self.member, people, body["role"], **into)
        rows = [InvitationSerializer(one.invitation).data | {"url": one.url} for one in sent]
        return Response({"invitations": rows}, status=201)


class InvitationDetail(OrgAPI):
    roles = MANAGE
    serializer_class = InvitationSerializer

    def delete(self, request: Request, pk: int) -> Response:
        invitations.revoke(self.member, get_object_or_404(invitations_of(self.member), pk=pk))
        return Response(status=204)
