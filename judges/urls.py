from django.urls import path

from judges import api, views
from judges.target import views as target_views
from judges.target.api import TargetAPI

project_pages = [
    path("judges/target/", target_views.target, name="target"),
    path("judges/target/remove/", target_views.remove, name="target-remove"),
    path("judges/", views.judges, name="judges"),
    path("judges/new/", views.edit, name="judge-new"),
    path("judges/<int:pk>/", views.judge, name="judge"),
    path("judges/<int:pk>/edit/", views.edit, name="judge-edit"),
    path("judges/<int:pk>/delete/", views.delete, name="judge-delete"),
    path("judges/<int:pk>/estimate/", views.estimate, name="judge-estimate"),
    path("judges/<int:pk>/versions/", views.versions, name="judge-versions"),
    path("judges/<int:pk>/versions/<int:number>/use/", views.use_version, name="judge-use-version"),
    path("judges/runs/<int:pk>/", views.run, name="judge-run"),
    path("judges/triage/", views.triage, name="triage"),
    path("judges/triage/<int:pk>/keep/", views.uphold, name="triage-uphold"),
]
project_api = [
    path("target/", TargetAPI.as_view(), name="api-target"),
    path("judges/", api.Judges.as_view(), name="api-judges"),
    path("judges/<int:pk>/", api.JudgeDetail.as_view(), name="api-judge"),
    path("judges/<int:pk>/runs/", api.Runs.as_view(), name="api-judge-runs"),
    path("judges/<int:pk>/estimate/", api.RunEstimate.as_view(), name="api-judge-estimate"),
    path("judges/<int:pk>/versions/", api.Versions.as_view(), name="api-judge-versions"),
    path(
        "judges/<int:pk>/versions/<int:number>/against/<int:before>/",
        api.VersionComparison.as_view(),
        name="api-judge-comparison",
    ),
    path(
        "judges/<int:pk>/versions/<int:number>/use/",
        api.UseVersion.as_view(),
        name="api-judge-use-version",
    ),
    path("judge-providers/", api.Providers.as_view(), name="api-judge-providers"),
    path("judge-prompt/", api.Prompt.as_view(), name="api-judge-prompt"),
    path("judge-runs/<int:pk>/", api.RunDetail.as_view(), name="api-judge-run"),
    path("judge-runs/<int:pk>/resume/", api.Resume.as_view(), name="api-judge-resume"),
    path("judge-runs/<int:pk>/replies/", api.Replies.as_view(), name="api-judge-replies"),
    path("suggestions/", api.Suggestions.as_view(), name="api-suggestions"),
    path("triage/", api.Triage.as_view(), name="api-triage"),
    path("triage/scores/", api.PanelScores.as_view(), name="api-panel-scores"),
    path("triage/doubts/", api.Doubts.as_view(), name="api-doubts"),
    path("triage/doubts/<int:pk>/keep/", api.Uphold.as_view(), name="api-uphold"),
]
