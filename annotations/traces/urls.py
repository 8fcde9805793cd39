from django.urls import path

from annotations.traces import api

project_api = [
    path("traces/<int:pk>/", api.TraceDetail.as_view(), name="api-trace"),
]
