from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.utils.http import parse_header_parameters

from tenants.models import AuditEvent, Membership, Project
from tenants.prepared import save


def record(
    actor: Membership | None, action: str, project: Project | None = None, /, **details: Any
) -> None:
    """Log an act such as "export.created". `details` are JSON values, never trace text or keys."""
    event = AuditEvent(actor=actor, action=action, details=details)
    if project:
        event.project_pk, event.project_slug = project.pk, project.slug
    save(event)


def record_download(
    actor: Membership, project: Project | None, request: HttpRequest, response: HttpResponseBase
) -> None:
    """Log the response if it hands over a file. Every page and REST route passes through here."""
    disposition = response.get("Content-Disposition", "")
    if not disposition.startswith("attachment") or request.method == "HEAD":
        return
    details = {
        "file": parse_header_parameters(disposition)[1].get("filename"),
        "path": request.path,
        "range": response.get("Content-Range"),
        "token": actor.token.name if actor.token else None,
    }
    record(actor, "file.downloaded", project, **details)
