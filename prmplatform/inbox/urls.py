from django.urls import path

from prmplatform.inbox import api, views

org_pages = [
    path("inbox/", views.inbox, name="inbox"),
    path("inbox/<int:pk>/", views.open_notice, name="notice"),
    path("preferences/", views.preferences, name="preferences"),
]
org_api = [
    path("inbox/", api.Inbox.as_view(), name="api-inbox"),
    path("inbox/read/", api.MarkRead.as_view(), name="api-inbox-read"),
    path("me/preferences/", api.Preferences.as_view(), name="api-preferences"),
]
