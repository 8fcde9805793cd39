from django.urls import path

from prmplatform.dashboards import api, views

urlpatterns = [path("", views.home, name="home")]
org_pages = [path("", views.org_home, name="org-home")]
project_pages = [path("", views.project, name="project")]
project_api = [path("progress/", api.ProjectProgress.as_view(), name="api-progress")]
org_api = [path("attention/", api.Attention.as_view(), name="api-attention")]
