"""A plan's planner and writers are made from the planning agent, so they follow it when it is mended."""

from functools import partial
from uuid import UUID

from cases.operations.latest import Newer
from cases.plans.compile.agents_and_forms import made_from, remade
from cases.plans.stored import keep_source
from kirto.engine import Pin
from kirto.engine.agent.definitions import Agent
from kirto.engine.models import content_hash, definition_of
from modeler.pinning import latest_pins, source


def from_latest(case: UUID, agent: Agent) -> Newer | None:
    base = next((pin for pin in latest_pins("agent") if pin.key == made_from(agent)), None)
    if base is None:
        return None
    filename, content = remade(agent, definition_of(base, source).model)
    pin = Pin("agent", agent.name, base.version, content_hash(content), filename)
    return Newer(pin, base, partial(keep_source, content))
