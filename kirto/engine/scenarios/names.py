"""What a scenario may call an element: its id, then its name, then its definition's id and name."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from kirto.engine.documents import Definition, Kind
from kirto.engine.migration import elements_of
from kirto.engine.models import Models
from kirto.engine.step import family

T = TypeVar("T")

# An element: its language, the key of its model, and its id.
Place = tuple[Kind, str, str]

_GENERATED = re.compile(r"[A-Za-z]+_[01][0-9a-z]{6}|(sid-|_)[0-9A-Fa-f-]{36}")


def names_of(models: Models, place: Place) -> tuple[str, ...]:
    language, model, element = place
    if language == "process":
        return element, models.model(language, model).elements[element].name
    names: tuple[str, ...] = family(language).names_of(models, model, element)
    return tuple(" ".join(name.split()) for name in names)


def type_of(models: Models, place: Place) -> str:
    """A BPMN element's tag. It is empty for a plan item."""
    language, model, element = place
    return str(models.model(language, model).elements[element].type) if language == "process" else ""


def label_of(models: Models, place: Place) -> str:
    """What a failure calls an element: its name, or an id that a person chose, or else where it stands."""
    language, model, id = place
    name = next(filter(None, names_of(models, place)[1::2]), None)
    if name or language != "process" or not _GENERATED.fullmatch(id):
        return " ".join((name or id).split())
    element = models.model(language, model).elements[id]
    kind = re.sub("(?=[A-Z])", " ", element.type).lower()
    if element.host and element.host.name:
        return f"the {kind} on {element.host.name}"
    before = next((flow.source.name for flow in element.incoming if flow.source.name), None)
    return f"the {kind} after {before}" if before else f"an unnamed {kind}"


def best_named(name: str, candidates: Iterable[T], names: Callable[[T], tuple[str, ...]]) -> list[T]:
    """The candidates that answer to the name in the most exact way that any of them does."""
    ranked = [(known.index(name), each) for each in candidates if name in (known := names(each))]
    best = min((rank for rank, _ in ranked), default=0)
    return [each for rank, each in ranked if rank == best]


def places(models: Models) -> list[Place]:
    return [
        (pin.kind, pin.key, id)
        for pin in models.pins
        if pin.kind in ("process", "case")
        for id in elements_of(models.definition(pin.kind, pin.key))
    ]


def coverable(definition: Definition) -> list[str]:
    """The ids of the elements and sequence flows that a scenario can reach."""
    model = definition.model
    if definition.reference.kind == "case":
        return list(elements_of(definition))
    if definition.reference.kind != "process":
        return []
    markers = {id for id, element in model.elements.items() if element.host and element.trigger("compensate")}
    return [id for id in (*model.elements, *model.flows) if id != model.root.id and id not in markers]
