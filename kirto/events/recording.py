"""Recording an event, in the transaction that makes it true."""

from collections.abc import Mapping
from datetime import datetime
from uuid import UUID, uuid4

from django.utils import timezone

from kirto.api.json import DecimalJSONRenderer
from kirto.database.changes import Changes
from kirto.events.models import Event
from kirto.events.types import TYPES

_as_json = DecimalJSONRenderer().render


def record_event(
    type: str,
    case: UUID | None = None,
    data: Mapping[str, object] | None = None,
    *,
    fields: Mapping[str, object] | None = None,
    at: datetime | None = None,
    into: Changes | None = None,
) -> None:
    """`type` is one of `TYPES`, and `data` holds ids and codes, never a case's variables.
    `fields` has the case's `fields` and `currencies`, as the API shows them.

    A projection passes its `rows` as `into`, so that the event is written with the step.
    An event with a case is shown to those who see inside that case, and is erased with it.
    """
    if type not in TYPES:
        raise ValueError(f"The event type {type!r} is not listed in kirto/events/types.py.")
    row = {
        "uid": uuid4(),
        "type": type,
        "case": case,
        "time": at or timezone.now(),
        "data": _as_json(data or {}).decode(),
        "fields": _as_json(fields).decode() if fields else None,
    }
    if into is None:
        Event.objects.create(**row)
    else:
        into.insert(Event, **row)
