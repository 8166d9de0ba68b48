from django.urls import path

from modeler.api import deployments

urlpatterns = [
    path("deployments", deployments.DeploymentsView.as_view()),
    path("definitions", deployments.DefinitionsView.as_view()),
]
