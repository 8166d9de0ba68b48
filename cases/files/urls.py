from django.urls import path

from cases.files import views

urlpatterns = [
    path("files", views.Uploads.as_view()),
    path("cases/<uuid:id>/files/<slug:sha256>", views.CaseFile.as_view()),
]
