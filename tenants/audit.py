from typing import Any

from tenants.models import AuditEvent, Membership, Project


def record(
    actor: Membership | None, action: str, project: Project | None = None, /, **details: Any
) -> None:
    """Log an act such as "export.created". `details` are JSON values, never trace text or keys."""
    AuditEvent.objects.create(
        actor=actor,
        action=action,
        project_pk=project.pk if project else None,
        project_slug=project.slug if project else "",
        details=details,
    )
