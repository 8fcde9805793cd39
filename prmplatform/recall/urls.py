from django.urls import path

from prmplatform.recall import api, views

project_pages = [
    path("quality/bad-work/", views.bad_work, name="bad-work"),
    path("quality/labelers/<int:pk>/void/", views.void, name="void"),
    path("quality/sources/", views.sources, name="outside-sources"),
    path("quality/sources/<int:pk>/void/", views.void_source, name="void-source"),
    path("quality/voidings/<int:pk>/", views.voiding, name="voiding"),
]
project_api = [
    path("quality/labelers/<int:pk>/void/", api.Void.as_view(), name="api-void"),
    path("quality/sources/", api.OutsideSources.as_view(), name="api-outside-sources"),
    path("quality/sources/<int:pk>/void/", api.VoidSource.as_view(), name="api-void-source"),
    path("quality/voidings/", api.Voidings.as_view(), name="api-voidings"),
    path("quality/voidings/<int:pk>/undo/", api.UndoVoiding.as_view(), name="api-voiding-undo"),
]
