from django.urls import path

from modeler.calendars import views

urlpatterns = [
    path("calendars/ending", views.EndingView.as_view()),
    path("calendars/regions", views.RegionsView.as_view()),
    path("calendars/try", views.TrialView.as_view()),
]
