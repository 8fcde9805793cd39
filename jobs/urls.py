from django.urls import path

from jobs import api, views

org_pages = [
    path("jobs/<int:pk>/", views.progress, name="job-progress"),
    path("jobs/<int:pk>/details/", views.details, name="job"),
    path("jobs/<int:pk>/cancel/", views.cancel, name="job-cancel"),
]
org_api = [
    path("jobs/", api.Jobs.as_view(), name="api-jobs"),
    path("jobs/<int:pk>/", api.JobDetail.as_view(), name="api-job"),
    path("jobs/<int:pk>/cancel/", api.JobCancel.as_view(), name="api-job-cancel"),
]
