from django.urls import path

from annotations.pay import api, views

project_pages = [
    path("quality/rates/", views.rates, name="rates"),
    path("quality/rates/<int:pk>/delete/", views.delete_rate, name="rate-delete"),
    path("quality/corrections/", views.add_correction, name="correction-new"),
    path("quality/corrections/<int:pk>/delete/", views.delete_correction, name="correction-delete"),
    path("traces/forecasts/", views.forecasts, name="forecasts"),
]
org_pages = [
    path("timesheet/", views.timesheet_page, name="timesheet"),
    path("timesheet/periods/", views.pay_periods, name="pay-periods"),
]
project_api = [
    path("corrections/", api.Corrections.as_view(), name="api-corrections"),
    path("corrections/<int:pk>/", api.CorrectionDetail.as_view(), name="api-correction"),
    path("forecasts/", api.Forecasts.as_view(), name="api-forecasts"),
    path("rates/", api.Rates.as_view(), name="api-rates"),
    path("rates/<int:pk>/", api.RateDetail.as_view(), name="api-rate"),
]
org_api = [
    path("pay-periods/", api.PayPeriods.as_view(), name="api-pay-periods"),
    path("timesheet/", api.TimesheetJSON.as_view(), name="api-timesheet"),
    path("timesheet/csv/", api.TimesheetCSV.as_view(), name="api-timesheet-csv"),
]
