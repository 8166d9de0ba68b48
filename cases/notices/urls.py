from django.urls import path

from cases.notices import views

urlpatterns = [
    path("notices/settings", views.Settings.as_view()),
    path("notices/test", views.TestNotice.as_view()),
]
