from django.urls import path

from cases.inbound import views

urlpatterns = [
    path("inbound", views.InboundConnections.as_view()),
    path("inbound/deliveries", views.InboundDeliveries.as_view()),
    path("inbound/deliveries/<uuid:id>", views.InboundDelivery.as_view()),
    path("inbound/deliveries/<uuid:id>/content", views.InboundContent.as_view()),
    path("inbound/deliveries/<uuid:id>/again", views.DeliverAgain.as_view()),
]
