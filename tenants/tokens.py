"""API tokens. Only a hash is stored; a token is shown once."""

import secrets
from collections.abc import Collection
from datetime import datetime

from django.utils import timezone
from django.utils.translation import gettext as _

from tenants import audit
from tenants.errors import Invalid
from tenants.models import Membership, Project, Token
from tenants.secrets import digest


def create_token(
    member: Membership,
    name: str,
    *,
    read_only: bool = False,
    project_ids: list[int] | None = None,
    expires_at: datetime | None = None,
    send_only: bool = False,
) -> tuple[Token, str]:
    secret = f"prm_{secrets.token_urlsafe(32)}"
    token = Token.objects.create(
        member=member,
        name=name,
        digest=digest(secret),
        hint=secret[:10],
        read_only=read_only,
        send_only=send_only,
        project_ids=project_ids,
        expires_at=expires_at,
    )
    return token, secret


def issue_token(
    by: Membership,
    name: str,
    read_only: bool = False,
    projects: Collection[Project] | None = None,
    expires_at: datetime | None = None,
    send_only: bool = False,
) -> tuple[Token, str]:
    """A token for oneself. One made with a token expires no later than that one."""
    if expires_at and expires_at <= timezone.now():
        raise Invalid({"expires_at": _("Choose a time in the future.")})
    if by.token and by.token.expires_at:
        expires_at = min(expires_at or by.token.expires_at, by.token.expires_at)
    project_ids = None if projects is None else [project.pk for project in projects]
    limits = {"read_only": read_only} | ({"send_only": True} if send_only else {})
    audit.record(by, "token.created", name=name, **limits)
    return create_token(by, name, project_ids=project_ids, expires_at=expires_at, **limits)


def revoke_token(by: Membership, token: Token) -> None:
    audit.record(by, "token.revoked", name=token.name, email=token.member.user.email)
    token.delete()
