from django.urls import path

from audit import direct_callers, views
from audit.gate_rules.views import PastCallsView
from audit.recall.views import RecallView

urlpatterns = [
    path("cases/<uuid:id>/links", views.LinksView.as_view()),
    path("cases/<uuid:id>/sources/<str:hash>", views.SourceView.as_view()),
    path("cases/<uuid:id>/export", views.ExportView.as_view()),
    path("cases/<uuid:id>/replay", views.ReplayView.as_view()),
    path("cases/<uuid:id>/erase", views.ErasureView.as_view()),
    path("cases/<uuid:id>/legal-hold", views.LegalHoldView.as_view()),
    path("recall", RecallView.as_view()),
    path("checkpoint", views.CheckpointView.as_view()),
    path("gate/direct-callers", direct_callers.DirectCallersView.as_view()),
    path("models/<int:id>/past-calls", PastCallsView.as_view()),
]
