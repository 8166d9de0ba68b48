"""The connections of the PostgreSQL pool."""

from typing import Any, Self

import psycopg


class Connection(psycopg.Connection[Any]):
    @classmethod
    def connect(cls, *arguments: Any, **options: Any) -> Self:
        """Kirto's queries have many parts and read few rows. The JIT compiler takes seconds over some."""
        connection = super().connect(*arguments, **options)
        # A pooler such as PgBouncer would refuse this among the start-up options.
        connection.execute("SET jit = off")
        connection.commit()
        return connection
