from django.urls import path

from modeler.trials import views

urlpatterns = [
    path("connectors", views.ConnectorsView.as_view()),
    path("connections", views.ConnectionsView.as_view()),
    path("connections/test", views.ConnectionTestView.as_view()),
    path("connections/openapi", views.OpenApiView.as_view()),
    path("agents/try", views.AgentTrialView.as_view()),
]
