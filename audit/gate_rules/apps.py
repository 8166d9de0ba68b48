from django.apps import AppConfig


class GateRulesConfig(AppConfig):
    name = "audit.gate_rules"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from audit.gate_rules.handing_over import hand_to_gate
        from modeler import publishing

        publishing.FOLLOWERS.append(hand_to_gate)
