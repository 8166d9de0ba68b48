from django.urls import path

from cases.plans import views

urlpatterns = [
    path("plans", views.Plans.as_view()),
    path("plans/bindings", views.ServerBindings.as_view()),
    path("plans/<uuid:id>", views.CasePlan.as_view()),
    path("plans/<uuid:id>/draft", views.PlanDraft.as_view()),
    path("cases/<uuid:id>/mplp", views.Documents.as_view()),
    path("cases/<uuid:id>/mplp/<slug:name>", views.DocumentFile.as_view()),
]
