from django.urls import path

from live import api, receivers, views

project_pages = [
    path("imports/live/", views.arrivals, name="arrivals"),
    path("imports/live/token/", views.new_token, name="send-token"),
    path("imports/live/rules/new/", views.edit_rule, name="arrival-rule-new"),
    path("imports/live/rules/<int:pk>/", views.edit_rule, name="arrival-rule"),
    path("imports/live/rules/<int:pk>/delete/", views.delete_rule, name="arrival-rule-delete"),
]
project_api = [
    path("otlp/v1/traces", receivers.Spans.as_view(), name="api-otlp"),
    path("log/", receivers.Records.as_view(), name="api-log"),
    path("send-tokens/", api.SendTokens.as_view(), name="api-send-tokens"),
    path("arrivals/", api.Arrivals.as_view(), name="api-arrivals"),
    path("arrival-rules/", api.ArrivalRules.as_view(), name="api-arrival-rules"),
    path("arrival-rules/<int:pk>/", api.ArrivalRuleDetail.as_view(), name="api-arrival-rule"),
]
