from django.urls import path

from annotations.guidelines import api, views

project_pages = [
    path("quality/guidelines/", views.guidelines, name="guidelines"),
    path("quality/guidelines/<int:number>/", views.guidelines, name="guidelines-version"),
    path("quality/guidelines/changes/", views.changes, name="guidelines-changes"),
    path(
        "quality/guidelines/<int:number>/acknowledge/",
        views.acknowledge_version,
        name="guidelines-acknowledge",
    ),
    path("quality/guidelines/edit/", views.edit, name="guidelines-edit"),
    path("quality/guidelines/preview/", views.preview, name="guidelines-preview"),
]
project_api = [
    path("guidelines/", api.GuidelinesVersions.as_view(), name="api-guidelines"),
    path("guidelines/changes/", api.GuidelinesChanges.as_view(), name="api-guidelines-changes"),
    path("guidelines/unacknowledged/", api.Unacknowledged.as_view(), name="api-unacknowledged"),
    path(
        "guidelines/<int:number>/acknowledge/",
        api.Acknowledge.as_view(),
        name="api-guidelines-acknowledge",
    ),
    path(
        "guidelines/<int:number>/", api.GuidelinesVersion.as_view(), name="api-guidelines-version"
    ),
]
