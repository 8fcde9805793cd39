"""Sign-ins in the audit log of each organization that the person is an active member of."""

from typing import Any

from allauth.account.adapter import get_adapter
from allauth.account.internal.flows.login import get_authentication_records
from allauth.core import context
from allauth.mfa.base.forms import AuthenticateForm
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from tenants import audit
from tenants.fields import printable
from tenants.models import User
from tenants.rls import tenant
from tenants.selectors import memberships_of

_METHODS = {"password": "password", "socialaccount": "single sign-on", "mfa": "second step"}


def record_sign_in(request: HttpRequest, user: User) -> None:
    used = (_METHODS.get(record["method"]) for record in get_authentication_records(request, user))
    _record(request, user, "sign_in.succeeded", using=list(dict.fromkeys(filter(None, used))))


def record_wrong_password(request: HttpRequest, email: str) -> None:
    """An address without an account belongs to no organization, and may be a mistyped password."""
    if user := User.objects.filter(email=printable(email).lower()).first():
        _record(request, user, "sign_in.failed", reason="wrong password")


class SecondStepForm(AuthenticateForm):
    def clean_code(self) -> str:
        try:
            return str(super().clean_code())
        except ValidationError as error:
            if error.code == "incorrect_code":
                _record(context.request, self.user, "sign_in.failed", reason="wrong code")
            raise


def _record(request: HttpRequest, user: User, action: str, **details: Any) -> None:
    ip = get_adapter(request).get_client_ip(request)
    for member in memberships_of(user):
        with tenant(member.org_id):
            audit.record(member, action, ip=ip, **details)
