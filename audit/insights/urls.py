from django.urls import path

from audit.insights import views

urlpatterns = [
    path("insights", views.DefinitionsView.as_view()),
    path("insights/<str:key>/volume", views.VolumeView.as_view()),
    path("insights/<str:key>/heat", views.HeatView.as_view()),
    path("insights/<str:key>/paths", views.PathsView.as_view()),
    path("insights/<str:key>/incidents", views.IncidentsView.as_view()),
    path("insights/<str:key>/waiting", views.WaitingView.as_view()),
    path("insights/<str:key>/tokens", views.TokensView.as_view()),
    path("insights/<str:key>/cost", views.CostView.as_view()),
    path("insights/<str:key>/verdicts", views.VerdictsView.as_view()),
    path("insights/<str:key>/shares/<int:id>", views.SidesView.as_view()),
    path("insights/<str:key>/elements", views.NamesView.as_view()),
]
