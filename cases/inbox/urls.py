from django.urls import path

from cases.inbox import leavers, reviewing, together, views
from cases.inbox.attention.views import MentionableView, SnoozeView

urlpatterns = [
    path("tasks", views.TasksView.as_view()),
    path("tasks/counts", views.CountsView.as_view()),
    path("tasks/review", reviewing.ReviewView.as_view()),
    path("tasks/complete", together.CompleteTogetherView.as_view()),
    path("tasks/<uuid:id>", views.TaskView.as_view()),
    path("tasks/<uuid:id>/complete", views.CompleteView.as_view()),
    path("tasks/<uuid:id>/challenge", views.ChallengeView.as_view()),
    path("tasks/<uuid:id>/claim", views.ClaimView.as_view()),
    path("tasks/<uuid:id>/release", views.ReleaseView.as_view()),
    path("tasks/<uuid:id>/reassign", views.ReassignView.as_view()),
    path("tasks/<uuid:id>/seen", views.SeenView.as_view()),
    path("tasks/<uuid:id>/comments", views.CommentsView.as_view()),
    path("tasks/<uuid:id>/mentionable", MentionableView.as_view()),
    path("tasks/<uuid:id>/snooze", SnoozeView.as_view()),
    path("tasks/<uuid:id>/files", views.FilesView.as_view()),
    path("users/<str:username>/tasks", leavers.LeaversTasksView.as_view()),
    path("starts", views.StartablesView.as_view()),
    path("starts/<str:key>", views.StartFormView.as_view()),
]
