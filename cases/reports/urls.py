from django.urls import path

from cases.reports import views

urlpatterns = [
    path("reports", views.Reports.as_view()),
    path("reports.csv", views.ReportAsCsv.as_view()),
    path("reports.xlsx", views.ReportAsXlsx.as_view()),
    path("reports/followed", views.FollowedReports.as_view()),
    path("views/<int:id>/following", views.OneFollowing.as_view()),
]
