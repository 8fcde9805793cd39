from django.urls import path

from annotations.adjudication import api, views

project_pages = [
    path("disputes/", views.disputes, name="disputes"),
    path("disputes/next/", views.next_dispute, name="next-dispute"),
    path("disputes/<int:pk>/", views.adjudicate, name="adjudicate"),
    path("disputes/<int:pk>/reopen/", views.reopen, name="reopen-decision"),
    path("overruled/", views.overruled_list, name="overruled"),
    path("overruled/<int:pk>/", views.decision, name="decision"),
]
project_api = [
    path("disputes/", api.Disputes.as_view(), name="api-disputes"),
    path("disputes/next/", api.NextDispute.as_view(), name="api-next-dispute"),
    path("traces/<int:pk>/adjudication/", api.Adjudication.as_view(), name="api-adjudication"),
    path("traces/<int:pk>/adjudication/lease/", api.DecisionLease.as_view(), name="api-hearing"),
    path("traces/<int:pk>/reference/", api.Reference.as_view(), name="api-reference"),
    path("overruled/", api.Overruled.as_view(), name="api-overruled"),
]
