"""Columns that compare and add alike on SQLite and PostgreSQL."""

from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import TYPE_CHECKING, Any

from django.db import models

from kirto.database.text import AnyText

# Django's fields are generic only in their stubs.
if TYPE_CHECKING:
    _Number = models.Field[Decimal | None, Decimal | None]
else:
    _Number = models.Field

UNROUNDED = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)


class BytewiseText(AnyText[str, str]):
    """Text in the order of its code points, whatever the database's locale."""

    def db_parameters(self, connection: Any) -> Any:
        collation = "C" if connection.vendor == "postgresql" else None
        return {**super().db_parameters(connection), "collation": collation}


class ExactNumber(_Number):
    """A decimal of any length. SQLite keeps it as text, so add it with `ExactSum` and never compare it."""

    def db_type(self, connection: Any) -> str:
        return "numeric" if connection.vendor == "postgresql" else "text"

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else str(value)

    def from_db_value(self, value: str | Decimal | None, *_: Any) -> Decimal | None:
        return None if value is None else Decimal(value)


class _Adder:
    total: Decimal | None = None

    def step(self, number: str | None) -> None:
        if number is not None:
            self.total = UNROUNDED.add(self.total or 0, Decimal(number))

    def finalize(self) -> str | None:
        return None if self.total is None else str(self.total)


class ExactSum(models.Sum):
    """The sum of an `ExactNumber`. SQLite's own would be a float."""

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        connection.ensure_connection()
        connection.connection.create_aggregate("exact_sum", 1, _Adder)
        return self.as_sql(compiler, connection, function="exact_sum", **context)
