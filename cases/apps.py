from importlib import import_module
from importlib.util import find_spec

from django.apps import AppConfig
from django.conf import settings

# The modules in which a feature registers its part in cases and proposals. It has those that it needs.
HOOKS = ("projections", "job_types", "sweeps", "erasers", "proposal_parts")


class CasesConfig(AppConfig):
    name = "cases"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        for feature in settings.KIRTO_FEATURES:
            for hook in HOOKS:
                if find_spec(f"{feature}.{hook}"):
                    import_module(f"{feature}.{hook}")
