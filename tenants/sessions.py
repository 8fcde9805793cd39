"""Django's database sessions and allauth's backend, with the two lookups of every page prepared."""

from typing import Any

from allauth.account.auth_backends import AuthenticationBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from tenants.models import User
from tenants.prepared import Select

_live_session = Select(Session, "session_key = %(key)s AND expire_date > %(now)s")
_active_user = Select(User, "id = %(pk)s AND is_active")


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        for session in _live_session(key=self.session_key, now=timezone.now()):
            return self.decode(session.session_data)
        return super().load()  # which also forgets the key


class Backend(AuthenticationBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(iter(_active_user(pk=user_id)), None)
