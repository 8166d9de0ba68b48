from django.urls import path

from audit.scorecards import views

urlpatterns = [
    path("scorecards", views.TotalsView.as_view()),
    path("scorecards/steps", views.StepsView.as_view()),
    path("scorecards/report", views.ReportView.as_view()),
    path("scorecards/what-if", views.WhatIfView.as_view()),
    path("scorecards/disagreements", views.DisagreementsView.as_view()),
    path("scorecards/stops", views.StopsView.as_view()),
    path("scorecards/stops/release", views.ReleaseView.as_view()),
    path("cases/<uuid:id>/answers", views.AnswersView.as_view()),
    path("cases/<uuid:id>/mistakes", views.MistakesView.as_view()),
]
