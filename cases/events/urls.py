from django.urls import path

from cases.events import views

urlpatterns = [
    path("events", views.Events.as_view()),
    path("events/types", views.EventTypes.as_view()),
    path("subscriptions", views.Subscriptions.as_view()),
    path("subscriptions/<uuid:id>", views.OneSubscription.as_view()),
    path("subscriptions/<uuid:id>/deliveries", views.Deliveries.as_view()),
    path("subscriptions/<uuid:id>/resend", views.Resend.as_view()),
    path("subscriptions/<uuid:id>/rotate", views.Rotation.as_view()),
    path("subscriptions/<uuid:id>/test", views.TestEvent.as_view()),
]
