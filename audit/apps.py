from django.apps import AppConfig


class AuditConfig(AppConfig):
    name = "audit"

    def ready(self) -> None:
        from audit.gate_rules.handing_over import hand_to_gate
        from modeler import publishing

        publishing.FOLLOWERS.append(hand_to_gate)
