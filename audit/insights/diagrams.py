"""A definition's diagram, and the names that people know its elements by."""

from functools import lru_cache
from typing import Any

from lxml import etree

from cases.plans.compile.rounds import general_rounds
from cases.plans.setup import ROUNDS
from cases.refusals import refusals
from kirto.engine import Pin
from kirto.engine.xml import Element, local_name, parse
from modeler.models import Version
from modeler.pinning import STARTABLE, pins_for, source

NEVER_WAITS = ("startEvent", "endEvent", "intermediateThrowEvent", "milestone", "stage")
CONTAINERS = ("subProcess", "adHocSubProcess", "transaction", "stage")
# Each plan's case has a process of its own, which is never published. Their general form stands for them all.
PLANS = Pin(kind="process", key=ROUNDS, version=1, hash="", filename=f"{ROUNDS}.bpmn")


def pin_of(key: str, version: int | None) -> Pin:
    if key == ROUNDS:
        return PLANS
    with refusals():
        reference, pins = pins_for(key, None, version, retired=True)
    return next(pin for pin in pins if pin.reference == reference)


def _parsed(pin: Pin) -> Element:
    return parse(general_rounds() if pin == PLANS else source(pin.hash))


def diagram_of(pin: Pin) -> str:
    """The file as text, whatever encoding it was saved in."""
    return etree.tostring(_parsed(pin), encoding="unicode")


@lru_cache(maxsize=128)
def elements_of(pin: Pin) -> list[dict[str, Any]]:
    """Activities, events, gateways and plan items. A plan item takes its definition's name if it has none."""
    by_id = {id: node for node in _parsed(pin).iter("*") if (id := node.get("id"))}
    definitions = {node.get("definitionRef") for node in by_id.values()}
    found = []
    for id, node in by_id.items():
        defined = by_id.get(node.get("definitionRef", ""), node)
        kind = local_name(defined)
        working = kind.lower().endswith(("task", "event", "listener", "activity"))
        if id not in definitions and (
            working or defined is not node or kind.endswith("Gateway") or kind in CONTAINERS
        ):
            name = " ".join((node.get("name") or defined.get("name") or id).split())
            waits = working and kind not in NEVER_WAITS
            enterable = pin.kind == "process" and not _starts_by_event(node)
            holds = kind in CONTAINERS
            step = not holds and not kind.endswith("Gateway")
            found.append(
                {"id": id, "name": name, "waits": waits, "holds": holds, "enterable": enterable, "step": step}
            )
    return found


def elements_ever(key: str) -> dict[str, dict[str, Any]]:
    """Those of every version, by id, each as the last version that had it drew it."""
    versions = Version.objects.filter(key=key, kind__in=STARTABLE).order_by("number")
    pins = [PLANS] if key == ROUNDS else [version.pin for version in versions]
    return {element["id"]: element for pin in pins for element in elements_of(pin)}


def _starts_by_event(node: Element) -> bool:
    flags = node.get("triggeredByEvent"), node.get("isForCompensation")
    return local_name(node) in ("startEvent", "boundaryEvent") or "true" in flags
