from django.urls import path

from scoring import api, views

_ONE = "reward-models/<int:pk>/"
_KEEP = f"{_ONE}second-look/<int:trace>/keep/"

project_pages = [
    path("reward-models/", views.reward_models, name="reward-models"),
    path("reward-models/new/", views.edit, name="reward-model-new"),
    path(_ONE, views.reward_model, name="reward-model"),
    path(f"{_ONE}edit/", views.edit, name="reward-model-edit"),
    path(f"{_ONE}delete/", views.delete, name="reward-model-delete"),
    path(_KEEP, views.keep_label, name="reward-model-keep"),
]
project_api = [
    path("score-imports/", api.ScoreImports.as_view(), name="api-score-imports"),
    path("score-inputs/", api.ScoreInputs.as_view(), name="api-score-inputs"),
    path("reward-models/", api.RewardModels.as_view(), name="api-reward-models"),
    path(_ONE, api.RewardModelDetail.as_view(), name="api-reward-model"),
    path(f"{_ONE}scores/", api.Scores.as_view(), name="api-reward-model-scores"),
    path(f"{_ONE}fetch/", api.Fetch.as_view(), name="api-reward-model-fetch"),
    path(f"{_ONE}label-next/", api.LabelNext.as_view(), name="api-label-next"),
    path(f"{_ONE}second-look/", api.SecondLook.as_view(), name="api-second-look"),
    path(_KEEP, api.KeepLabel.as_view(), name="api-second-look-keep"),
]
