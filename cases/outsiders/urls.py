from django.urls import path

from cases.outsiders import views

urlpatterns = [path("tasks/<uuid:id>/link", views.MakeLinkView.as_view())]

public_patterns = [
    path("forms/<str:key>", views.FormView.as_view()),
    path("forms/<str:key>/files", views.FormFilesView.as_view()),
    path("task", views.TaskView.as_view()),
    path("task/files", views.TaskFilesView.as_view()),
    path("task/files/<str:sha256>", views.TaskFileView.as_view()),
]
