"""The fields that the latest versions of the workspace's processes and cases declare."""

from functools import lru_cache

from kirto.engine import Pin
from kirto.engine.documents import Field
from kirto.engine.models import definition_of
from modeler.pinning import STARTABLE, source, usable_pins


@lru_cache(maxsize=4096)
def fields_in(pin: Pin) -> tuple[Field, ...]:
    return definition_of(pin, source).settings.fields


def own_pins() -> list[Pin]:
    return [pin for pin in usable_pins() if pin.kind in STARTABLE and not pin.workspace]


def declared(definition: str | None = None) -> list[tuple[str, Field]]:
    """Each with the key of its definition."""
    pins = (pin for pin in own_pins() if definition in (None, pin.key))
    return [(pin.key, field) for pin in pins for field in fields_in(pin)]
