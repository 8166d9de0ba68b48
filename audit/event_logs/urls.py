from django.urls import path

from audit.event_logs import views

urlpatterns = [
    path("insights/<str:key>/log.xes", views.XesView.as_view()),
    path("insights/<str:key>/log.jsonocel", views.OcelView.as_view()),
]
