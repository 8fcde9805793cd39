from django.urls import path

from annotations.assigning import api, rollouts, table, views

project_pages = [
    path("traces/count/", views.count, name="traces-count"),
    path("traces/confirm/", views.confirm, name="traces-confirm"),
    path("traces/", table.table, name="traces"),
    path("traces/menus/", table.menus, name="traces-menus"),
    path("traces/complete/", table.complete, name="traces-complete"),
    path("traces/<int:pk>/preview/", rollouts.preview, name="trace-preview"),
    path("traces/<int:pk>/task/", rollouts.task, name="task"),
    path("traces/act/", views.act, name="traces-act"),
    path("traces/filters/", views.save_filter, name="save-filter"),
    path("traces/skips/", views.skips, name="skips"),
    path("traces/batches/", views.batch_list, name="batches"),
    path("traces/batches/<int:pk>/", views.change_batch, name="batch"),
]
project_api = [
    path("traces/bulk/preview/", api.BulkPreview.as_view(), name="api-bulk-preview"),
    path("traces/bulk/", api.Bulk.as_view(), name="api-bulk"),
    path("batches/", api.Batches.as_view(), name="api-batches"),
    path("batches/<int:pk>/", api.BatchDetail.as_view(), name="api-batch"),
    path("skips/", api.Skips.as_view(), name="api-skips"),
    path("leases/", api.Leases.as_view(), name="api-leases"),
]
