"""Where django-allauth asks for our rules."""

import logging
import time
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.base import AuthProcess
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from prmplatform.people.services.invitations import open_invitations, sign_up
from prmplatform.people.sign_ins import record_sign_in, record_wrong_password
from tenants import secrets
from tenants.fields import printable
from tenants.selectors import memberships_of

log = logging.getLogger(__name__)

FRESH_SECONDS = 300
_UNSAID = ("account/messages/logged_in.txt", "mfa/messages/recovery_codes_generated.txt")


class Accounts(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def login(self, request: HttpRequest, user: Any) -> None:
        super().login(request, user)
        request.session["signed_in_at"] = time.time()
        record_sign_in(request, user)

    def authentication_failed(self, request: HttpRequest, **credentials: Any) -> None:
        record_wrong_password(request, credentials.get("email") or "")

    def is_reauthentication_required(self, **about: Any) -> bool:
        """Not just after signing in, nor of someone who has only single sign-on to prove it by."""
        is_fresh = time.time() - self.request.session.get("signed_in_at", 0) < FRESH_SECONDS
        if is_fresh or not self.get_reauthentication_methods(self.request.user):
            return False
        return bool(super().is_reauthentication_required(**about))

    def add_message(
        self, request: HttpRequest, level: int, message_template: Any = None, *args: Any, **kw: Any
    ) -> None:
        if message_template not in _UNSAID:
            super().add_message(request, level, message_template, *args, **kw)

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """An error page would tell a stranger that the address has an account."""
        try:
            super().send_mail(template_prefix, email, context)
        except OSError:
            log.exception("The mail %s could not be sent", template_prefix)


class TwoStep(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return secrets.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        return secrets.decrypt(encrypted_text)

    def can_delete_authenticator(self, authenticator: Any) -> bool:
        return not memberships_of(authenticator.user).filter(org__require_totp=True).exists()


class SingleSignOn(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        """Someone new is let in if the provider vouches for an address that was invited."""
        if sociallogin.state.get("process") == AuthProcess.CONNECT:
            # It would attach any identity to whoever is signed in, and outlast their password.
            raise PermissionDenied("An account is linked by its address alone.")
        if sociallogin.is_existing:
            return
        verified = [found.email.lower() for found in sociallogin.email_addresses if found.verified]
        if invitation := open_invitations().filter(email__in=verified).order_by("pk").first():
            name = invitation.name or printable(sociallogin.user.name)[:200]
            sociallogin.connect(request, sign_up(invitation, invitation.email, name, password=None))

    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> Any:
        user = super().populate_user(request, sociallogin, data)
        user.name = str(data.get("name") or "")
        return user

    def on_authentication_error(self, request: HttpRequest, provider: Any, **about: Any) -> None:
        log.warning("Single sign-on failed: %r", about.get("exception") or about.get("error"))
