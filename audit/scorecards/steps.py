"""What the published models say of an agent step that a task reviews."""

from typing import NamedTuple

from kirto.engine import Models
from kirto.engine.migration import elements_of
from kirto.engine.models import MissingDefinition
from kirto.engine.reviews.rule import Autonomy
from kirto.engine.reviews.versions import agent_of, agent_version
from kirto.engine.step import family
from kirto.engine.work import HumanWork
from modeler.pinning import pins_for, source


class Step(NamedTuple):
    """It has no agent if the latest version has no such step, or no task that reviews it."""

    definition: str
    element: str
    # Of the model and of the step.
    title: str
    name: str
    agent: str = ""
    version: str = ""
    autonomy: Autonomy | None = None


def step_of(definition: str, element: str) -> Step:
    """A plan item may also be named by its definition, as in `reviews`."""
    try:
        reference, pins = pins_for(definition, retired=True)
    except MissingDefinition:
        return Step(definition, element, definition, element)
    models = Models(pins, source)
    found = models.definition(reference.kind, reference.key)
    works = family(reference.kind).works(found.model)
    if element not in works and reference.kind == "case":
        element = next((id for id, item in found.model.items.items() if item.definition == element), element)
    step = Step(
        definition, element, found.name or definition, elements_of(found).get(element, ("", ""))[1] or element
    )
    tasks = [work for work in works.values() if isinstance(work, HumanWork) and work.reviews == element]
    if not tasks:
        return step
    return step._replace(
        agent=agent_of(works[element]),
        version=agent_version(models, reference, element),
        autonomy=next((task.autonomy for task in tasks if task.autonomy), None),
    )
