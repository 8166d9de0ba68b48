"""XML as contexts and lists. Names lose their namespace prefixes.

An attribute of an element that holds text stands beside it, as `Amount` and `Amount_currencyID`. So an
element has one shape whether or not a sender writes its optional attributes.
"""

import re
from collections import defaultdict
from decimal import Decimal
from typing import IO

from lxml import etree

from kirto.documents.data import invoices
from kirto.documents.data.fields import PLAIN_NUMBER, Options
from kirto.engine import xml
from kirto.engine.documents import Unreadable as NotXml
from kirto.engine.values import Value
from kirto.engine.xml import Element, local_name
from kirto.files.errors import Unreadable

# Marks a file that the XML holds in base64. No element can have this name.
EMBEDDED = "#base64"
_DECIMAL = re.compile(r"[+-]?([0-9]{1,100}(\.[0-9]{0,100})?|\.[0-9]{1,100})")
_SCHEMA_INSTANCE = "{http://www.w3.org/2001/XMLSchema-instance}"


def read_xml(content: IO[bytes], options: Options) -> dict[str, Value]:
    try:
        root = xml.parse(content.read())
    except NotXml as error:
        raise Unreadable(f"cannot be read: {error}.") from None
    tree = _Tree(options, standard=invoices.is_standard(root))
    return {"root": local_name(root), "content": tree.value(root), "invoice": invoices.summary(root)}


class _Tree:
    """In a `standard` document, the standard says which elements are numbers and which may be repeated."""

    def __init__(self, options: Options, standard: bool) -> None:
        self._options, self._standard = options, standard

    def value(self, element: Element) -> Value:
        name, attributes = local_name(element), _attributes(element)
        if _holds_text(element):
            if self._standard and name.endswith("BinaryObject"):
                return {EMBEDDED: _text(element), **attributes}
            return self._typed(name, _text(element))
        groups: dict[str, list[Element]] = defaultdict(list)
        for child in element.iterchildren(etree.Element):
            groups[local_name(child)].append(child)
        entries = {
            key: value for each, group in groups.items() for key, value in self._entries(each, group).items()
        }
        if len(entries) < sum(len(self._beside(group)) + 1 for group in groups.values()):
            raise Unreadable(f"has an element in {name} with the name that an attribute would get.")
        if text := _text(element):
            entries["#text"] = text
        own = {
            f"@{key}" if key in entries else key: self._typed(key, text) for key, text in attributes.items()
        }
        return (own | entries) or None

    def _entries(self, name: str, group: list[Element]) -> dict[str, Value]:
        columns = {name: [self.value(each) for each in group]}
        for key in self._beside(group):
            columns[f"{name}_{key}"] = [self._typed(key, _attributes(each).get(key, "")) for each in group]
        repeats = (
            len(group) > 1 or name in self._options.as_list or (self._standard and invoices.repeats(group[0]))
        )
        return {key: values if repeats else values[0] for key, values in columns.items()}

    @staticmethod
    def _beside(group: list[Element]) -> list[str]:
        return list(dict.fromkeys(key for each in group if _holds_text(each) for key in _attributes(each)))

    def _typed(self, name: str, text: str) -> Value:
        if not text or name in self._options.as_text:
            return text or None
        if name in self._options.as_number or (self._standard and name.endswith(invoices.NUMBERS)):
            if _DECIMAL.fullmatch(text):
                return Decimal(text)
            if name in self._options.as_number:
                raise Unreadable(f"has {text[:80]!r} in {name}, which is not a number.")
        if self._standard:
            return text in ("true", "1") if name.endswith("Indicator") else text
        return Decimal(text) if PLAIN_NUMBER.fullmatch(text) and not self._options.keeps_text(name) else text


def _attributes(element: Element) -> dict[str, str]:
    given = ((key, text) for key, text in element.items() if not key.startswith(_SCHEMA_INSTANCE))
    return {key.rpartition("}")[2]: text for key, text in given}


def _text(element: Element) -> str:
    return "".join([element.text or "", *(child.tail or "" for child in element)]).strip()


def _holds_text(element: Element) -> bool:
    """The root has no neighbours for its attributes to stand among."""
    return not len(element) and bool(_text(element)) and element.getparent() is not None
