"""The models that a case runs on, pinned by content hash and compiled once per hash and semantics."""

from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import Any

from msgspec import Struct

from kirto.engine.documents import Definition, Document, Kind, Reference, Use, read_document
from kirto.engine.errors import IncidentError
from kirto.engine.semantics import current, under

# Gives the bytes of a source file from their hash.
Sources = Callable[[str], bytes]

FETCHING = "This happened while a pinned file was being fetched."
MAX_COMPILED = 512
_compiled: dict[tuple[str, str, int], Document] = {}


class Pin(Struct, frozen=True, omit_defaults=True):
    kind: Kind
    key: str
    version: int
    hash: str
    filename: str
    # The workspace that offers it, if it is not the case's own.
    workspace: str | None = None

    @property
    def reference(self) -> Reference:
        return Reference(self.kind, self.key)


class MissingDefinition(LookupError):
    def __init__(self, use: Use) -> None:
        super().__init__(f"there is no {use.target}")
        self.use = use


def content_hash(content: bytes) -> str:
    return sha256(content).hexdigest()


def compiled(filename: str, hash: str, sources: Sources) -> Document:
    key = (hash, filename, current())
    document = _compiled.get(key)
    if document is None:
        if len(_compiled) >= MAX_COMPILED:
            _compiled.clear()
        try:
            content = sources(hash)
        except Exception as error:
            error.add_note(FETCHING)
            raise
        document = _compiled[key] = read_document(filename, content)
    return document


def came_from_sources(error: Exception) -> bool:
    """Such a failure, a lost database for one, is the caller's. Recorded, it would not replay."""
    return FETCHING in getattr(error, "__notes__", ())


def definition_of(pin: Pin, sources: Sources) -> Definition:
    for definition in compiled(pin.filename, pin.hash, sources).definitions:
        if definition.reference == pin.reference:
            return definition
    raise IncidentError("MODEL_MISSING", f"{pin.filename} does not define {pin.reference}")


def pin_closure(
    root: Reference,
    latest: Callable[[Reference], Pin | None],
    sources: Sources,
    strict: bool = True,
    connections: Callable[[], Iterable[Pin]] = tuple,
) -> tuple[Pin, ...]:
    """Everything that `root` can reach, itself first. Unless `strict`, what is missing is left out.

    A connection named `TYPE:*` stands for each of `connections` that is of that type and offers tools.
    """
    pins: dict[Reference, Pin] = {}
    uses = [Use(root)]
    for use in uses:
        if use.target in pins:
            continue
        if use.target.kind == "connection" and use.target.key.endswith(":*"):
            for candidate in sorted(connections(), key=lambda pin: pin.key):
                connection = definition_of(candidate, sources).model
                if f"{connection.type}:*" == use.target.key and connection.tools:
                    uses.append(Use(candidate.reference))
            continue
        pin = latest(use.target)
        if pin is not None:
            pins[use.target] = pin
            uses.extend(definition_of(pin, sources).uses)
        elif use.target == root or (strict and not use.optional):
            raise MissingDefinition(use)
    return tuple(pins.values())


class Models:
    """The definitions behind one set of pins. For a case's pins, give the case's semantics."""

    def __init__(self, pins: tuple[Pin, ...], sources: Sources, semantics: int | None = None) -> None:
        self.semantics = semantics or current()
        self.pins = pins
        self.sources = sources
        self._found: dict[tuple[str, str], Definition] = {}

    def keys(self, kind: Kind) -> list[str]:
        return [pin.key for pin in self.pins if pin.kind == kind]

    def definition(self, kind: Kind, key: str) -> Definition:
        found = self._found.get((kind, key))
        if found is None:
            pin = next((pin for pin in self.pins if pin.key == key and pin.kind == kind), None)
            if pin is None:
                raise IncidentError("MODEL_MISSING", f"no {kind} '{key}' was pinned when this case started")
            with under(self.semantics):
                found = self._found[kind, key] = definition_of(pin, self.sources)
        return found

    def model(self, kind: Kind, key: str) -> Any:
        return self.definition(kind, key).model


class Library:
    """Model files held in memory, for running the engine without a server. A later file wins a name."""

    def __init__(self, files: Iterable[tuple[str, bytes]] = ()) -> None:
        self.contents: dict[str, bytes] = {}
        self.latest: dict[Reference, Pin] = {}
        for filename, content in files:
            self.add(filename, content)

    def add(self, filename: str, content: bytes) -> Document:
        hash = content_hash(content)
        self.contents[hash] = content
        document = compiled(filename, hash, self.source)
        for definition in document.definitions:
            reference = definition.reference
            self.latest[reference] = Pin(reference.kind, reference.key, 1, hash, filename)
        return document

    def source(self, hash: str) -> bytes:
        return self.contents[hash]

    def pins(self, root: Reference, strict: bool = True) -> tuple[Pin, ...]:
        connections = [pin for pin in self.latest.values() if pin.kind == "connection"]
        return pin_closure(root, self.latest.get, self.source, strict, lambda: connections)
