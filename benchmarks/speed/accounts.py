"""Signed-in people, made on the server's side: 200 sign-ins would only measure password hashing."""

import json

from django.conf import settings
from django.test import Client

from prmplatform.people.services.accounts import add_member
from tenants.tokens import create_token


def print_accounts(org: str, labelers: int) -> None:
    """The lead first, as one line of JSON."""
    accounts = []
    for name in ("lead", *(f"labeler{number}" for number in range(labelers))):
        member = add_member(f"{name}@{org}.example.com", org, name.rstrip("0123456789"))
        browser = Client()
        browser.force_login(member.user)
        cookies = {settings.SESSION_COOKIE_NAME: browser.session.session_key}
        token = create_token(member, "Benchmark")[1]
        accounts.append({"email": member.user.email, "cookies": cookies, "token": token})
    print(json.dumps(accounts))
