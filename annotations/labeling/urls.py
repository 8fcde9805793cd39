from django.urls import path

from annotations.labeling import api, views

_ONE = "assignments/<int:pk>/"

project_pages = [
    path("label/", views.label, name="label"),
    path("label/guidelines/<int:pk>/", views.guidelines, name="label-guidelines"),
    path("assignments/", views.my_work, name="my-work"),
    path(_ONE, views.assignment, name="assignment"),
    path(f"{_ONE}submit/", views.submit, name="assignment-submit"),
    path(f"{_ONE}draft/", views.draft, name="assignment-draft"),
    path(f"{_ONE}skip/", views.pass_on, {"flag": False}, name="assignment-skip"),
    path(f"{_ONE}flag/", views.pass_on, {"flag": True}, name="assignment-flag"),
    path(f"{_ONE}ask/", views.ask, name="assignment-ask"),
    path(f"{_ONE}take-back/", views.take_back, name="assignment-take-back"),
]
project_api = [
    path("queue/next/", api.Next.as_view(), name="api-next"),
    path("assignments/", api.Assignments.as_view(), name="api-assignments"),
    path("assignments/<int:pk>/", api.AssignmentDetail.as_view(), name="api-assignment"),
    path("assignments/<int:pk>/submit/", api.Submit.as_view(), name="api-submit"),
    path("assignments/<int:pk>/draft/", api.Draft.as_view(), name="api-draft"),
    path("assignments/<int:pk>/skip/", api.Skip.as_view(), name="api-skip"),
    path("assignments/<int:pk>/flag/", api.Flag.as_view(), name="api-flag"),
    path("assignments/<int:pk>/ask/", api.Ask.as_view(), name="api-ask"),
    path("assignments/<int:pk>/take-back/", api.TakeBack.as_view(), name="api-take-back"),
]
