from django.urls import path

from annotations.search import api

project_api = [
    path("traces/", api.Traces.as_view(), name="api-traces"),
    path("search-index/", api.SearchIndex.as_view(), name="api-search-index"),
    path("trace-updates/", api.TraceUpdates.as_view(), name="api-trace-updates"),
]
