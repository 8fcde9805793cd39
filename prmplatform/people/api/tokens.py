from functools import cached_property

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from tenants.models import Token
from tenants.rest.views import OrgAPI
from tenants.roles import ANYONE
from tenants.selectors import projects_by_slug, projects_of, tokens_of
from tenants.tokens import issue_token, revoke_token


class TokenSerializer(serializers.ModelSerializer):
    email = serializers.EmailField(source="member.user.email")
    projects = serializers.SerializerMethodField()

    class Meta:
        model = Token
        fields: tuple[str, ...] = (
            *("id", "name", "email", "hint", "read_only", "send_only", "projects"),
            *("expires_at", "last_used_at", "created_at"),
        )

    def get_projects(self, token: Token) -> list[str] | None:
        slugs, pks = self.context["view"].slugs, token.project_ids
        return None if pks is None else [slugs[pk] for pk in pks if pk in slugs]


class IssuedTokenSerializer(TokenSerializer):
    token = serializers.CharField(allow_null=True, help_text="Shown once; null in a replay.")

    class Meta(TokenSerializer.Meta):
        fields = (*TokenSerializer.Meta.fields, "token")


class NewTokenSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    read_only = serializers.BooleanField(default=False)  # type: ignore[assignment]
    projects = serializers.ListField(
        child=serializers.SlugField(), allow_null=True, default=None, min_length=1
    )
    expires_at = serializers.DateTimeField(allow_null=True, default=None)


class Tokens(OrgAPI):
    roles, whole_org, shown_once = ANYONE, True, ("token",)
    serializer_class = TokenSerializer

    @cached_property
    def slugs(self) -> dict[int, str]:
        return dict(projects_of(self.member).values_list("pk", "slug"))

    @extend_schema(operation_id="tokens_list", responses=TokenSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(tokens_of(self.member))

    @extend_schema(request=NewTokenSerializer, responses={201: IssuedTokenSerializer})
    def post(self, request: Request) -> Response:
        body = self.valid(NewTokenSerializer)
        if body["projects"]:
            body["projects"] = projects_by_slug(self.member, body["projects"], "projects")
        token, secret = issue_token(self.member, **body)
        return Response(self.get_serializer(token).data | {"token": secret}, status=201)


class TokenDetail(OrgAPI):
    roles = ANYONE
    serializer_class = TokenSerializer

    def delete(self, request: Request, pk: int) -> Response:
        revoke_token(self.member, get_object_or_404(tokens_of(self.member), pk=pk))
        return Response(status=204)
