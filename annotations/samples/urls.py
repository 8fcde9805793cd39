from django.urls import path

from annotations.samples import api, views

project_pages = [
    path("reports/samples/", views.samples, name="samples"),
    path("reports/samples/<int:pk>/", views.change, name="sample"),
]
project_api = [
    path("samples/", api.Samples.as_view(), name="api-samples"),
    path("samples/<int:pk>/", api.SampleDetail.as_view(), name="api-sample"),
    path("samples/<int:pk>/traces/", api.SampleTraces.as_view(), name="api-sample-traces"),
]
