from django.urls import path

from annotations.review import api, feedback_api, views

project_pages = [
    path("reviews/", views.reviews, name="reviews"),
    path("reviews/next/", views.take_next, name="next-review"),
    path("reviews/<int:pk>/", views.review, name="review"),
    path("feedback/", views.all_feedback, name="all-feedback"),
    path("feedback/<int:pk>/", views.feedback, name="feedback"),
]
_ROUTES = [
    ("reviews/", api.Reviews, "reviews"),
    ("reviews/next/", api.NextReview, "next-review"),
    ("reviews/<int:pk>/", api.ReviewDetail, "review"),
    ("reviews/<int:pk>/hold/", api.Hold, "review-hold"),
    ("reviews/<int:pk>/accept/", api.Accept, "review-accept"),
    ("reviews/<int:pk>/correct/", api.Correct, "review-correct"),
    ("reviews/<int:pk>/send-back/", api.SendBack, "review-send-back"),
    ("figures/", feedback_api.OwnFigures, "own-figures"),
    ("feedback/", feedback_api.AllFeedback, "all-feedback"),
    ("rework/", feedback_api.Rework, "rework"),
    ("assignments/<int:pk>/feedback/", feedback_api.Feedback, "feedback"),
]
project_api = [path(route, view.as_view(), name=f"api-{name}") for route, view, name in _ROUTES]
