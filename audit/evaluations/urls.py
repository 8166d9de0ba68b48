from django.urls import path

from audit.evaluations import views

urlpatterns = [
    path("evaluations", views.EvaluationsView.as_view()),
    path("evaluations/steps", views.StepsView.as_view()),
    path("evaluations/<int:id>", views.EvaluationView.as_view()),
    path("evaluations/<int:id>/cases", views.CasesView.as_view()),
    path("evaluations/<int:id>/cancel", views.CancelView.as_view()),
]
