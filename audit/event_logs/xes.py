"""An event log as XES (IEEE 1849)."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from decimal import Decimal

from lxml import etree

from audit.event_logs.traces import Attribute, Trace
from kirto.engine.xml import Element

_EXTENSIONS = {"concept": "Concept", "time": "Time", "org": "Organizational", "lifecycle": "Lifecycle"}
_TYPES = {str: "string", int: "int", bool: "boolean", Decimal: "float", datetime: "date"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_xes(name: str, pages: Iterable[list[Trace]]) -> Iterator[bytes]:
    log = etree.Element("log", {"xes.version": "1849-2016", "xmlns": "http://www.xes-standard.org/"})
    for prefix, title in _EXTENSIONS.items():
        uri = f"http://www.xes-standard.org/{prefix}.xesext"
        etree.SubElement(log, "extension", name=title, prefix=prefix, uri=uri)
    etree.SubElement(log, "classifier", name="Activity", keys="concept:name")
    _add(log, {"concept:name": name})
    yield etree.tostring(log, encoding="UTF-8", xml_declaration=True, pretty_print=True).removesuffix(
        b"</log>\n"
    )
    for page in pages:
        yield b"".join(etree.tostring(_trace(each), encoding="UTF-8", pretty_print=True) for each in page)
    yield b"</log>\n"


def _trace(trace: Trace) -> Element:
    made = etree.Element("trace")
    _add(made, {"concept:name": str(trace.case.id), **trace.attributes})
    for event in trace.events:
        attributes: dict[str, Attribute | None] = {
            "concept:name": event.activity,
            "time:timestamp": event.time,
            "start_timestamp": event.began,
            "lifecycle:transition": "complete",
            "org:resource": event.person,
            "element": event.element,
        }
        _add(etree.SubElement(made, "event"), attributes)
    return made


def _add(parent: Element, attributes: Mapping[str, Attribute | None]) -> None:
    for key, value in attributes.items():
        if value is not None:
            etree.SubElement(parent, _TYPES[type(value)], key=key, value=_text(value))


def _text(value: Attribute) -> str:
    if isinstance(value, datetime):
        return value.isoformat(timespec="microseconds")
    return str(value).lower() if isinstance(value, bool) else _NOT_IN_XML.sub("\ufffd", str(value))
