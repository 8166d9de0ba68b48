"""DMN files as things to publish, and their imports of one another.

A file publishes each decision, decision service and knowledge model under its id. A file that others may
import also publishes its namespace, which is how an import pins it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from msgspec import Struct

from kirto.engine.dmn.graph import Element, InputData
from kirto.engine.dmn.model import Model
from kirto.engine.dmn.source import imports_of, name_of, read_definitions
from kirto.engine.documents import Definition, Document, Reference, Use
from kirto.engine.feel.errors import EvaluationError
from kirto.engine.vendors import dropped_settings

MAX_IMPORT_DEPTH = 20
# These modelers give every file the same namespace, so it names none of them.
_TOOLS = ("http://camunda.org/", "http://www.flowable.org/", "http://flowable.org/", "http://activiti.org/")

Resolver = Callable[[str], "File | None"]


class File:
    """`alone` is the model without its imports: all there is to a file that has none."""

    def __init__(self, content: bytes) -> None:
        self.root = read_definitions(content)
        self.namespace = self.root.get("namespace", "")
        self.imports = [each.get("namespace", "") for each in imports_of(self.root)]
        self.alone = self._linked = Model(self.root)

    def link(self, resolve: Resolver, depth: int = 0) -> Model:
        if not self.imports:
            return self.alone
        if depth > MAX_IMPORT_DEPTH:
            raise EvaluationError(f"the imports of '{self.namespace}' lead back to it")
        files = {namespace: file for namespace in self.imports if (file := resolve(namespace))}
        imported = {namespace: file.link(resolve, depth + 1) for namespace, file in files.items()}
        model = self._linked
        if model.imported != imported:
            model = self._linked = Model(self.root, imported)
        return model


class Published(Struct, frozen=True):
    """The `model` of a published decision."""

    file: File
    id: str

    def link(self, resolve: Resolver) -> Element:
        return self.file.link(resolve).elements[self.id]


def read(content: bytes) -> Document:
    file = File(content)
    uses = tuple(
        Use(Reference("namespace", each.get("namespace", "")), each.get("id"), each.sourceline)
        for each in imports_of(file.root)
    )
    uses += tuple(dict.fromkeys(file.alone.calendars))
    # What nothing else requires comes first, since a file goes by the name of its first definition.
    required = {each for element in file.alone.elements.values() for _, each in element.requires}
    definitions = [
        Definition(Reference("decision", element.id), element.name, Published(file, element.id), uses)
        for element in sorted(file.alone.elements.values(), key=required.__contains__)
        if not isinstance(element, InputData)
    ]
    if file.namespace and not file.namespace.startswith(_TOOLS):
        definitions.append(Definition(Reference("namespace", file.namespace), name_of(file.root), file, uses))
    return Document(tuple(definitions), (*file.alone.problems, *dropped_settings(file.root)))


def load(content: bytes, imports: Iterable[bytes] = ()) -> Model:
    """A model for use as a library, linked to the other files among which its imports are found."""
    return File(content).link({file.namespace: file for file in map(File, imports)}.get)
