"""The controls that bind one caller, compiled: the deployment's, its profile's, then its workspace's.

A call must pass every layer, and no layer reads or changes another. So a later one can only tighten.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from kirto.gate import budgets, value_budgets
from kirto.gate.config.reading import Where
from kirto.gate.config.schema import HOPS, Controls, Hop, Place
from kirto.gate.guardrails.guards import Guard, Guards
from kirto.gate.rules import RuleList


class Layer:
    """What one place declares. Raises Mistake."""

    def __init__(self, controls: Controls, place: Place, where: Where) -> None:
        specs = [(spec, (*where, "guardrails", index)) for index, spec in enumerate(controls.guardrails)]
        self.guards = [Guard(spec, here, place.file) for spec, here in specs]
        self.rules = RuleList(controls, place, where)
        self.allowances = budgets.allowances(controls.budgets, place)
        self.value_budgets = value_budgets.compiled(controls.budgets, place, where)
        # With patterns of its own, a workspace could blank the names of its tools and paths on the trail.
        self.concealing = (
            [Guard(replace(spec, patterns=(), words=()), here) for spec, here in specs if spec.detect]
            if place.file
            else self.guards
        )


class Regime:
    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = layers
        self.rules = tuple(layer.rules for layer in layers)
        self.guards = _by_hop([guard for layer in layers for guard in layer.guards])
        # Those whose finds are kept off the trail.
        self.concealing = _by_hop([guard for layer in layers for guard in layer.concealing])
        self.allowances = tuple(each for layer in layers for each in layer.allowances)
        self.value_budgets = tuple(each for layer in layers for each in layer.value_budgets)


def _by_hop(guards: list[Guard]) -> dict[Hop, Guards]:
    return {hop: Guards(hop, guards) for hop in HOPS}
