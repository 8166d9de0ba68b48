"""Parsing model XML within the stated limits, with no entities and no network."""

from lxml import etree

from kirto.engine.documents import Unreadable

KIRTO = "urn:kirto:flow:1"

Element = etree._Element


def parse(content: bytes) -> Element:
    """libxml2 itself refuses nesting deeper than 256 and runaway entity expansion."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        raise Unreadable(f"the file is not well-formed XML: {error.msg}", error.lineno) from error
    doctype = root.getroottree().docinfo.internalDTD
    if doctype is not None and doctype.entities():
        raise Unreadable("the file declares XML entities, which are not accepted; remove its DOCTYPE", 1)
    return root


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]
