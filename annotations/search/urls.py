from django.urls import path

from annotations.search import api, table_api

project_api = [
    path("traces/", api.Traces.as_view(), name="api-traces"),
    path("traces/counts/", table_api.Counts.as_view(), name="api-trace-counts"),
    path("tasks/", table_api.Tasks.as_view(), name="api-tasks"),
    path("views/", table_api.SavedViews.as_view(), name="api-views"),
    path("views/<int:pk>/", table_api.SavedViewDetail.as_view(), name="api-view"),
    path("search-index/", api.SearchIndex.as_view(), name="api-search-index"),
    path("trace-updates/", api.TraceUpdates.as_view(), name="api-trace-updates"),
]
