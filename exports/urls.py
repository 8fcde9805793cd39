from django.urls import path

from exports import api, dataset_api, dataset_views, views

project_pages = [
    path("exports/", views.history, name="exports"),
    path("exports/new/", views.new, name="export-new"),
    path("exports/preview/", views.trial, name="export-preview"),
    path("exports/<int:pk>/", views.detail, name="export"),
    path("exports/<int:pk>/zip/", views.archive, name="export-zip"),
    path("exports/<int:pk>/rebuild/", views.rebuild, name="export-rebuild"),
    path("exports/<int:pk>/delete/", views.delete, name="export-delete"),
    path("exports/datasets/<str:name>/", dataset_views.dataset, name="dataset"),
]
project_api = [
    path("exports/", api.Exports.as_view(), name="api-exports"),
    path("exports/preview/", api.ExportPreview.as_view(), name="api-export-preview"),
    path("exports/<int:pk>/", api.ExportDetail.as_view(), name="api-export"),
    path("exports/<int:pk>/rebuild/", api.ExportRebuild.as_view(), name="api-export-rebuild"),
    path("exports/<int:pk>/files/<str:name>", api.ExportFile.as_view(), name="api-export-file"),
    path("datasets/", dataset_api.Datasets.as_view(), name="api-datasets"),
    path("datasets/<str:name>/", dataset_api.DatasetDetail.as_view(), name="api-dataset"),
    path(
        "datasets/<str:name>/versions/",
        dataset_api.DatasetVersions.as_view(),
        name="api-dataset-versions",
    ),
    path(
        "datasets/<str:name>/changes/",
        dataset_api.DatasetChanges.as_view(),
        name="api-dataset-changes",
    ),
]
org_api = [path("export-formats/", api.ExportFormats.as_view(), name="api-export-formats")]
