from django.urls import path

from audit.evidence import views

urlpatterns = [
    path("cases/<uuid:id>/evidence", views.EvidenceView.as_view()),
    path("cases/<uuid:id>/evidence/page", views.EvidencePageView.as_view()),
]
