from django.apps import AppConfig


class ScorecardsConfig(AppConfig):
    name = "audit.scorecards"
    default_auto_field = "django.db.models.BigAutoField"
