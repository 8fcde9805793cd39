"""The checks that every page and REST route makes before it does anything."""

from collections.abc import Iterator
from contextlib import contextmanager

from allauth.mfa.utils import is_mfa_enabled
from django.core.exceptions import PermissionDenied
from django.utils import timezone
from django.utils.translation import gettext as _

from tenants.errors import Conflict, Refused
from tenants.models import Membership, Project
from tenants.rls import tenant
from tenants.roles import Roles
from tenants.selectors import get_project

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


@contextmanager
def acting_as(member: Membership) -> Iterator[None]:
    """A request's transaction, in its organization and that organization's time zone."""
    with tenant(member.org_id), timezone.override(member.org.zone):
        yield


def after_rollback(member: Membership, error: Exception | None) -> None:
    if isinstance(error, Refused) and error.afterwards:
        with acting_as(member):
            error.afterwards()


def lacks_totp(member: Membership) -> bool:
    """Whether their browser must first set up the second step. Tokens do not sign in."""
    return member.org.require_totp and not is_mfa_enabled(member.user)


def admit(
    member: Membership, slug: str | None, roles: Roles, *, writes: bool, when_archived: bool
) -> Project | None:
    """The project, if the address names one. Being outside it is 404, and comes before 403."""
    project = get_project(member, slug) if slug else None
    if member.role not in roles:
        raise PermissionDenied(_("Your role does not allow this."))
    if writes and (token := member.token):
        if token.read_only:
            raise PermissionDenied(_("This token may only read."))
        if token.project_ids is not None and project is None:
            raise PermissionDenied(_("This token is limited to its projects."))
    if writes and project and project.archived_at and not when_archived:
        raise Conflict(_("This project is archived. Restore it to change anything."))
    return project
