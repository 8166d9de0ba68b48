"""A process or a case as a plain graph, for questions about a model that are the same in both languages.

Nothing here takes part in a step, so it may change without a new semantics.
"""

from kirto.engine.documents import Definition, Reference
from kirto.engine.graphs import bpmn, cmmn
from kirto.engine.graphs.graph import Graph, Part
from kirto.engine.models import Models
from kirto.engine.semantics import cached

__all__ = ["Graph", "Part", "graph_of", "graph_of_definition"]


class _Compiled:
    """A definition as a key. Models are compiled once, so the same one is the same object."""

    def __init__(self, definition: Definition) -> None:
        self.definition = definition

    def __hash__(self) -> int:
        return id(self.definition)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Compiled) and other.definition is self.definition


def graph_of(models: Models, reference: Reference) -> Graph:
    return graph_of_definition(models.definition(reference.kind, reference.key))


def graph_of_definition(definition: Definition) -> Graph:
    return _graph(_Compiled(definition))


@cached(256)
def _graph(compiled: _Compiled) -> Graph:
    definition = compiled.definition
    return (bpmn.graph if definition.reference.kind == "process" else cmmn.graph)(definition.model)
