from django.urls import path

from annotations.importing import api, views

project_pages = [
    path("imports/", views.imports, name="imports"),
    path("imports/new/<slug:key>/", views.preview, name="import-preview"),
    path("imports/labels/", views.label_import, name="label-import"),
    path("imports/<int:pk>/", views.detail, name="import"),
    path("imports/<int:pk>/undo/", views.undo, name="import-undo"),
    path("imports/<int:pk>/replace/", views.replace, name="import-replace"),
    path("imports/mapping/remove/", views.remove_mapping, name="import-mapping-remove"),
]
project_api = [
    path("imports/", api.Imports.as_view(), name="api-imports"),
    path("imports/preview/", api.ImportPreview.as_view(), name="api-import-preview"),
    path("imports/<int:pk>/undo/", api.ImportUndo.as_view(), name="api-import-undo"),
    path("imports/<int:pk>/replace/", api.ImportReplace.as_view(), name="api-import-replace"),
    path("imports/mapping/", api.ImportMapping.as_view(), name="api-import-mapping"),
    path("label-imports/", api.LabelImports.as_view(), name="api-label-imports"),
]
