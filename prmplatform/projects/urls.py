from django.urls import path

from prmplatform.projects import access_api, access_views, api, config_views, views

org_pages = [path("new-project/", views.new_project, name="project-new")]
project_pages = [
    path("settings/", views.settings, name="project-settings"),
    path("settings/config/", config_views.editor, name="project-config"),
    path("settings/config/preview/", config_views.preview, name="project-config-preview"),
    path("settings/versions/", config_views.versions, name="project-versions"),
    path("people/", access_views.people, name="project-people"),
    path("settings/archive/", access_views.archive, name="project-archive"),
    path("settings/erase/", access_views.erase, name="project-erase"),
]
org_api = [path("projects/", api.Projects.as_view(), name="api-projects")]
project_api = [
    path("", api.ProjectDetail.as_view(), name="api-project"),
    path("config/effects/", api.ConfigEffects.as_view(), name="api-config-effects"),
    path("versions/", api.Versions.as_view(), name="api-versions"),
    path("sources/", api.Sources.as_view(), name="api-sources"),
    path("access/", access_api.Access.as_view(), name="api-access"),
    path("archive/", access_api.Archive.as_view(), name="api-archive"),
    path("erase/", access_api.Erase.as_view(), name="api-erase"),
]
