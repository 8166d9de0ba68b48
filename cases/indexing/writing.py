"""Writes a case's fields. Call it only in the case's own transaction."""

from collections.abc import Collection
from datetime import datetime
from decimal import Decimal
from functools import cache
from uuid import UUID

from cases.fields.keys import key_of
from kirto import workspaces
from kirto.database.sql import Session, column, marks
from kirto.database.text import escape
from kirto.engine.fields import Typed

_VALUE = ("type", "text", "number", "currency", "key")
_DELETE = "DELETE FROM fields_fieldvalue WHERE case_id = %s"


def put(session: Session, case: UUID, values: dict[str, Typed], started_at: datetime | None = None) -> None:
    """`started_at` is needed while the case's own row is not written yet."""
    if not values:
        return
    place = workspaces.current(), case.hex, column(started_at or case)
    parameters: list[object] = []
    for name, each in values.items():
        text = str(each.value).lower() if each.type == "boolean" else str(each.value)
        number = text if isinstance(each.value, Decimal) else None
        parameters += (
            *place,
            name,
            each.type,
            escape(text),
            number,
            escape(each.currency),
            escape(key_of(each)),
        )
    session.write_raw(_upsert(len(values), started_at is not None), parameters)


@cache
def _upsert(count: int, new: bool) -> str:
    started_at = "%s" if new else "(SELECT started_at FROM cases_case WHERE id = %s)"
    rows = ", ".join([f"(%s, %s, {started_at}, %s, %s, %s, %s, %s, %s)"] * count)
    settings = ", ".join(f"{name} = excluded.{name}" for name in _VALUE)
    differs = " OR ".join(f"old.{name} <> excluded.{name}" for name in ("type", "text", "currency"))
    return (
        f"INSERT INTO fields_fieldvalue AS old (workspace, case_id, started_at, name, {', '.join(_VALUE)})"
        f" VALUES {rows} ON CONFLICT (case_id, name) DO UPDATE SET {settings} WHERE {differs}"
    )


def drop(session: Session, case: UUID, names: Collection[str]) -> None:
    if names:
        session.write(f"{_DELETE} AND name IN {marks(len(names))}", case, *names)


def drop_all_but(session: Session, case: UUID, names: Collection[str]) -> None:
    session.write(f"{_DELETE} AND name NOT IN {marks(len(names) + 1)}", case, "", *names)
