"""A DMN file as XML. Versions 1.1 to 1.5 differ in namespace but hardly in names, so only names are read."""

from __future__ import annotations

from kirto.engine.documents import Unreadable
from kirto.engine.xml import Element, local_name, parse


def child(element: Element | None, name: str) -> Element | None:
    return None if element is None else element.find(_tag(element, name))


def children(element: Element, name: str) -> list[Element]:
    return element.findall(_tag(element, name))


def _tag(sibling: Element, name: str) -> str:
    return str(sibling.tag)[: str(sibling.tag).find("}") + 1] + name


def text_of(element: Element | None) -> str:
    """What the <text> of an expression or of unary tests holds."""
    text = child(element, "text")
    return "" if text is None else (text.text or "").strip()


def name_of(element: Element) -> str:
    return " ".join(element.get("name", "").split())


def key_of(element: Element) -> str:
    return element.get("id") or name_of(element)


def read_definitions(content: bytes) -> Element:
    root = parse(content)
    if local_name(root) != "definitions" or "/spec/DMN/" not in str(root.tag):
        raise Unreadable(f"expected DMN <definitions>, found <{root.tag!s}>", root.sourceline)
    return root


def imports_of(root: Element) -> list[Element]:
    """Imports of other DMN files, as opposed to XML schemas and PMML documents."""
    return [each for each in children(root, "import") if "/spec/DMN/" in each.get("importType", "/spec/DMN/")]
