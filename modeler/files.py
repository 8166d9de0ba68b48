"""The types of model file, and a file as text."""

from typing import Self

from lxml import etree
from msgspec import Struct

from kirto.engine import Document, read_document
from kirto.engine.documents import suffix_of
from kirto.engine.xml import parse
from modeler.models import Draft

SUFFIXES = {
    "bpmn": ".bpmn",
    "cmmn": ".cmmn",
    "dmn": ".dmn",
    "form": ".form",
    "agent": ".agent.json",
    "connection": ".connection.json",
    "calendar": ".calendar.json",
    "gate": ".gate.yaml",
}


class ModelFile(Struct, frozen=True):
    """A file that is being checked or published. An upload has no `draft`."""

    name: str
    content: bytes
    document: Document
    draft: Draft | None

    @classmethod
    def read(cls, name: str, content: bytes, draft: Draft | None = None) -> Self:
        return cls(name, content, read_document(name, content), draft)


def type_of(filename: str) -> str:
    suffix = suffix_of(filename) or ""
    return next(type for type in SUFFIXES if suffix.startswith(f".{type}"))


def as_utf8(filename: str, content: bytes) -> bytes:
    """A readable file as the editors take it. XML may declare another encoding, which lxml undoes."""
    if type_of(filename) in ("bpmn", "cmmn", "dmn"):
        tree = parse(content).getroottree()
        if (tree.docinfo.encoding or "").upper() != "UTF-8" or b"\0" in content[:8]:
            return etree.tostring(tree, encoding="UTF-8", xml_declaration=True)
    return content.decode("utf-8-sig").encode()


def defined_in(document: Document) -> list[list[str]]:
    references = [definition.reference for definition in document.definitions]
    return [[each.kind, each.key.replace("\0", "")] for each in references if each.kind != "namespace"]
