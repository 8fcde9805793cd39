from django.urls import path

from annotations.calibration import api, views

project_pages = [
    path("quality/calibration/", views.round_list, name="calibrations"),
    path("quality/calibration/<int:pk>/", views.round_page, name="calibration"),
]
project_api = [
    path("calibrations/", api.Rounds.as_view(), name="api-calibrations"),
    path("calibrations/<int:pk>/", api.RoundDetail.as_view(), name="api-calibration"),
    path("calibrations/<int:pk>/close/", api.CloseRound.as_view(), name="api-calibration-close"),
]
