from django.urls import path

from kirto.gate.api import keys, policy, sample_call, spending, trail

urlpatterns = [
    path("gate/trail", trail.TrailView.as_view()),
    path("gate/trail/export", trail.ExportView.as_view()),
    path("gate/trail/verify", trail.VerifyView.as_view()),
    path("gate/trail/<str:id>", trail.CallView.as_view()),
    path("gate/trail/<str:id>/verdict", trail.VerdictView.as_view()),
    path("gate/keys", keys.KeysView.as_view()),
    path("gate/keys/<int:id>", keys.KeyView.as_view()),
    path("gate/policy", policy.PolicyView.as_view()),
    path("gate/spending", spending.SpendingView.as_view()),
    path("gate/try", sample_call.TryView.as_view()),
]
