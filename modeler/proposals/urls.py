from django.urls import path

from modeler.proposals import views

urlpatterns = [
    path("proposals", views.ProposalsView.as_view()),
    path("proposals/<int:id>", views.ProposalView.as_view()),
    path("proposals/<int:id>/files/<str:hash>", views.ProposedFileView.as_view()),
    path("proposals/<int:id>/approve", views.ApproveView.as_view()),
    path("proposals/<int:id>/reject", views.RejectView.as_view()),
    path("proposals/<int:id>/withdraw", views.WithdrawView.as_view()),
    path("proposals/<int:id>/emergency", views.EmergencyView.as_view()),
    path("proposals/<int:id>/review", views.ReviewView.as_view()),
    path("proposals/<int:id>/comments", views.ProposalCommentsView.as_view()),
    path("proposals/<int:id>/again", views.AgainView.as_view()),
    path("proposals/<int:id>/trials", views.TrialsView.as_view()),
]
