from django.urls import path

from annotations.quality import api, views

project_pages = [
    path("quality/", views.quality, name="quality"),
    path("quality/labelers/<int:pk>/", views.change_labeler_status, name="standing"),
    path("quality/traces/", views.known_traces, name="known-traces"),
    path("quality/traces/<int:pk>/", views.known_trace, name="known-trace"),
]
_ROUTES = [
    ("quality/", api.QualitySettings, "quality"),
    ("quality/traces/", api.KnownTraces, "known-traces"),
    ("quality/traces/<int:pk>/explanation/", api.Explain, "explanation"),
    ("quality/labelers/", api.LabelerStatuses, "standings"),
    ("quality/labelers/<int:pk>/", api.ChangeLabelerStatus, "standing"),
    ("quality/labelers/<int:pk>/reviews/", api.RequestReviews, "request-reviews"),
]
project_api = [path(route, view.as_view(), name=f"api-{name}") for route, view, name in _ROUTES]
