"""Reading the addresses of other servers as people paste them."""

import re
from typing import Any
from urllib.parse import quote

import environ
import psycopg
from django.core.exceptions import ImproperlyConfigured
from psycopg.conninfo import conninfo_to_dict

_CREDENTIALS = re.compile(r"([a-z+]+://)([^/?:]*:.*)(@[^@]*)", re.DOTALL)


def escaped(url: str) -> str:
    """Generated passwords hold `/`, `@`, `#` and the like. What is already escaped stays so."""
    found = _CREDENTIALS.fullmatch(url.strip())
    if not found or re.search(r"\?\w+=", found[2]):  # That `@` belongs to an option.
        return url.strip()
    credentials = re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", found[2])
    user, _, password = credentials.partition(":")
    return f"{found[1]}{quote(user, safe='%')}:{quote(password, safe='%')}{found[3]}"


def database(name: str, url: str) -> dict[str, Any]:
    try:
        return conninfo_to_dict(escaped(url))
    except psycopg.ProgrammingError:  # Its message may quote the password.
        raise ImproperlyConfigured(
            f"{name} must look like postgresql://user:password@host/name?sslmode=require"
        ) from None


def mail(url: str) -> dict[str, Any]:
    try:
        server: dict[str, Any] = environ.Env.email_url_config(escaped(url))
    except (ImproperlyConfigured, ValueError):
        raise ImproperlyConfigured(
            "PRM_EMAIL_URL must look like smtp+tls://user:password@host:587"
        ) from None
    usual = 465 if server.get("EMAIL_USE_SSL") else 587 if server.get("EMAIL_USE_TLS") else 25
    return server | {"EMAIL_PORT": server["EMAIL_PORT"] or usual}
