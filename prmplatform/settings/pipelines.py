"""The REST API: its conventions, limits and schema."""

from typing import Any

import environ

_env = environ.Env()

# For each token or signed-in person, in each web process. 0 turns the limit off.
PRM_API_REQUESTS_PER_MINUTE = _env.int("PRM_API_REQUESTS_PER_MINUTE", 18_000)
PRM_API_MAX_BODY_BYTES = _env.int("PRM_API_MAX_BODY_BYTES", 10 * 2**20)

# Live traces: one request after unpacking, an organization's rate in each web process, and what
# may wait in one project.
PRM_LIVE_REQUEST_MB = _env.float("PRM_LIVE_REQUEST_MB", 32)
PRM_LIVE_MB_PER_SECOND = _env.float("PRM_LIVE_MB_PER_SECOND", 20)
PRM_LIVE_BACKLOG_MB = _env.float("PRM_LIVE_BACKLOG_MB", 2000)
PRM_LIVE_BACKLOG_TRACES = _env.int("PRM_LIVE_BACKLOG_TRACES", 50_000)

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "tenants.rest.auth.BearerToken",
        "tenants.rest.auth.BrowserSession",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_THROTTLE_CLASSES": ["tenants.rest.throttle.PerMinute"],
    "DEFAULT_PARSER_CLASSES": [
        "tenants.rest.media.JSONParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["tenants.rest.media.JSONRenderer"],
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_PAGINATION_CLASS": "tenants.rest.pagination.ByCursor",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "tenants.rest.problems.handle",
    "URL_FORMAT_OVERRIDE": None,  # `format` is a word of our own
    "PAGE_SIZE": 100,
}
SPECTACULAR_SETTINGS: dict[str, Any] = {
    "TITLE": "PRM Platform",
    "DESCRIPTION": "Send `Authorization: Bearer TOKEN`. Create tokens in your account's menu.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": r"/api/v1(/orgs/\{org\}(/projects/\{slug\}(?=/.))?)?",
    "COMPONENT_SPLIT_REQUEST": True,
    # Choices stay beside their field: many share a name, such as `kind`, and differ.
    "POSTPROCESSING_HOOKS": ["prmplatform.reference.schema.add_conventions"],
}
