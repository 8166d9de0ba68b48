"""An event log as OCEL 2.0, in JSON. Its objects are the cases and the people who worked on them."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from tempfile import TemporaryFile
from typing import Any

import msgspec

from audit.event_logs.traces import Attribute, Event, Trace
from kirto.files.downloads import PIECE_BYTES

_TYPES = {str: "string", int: "integer", bool: "boolean", Decimal: "float", datetime: "time"}
_OF_EVENTS = [{"name": "element", "type": "string"}, {"name": "start_timestamp", "type": "time"}]

_encode = msgspec.json.Encoder(decimal_format="number").encode


def as_ocel(pages: Iterable[list[Trace]]) -> Iterator[bytes]:
    """The events are sent as they are read. The objects wait in a file, and the types come last."""
    activities: set[str] = set()
    people: set[str] = set()
    attributes: dict[str, str] = {}
    with TemporaryFile() as objects:
        yield b'{"events":['
        comma = b""
        for page in pages:
            for trace in page:
                activities.update(event.activity for event in trace.events)
                people.update(event.person for event in trace.events if event.person)
                for name, value in trace.attributes.items():
                    if attributes.setdefault(name, _TYPES[type(value)]) != _TYPES[type(value)]:
                        attributes[name] = "string"
                objects.write(b",\n" * bool(objects.tell()) + _encode(_case(trace)))
            if events := [_encode(_event(trace, event)) for trace in page for event in trace.events]:
                yield comma + b",\n".join(events)
                comma = b",\n"
        for person in sorted(people):
            objects.write(b",\n" + _encode({"id": f"person:{person}", "type": "person"}))
        yield b'],\n"objects":['
        objects.seek(0)
        while piece := objects.read(PIECE_BYTES):
            yield piece
    of_cases = [{"name": name, "type": type} for name, type in attributes.items()]
    types = {
        "objectTypes": [{"name": "case", "attributes": of_cases}, {"name": "person", "attributes": []}],
        "eventTypes": [{"name": name, "attributes": _OF_EVENTS} for name in sorted(activities)],
    }
    yield b"],\n" + _encode(types)[1:] + b"\n"


def _value(value: Attribute) -> Attribute:
    return value.isoformat(timespec="microseconds") if isinstance(value, datetime) else value


def _case(trace: Trace) -> dict[str, Any]:
    time = _value(trace.case.started_at)
    attributes = [
        {"name": name, "time": time, "value": _value(each)} for name, each in trace.attributes.items()
    ]
    return {"id": trace.case.id, "type": "case", "attributes": attributes}


def _event(trace: Trace, event: Event) -> dict[str, Any]:
    related = [{"objectId": str(trace.case.id), "qualifier": "case"}]
    if event.person:
        related.append({"objectId": f"person:{event.person}", "qualifier": "done by"})
    attributes = {"element": event.element, "start_timestamp": _value(event.began)}
    return {
        "id": event.id,
        "type": event.activity,
        "time": _value(event.time),
        "attributes": [{"name": name, "value": value} for name, value in attributes.items()],
        "relationships": related,
    }
