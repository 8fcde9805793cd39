from django.urls import path

from annotations.questions import api, views

project_pages = [
    path("questions/", views.question_list, name="questions"),
    path("questions/<int:pk>/", views.question, name="question"),
    path("questions/<int:pk>/example/", views.example, name="question-example"),
]
project_api = [
    path("questions/", api.Questions.as_view(), name="api-questions"),
    path("questions/<int:pk>/", api.QuestionDetail.as_view(), name="api-question"),
    path("questions/<int:pk>/answer/", api.Answer.as_view(), name="api-question-answer"),
    path("questions/<int:pk>/example/", api.Example.as_view(), name="api-question-example"),
]
