from django.urls import path

from cases.casework import views

urlpatterns = [
    path("cases/<uuid:id>/plan", views.PlanView.as_view()),
    path("cases/<uuid:id>/plan/<int:node>/transition", views.TransitionView.as_view()),
    path("cases/<uuid:id>/plan/<int:node>/withheld", views.WithheldView.as_view()),
    path("cases/<uuid:id>/plan/<int:node>/items", views.PlanningView.as_view()),
    path("cases/<uuid:id>/plan/<int:node>/file", views.CaseFileView.as_view()),
]
