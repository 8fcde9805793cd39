from django.urls import path

from redaction import api, views

project_pages = [
    path("traces/<int:pk>/secret/", views.report, name="report-secret"),
    path("settings/secrets/", views.secrets, name="secrets"),
    path("settings/secrets/<int:pk>/dismiss/", views.dismiss, name="secret-dismiss"),
    path("settings/removals/<int:pk>/again/", views.again, name="removal-again"),
]
project_api = [
    path("traces/<int:pk>/secret-reports/", api.ReportSecret.as_view(), name="api-report-secret"),
    path("secret-reports/", api.SecretReports.as_view(), name="api-secret-reports"),
    path("secret-reports/<int:pk>/", api.SecretReportDetail.as_view(), name="api-secret-report"),
    path("removals/", api.Removals.as_view(), name="api-removals"),
    path("removals/<int:pk>/again/", api.RemovalAgain.as_view(), name="api-removal-again"),
]
