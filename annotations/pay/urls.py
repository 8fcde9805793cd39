from django.urls import path

from annotations.pay import api, views

project_pages = [
    path("quality/rates/", views.rates, name="rates"),
    path("quality/rates/<int:pk>/delete/", views.delete_rate, name="rate-delete"),
]
org_pages = [path("timesheet/", views.timesheet_page, name="timesheet")]
project_api = [
    path("rates/", api.Rates.as_view(), name="api-rates"),
    path("rates/<int:pk>/", api.RateDetail.as_view(), name="api-rate"),
]
org_api = [
    path("timesheet/", api.TimesheetJSON.as_view(), name="api-timesheet"),
    path("timesheet/csv/", api.TimesheetCSV.as_view(), name="api-timesheet-csv"),
]
