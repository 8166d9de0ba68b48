from django.urls import path

from modeler.decisions import views

urlpatterns = [
    path("decisions/try", views.TryView.as_view()),
    path("decisions/check", views.CheckView.as_view()),
    path("decisions/export", views.ExportView.as_view()),
    path("decisions/import", views.ImportView.as_view()),
    path("decisions/<str:key>/evaluate", views.EvaluateView.as_view()),
    path("expressions/check", views.ExpressionView.as_view()),
    path("expressions/functions", views.FunctionsView.as_view()),
]
