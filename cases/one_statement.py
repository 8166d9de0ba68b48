"""A whole step as one PostgreSQL statement, which writes only if its guard holds."""

from functools import lru_cache
from hashlib import sha256
from typing import Any

from psycopg.errors import DivisionByZero

from cases import group_commit
from cases.sql import Session

# A longer statement is of a shape that is unlikely to come again, so it is not worth preparing.
MAX_PARAMETERS = 200


class NeedsLock(Exception):
    """What was tried in one statement must be done in a transaction that locks first."""


class OneStatement(Session):
    def query(self, statement: str, *parameters: object) -> list[tuple[Any, ...]]:
        raise NeedsLock

    def flush(self) -> None:
        raise NeedsLock

    def commit_if(self, guard: str, *parameters: object, alone: bool = False) -> None:
        """Write everything if the query `guard` finds a row. What may wait for a lock must go `alone`."""
        values = [*parameters, *(value for each in self._parameters for value in each)]
        if len(values) > MAX_PARAMETERS:
            raise NeedsLock
        statement = group_commit.Statement(
            *_statement(guard, *self._statements),
            [value if value is None or isinstance(value, bytes) else str(value).encode() for value in values],
            [isinstance(value, bytes) for value in values],
        )
        db: Any = self.db
        with db.wrap_database_errors:
            try:
                if alone:
                    db.ensure_connection()
                    group_commit.send_alone(db.connection, statement)
                else:
                    # Were every thread to wait with a connection in hand, none would be left to send on.
                    if db.connection is not None:
                        db.close()
                    group_commit.send(db.pool, statement)
            except DivisionByZero:
                raise NeedsLock from None


@lru_cache(maxsize=256)
def _statement(guard: str, *writes: str) -> tuple[bytes, bytes]:
    """PostgreSQL runs the main query before the writes, so the guard locks first, or stops them all."""
    parts = [f"guard AS ({guard})", *(f"w{number} AS ({write})" for number, write in enumerate(writes))]
    first, *rest = f"WITH {', '.join(parts)} SELECT 1 / count(*) FROM guard".split("%s")
    text = (first + "".join(f"${number}{piece}" for number, piece in enumerate(rest, 1))).encode()
    return f"kirto_{sha256(text).hexdigest()[:32]}".encode(), text
