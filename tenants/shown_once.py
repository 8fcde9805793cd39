"""Carrying a new secret across the redirect after a POST, so that a reload repeats nothing."""

import json
from typing import Any

from django.http import HttpRequest

from tenants.secrets import decrypt, encrypt


def keep_for(request: HttpRequest, path: str, secret: Any) -> None:
    """Encrypted, because sessions are stored in the database."""
    request.session[f"shown_once:{path}"] = encrypt(json.dumps(secret))


def take(request: HttpRequest) -> Any:
    """What was kept for this page, or None. The next request no longer finds it."""
    kept = request.method == "GET" and request.session.pop(f"shown_once:{request.path}", None)
    return json.loads(decrypt(kept)) if kept else None
