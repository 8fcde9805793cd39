from copy import copy
from datetime import timedelta
from typing import Any

from django.http import QueryDict
from django.utils import timezone
from drf_spectacular.authentication import SessionScheme
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.request import Request

from tenants.models import Token, User
from tenants.prepared import Select
from tenants.secrets import digest


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        token = find_token(secret.strip())
        if token is None:
            raise AuthenticationFailed("This token is unknown, expired or revoked.")
        if token.send_only and not getattr(request.parser_context["view"], "receives", False):
            raise PermissionDenied("This token may only send traces.")
        return token.member.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerTokenSchema(OpenApiAuthenticationExtension):
    target_class = BearerToken
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class BrowserSession(SessionAuthentication):
    def enforce_csrf(self, request: Any) -> None:
        """By the header alone: looking for a form field would read an upload before any check."""
        bodiless = copy(request._request)
        bodiless.POST = QueryDict()
        super().enforce_csrf(bodiless)


class BrowserSessionSchema(SessionScheme):
    target_class = "tenants.rest.auth.BrowserSession"


_LAST_USED_PRECISION = timedelta(minutes=5)


_token = Select(
    Token,
    "digest = %(digest)s AND member.is_active AND member__user.is_active",
    ["member", "member__user", "member__org"],
)


def find_token(secret: str) -> Token | None:
    """The live token with this secret, with its membership, person and organization."""
    now = timezone.now()
    token = next(iter(_token(digest=digest(secret))), None)
    if token is None or token.expired:
        return None
    if not token.last_used_at or now - token.last_used_at > _LAST_USED_PRECISION:
        Token.objects.filter(pk=token.pk).update(last_used_at=now)
    return token
