from django.urls import path

from cases.saved_views import views

urlpatterns = [
    path("views", views.SavedViews.as_view()),
    path("views/<int:id>", views.OneSavedView.as_view()),
]
