from django.urls import path

from annotations.guidelines import api, views

project_pages = [
    path("quality/guidelines/", views.guidelines, name="guidelines"),
    path("quality/guidelines/<int:number>/", views.guidelines, name="guidelines-version"),
    path("quality/guidelines/edit/", views.edit, name="guidelines-edit"),
    path("quality/guidelines/preview/", views.preview, name="guidelines-preview"),
]
project_api = [
    path("guidelines/", api.GuidelinesVersions.as_view(), name="api-guidelines"),
    path(
        "guidelines/<int:number>/", api.GuidelinesVersion.as_view(), name="api-guidelines-version"
    ),
]
