from typing import Any

from django.urls import reverse

from tenants.models import Project


def variables(request: Any, project: Project, token: str) -> dict[str, str]:
    """What points an OpenTelemetry SDK at a project. It appends `v1/traces` by itself."""
    path = reverse("api-otlp", args=[project.org.slug, project.slug]).removesuffix("/v1/traces")
    return {
        "OTEL_EXPORTER_OTLP_ENDPOINT": request.build_absolute_uri(path),
        "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization=Bearer%20{token}",
    }
