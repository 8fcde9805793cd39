"""Each feature lists its routes by where they hang: see `PREFIXES`."""

from importlib import import_module

from django.urls import URLPattern, URLResolver, include, path
from django.views.decorators.cache import cache_control
from django.views.i18n import JavaScriptCatalog

PREFIXES = {
    "project_pages": "o/<slug:org>/p/<slug:slug>/",
    "org_pages": "o/<slug:org>/",
    "project_api": "api/v1/orgs/<slug:org>/projects/<slug:slug>/",
    "org_api": "api/v1/orgs/<slug:org>/",
    "urlpatterns": "",
}
FEATURES = [
    "annotations.labeling",
    "annotations.display",
    "annotations.traces",
    "annotations.search",
    "annotations.importing",
    "annotations.assigning",
    "annotations.adjudication",
    "annotations.review",
    "annotations.quality",
    "annotations.guidelines",
    "annotations.questions",
    "annotations.calibration",
    "annotations.pay",
    "annotations.samples",
    "jobs",
    "jobs.webhooks",
    "exports",
    "delivery",
    "analytics",
    "judges",
    "scoring",
    "live",
    "redaction",
    "prmplatform.dashboards",
    "prmplatform.inbox",
    "prmplatform.projects",
    "prmplatform.people",
    "prmplatform.recall",
    "prmplatform.reference",
    "prmplatform.ops",
]

_modules = [import_module(f"{name}.urls") for name in FEATURES]
_catalog = cache_control(private=True, max_age=3600)(
    JavaScriptCatalog.as_view(packages=["tenants"])
)

urlpatterns: list[URLPattern | URLResolver] = [
    *(
        path(prefix, include([route for module in _modules for route in getattr(module, key, [])]))
        for key, prefix in PREFIXES.items()
    ),
    path("i18n.js", _catalog, name="javascript-catalog"),
]
handler500 = "prmplatform.ops.full_disk.server_error"
