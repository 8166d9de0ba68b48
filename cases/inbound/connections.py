"""The workspace's own webhooks and mailboxes, at their latest versions."""

from kirto.engine.agent.inbound import Inbound
from kirto.engine.models import definition_of
from modeler.pinning import latest_pins, source


def published() -> list[Inbound]:
    models = (definition_of(pin, source).model for pin in latest_pins("connection"))
    return [each for each in models if isinstance(each, Inbound)]


def named(name: str) -> Inbound | None:
    pin = next((pin for pin in latest_pins("connection") if pin.key == name), None)
    model = pin and definition_of(pin, source).model
    return model if isinstance(model, Inbound) else None
