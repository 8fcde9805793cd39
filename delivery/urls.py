from django.urls import path

from delivery import api, audit_views, views

project_pages = [
    path("deliveries/", views.deliveries, name="deliveries"),
    path("deliveries/<int:pk>/", views.batch_page, name="delivery"),
    path("deliveries/<int:pk>/release/", views.release, name="delivery-release"),
    path("deliveries/<int:pk>/withdraw/", views.withdraw, name="delivery-withdraw"),
    path("deliveries/<int:pk>/accept/", views.accept, name="delivery-accept"),
    path("deliveries/<int:pk>/reject/", views.reject, name="delivery-reject"),
    path("deliveries/<int:pk>/audit/", audit_views.draw_more, name="delivery-draw"),
    path("deliveries/<int:pk>/audit/<int:trace>/", audit_views.audit, name="delivery-audit"),
]
_BATCH = "batches/<int:pk>/"
project_api = [
    path(f"{_BATCH}release/", api.ReleaseBatch.as_view(), name="api-batch-release"),
    path(f"{_BATCH}withdraw/", api.WithdrawBatch.as_view(), name="api-batch-withdraw"),
    path(f"{_BATCH}accept/", api.AcceptBatch.as_view(), name="api-batch-accept"),
    path(f"{_BATCH}reject/", api.RejectBatch.as_view(), name="api-batch-reject"),
    path(f"{_BATCH}releases/", api.Releases.as_view(), name="api-releases"),
    path(f"{_BATCH}releases/<int:number>/findings/", api.Findings.as_view(), name="api-findings"),
    path(f"{_BATCH}audit/", api.Audit.as_view(), name="api-batch-audit"),
    path(f"{_BATCH}audit/<int:trace>/", api.AuditTrace.as_view(), name="api-batch-audit-trace"),
]
