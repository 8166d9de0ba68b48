"""Percentiles that are the same on SQLite and PostgreSQL."""

from typing import Any

from django.db.models import Aggregate


class _Ranker:
    def __init__(self) -> None:
        self.values: list[int] = []
        self.percent = 0

    def step(self, value: int | None, percent: int) -> None:
        if value is not None:
            self.values.append(value)
            self.percent = percent

    def finalize(self) -> int | None:
        rank = -(-len(self.values) * self.percent // 100)
        return sorted(self.values)[rank - 1] if self.values else None


class Percentile(Aggregate):
    """By nearest rank: the least value that `percent` of the values do not exceed. Nulls do not count."""

    name = "Percentile"
    template = "percentile_disc(%(percent)s / 100.0) WITHIN GROUP (ORDER BY %(expressions)s)"

    def __init__(self, expression: Any, percent: int) -> None:
        super().__init__(expression, percent=percent)

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        connection.ensure_connection()
        connection.connection.create_aggregate("nearest_rank", 2, _Ranker)
        template = "nearest_rank(%(expressions)s, %(percent)s)"
        return self.as_sql(compiler, connection, template=template, **context)
