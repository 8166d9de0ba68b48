from django.apps import AppConfig


class SubscriptionsConfig(AppConfig):
    name = "cases.events"
    label = "subscriptions"
