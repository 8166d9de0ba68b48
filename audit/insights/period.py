"""The cases that a figure is about, and the steps of its time axis."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import QuerySet
from django.db.models.functions import Trunc

from cases.models import Case

# The finest unit whose steps still fit a chart, by the time since the period's first case.
UNITS = (
    ("minute", timedelta(minutes=1), timedelta(minutes=90)),
    ("hour", timedelta(hours=1), timedelta(days=3)),
    ("day", timedelta(days=1), timedelta(days=100)),
    ("week", timedelta(weeks=1), timedelta.max),
)
FEWEST_STEPS = 12


@dataclass
class Period:
    """A definition's cases that started in the last `days`."""

    definition: str
    version: int | None
    days: int
    zone: ZoneInfo
    now: datetime
    # Further columns that its cases must have.
    only: dict[str, Any] = field(default_factory=dict)

    @property
    def since(self) -> datetime:
        return self.now - timedelta(days=self.days)

    def of_definition(self, prefix: str = "") -> dict[str, Any]:
        lookups = {"definition": self.definition, "version": self.version, **self.only}
        return {prefix + name: value for name, value in lookups.items() if value is not None}

    def of_cases(self, prefix: str = "") -> dict[str, Any]:
        return {**self.of_definition(prefix), f"{prefix}started_at__gte": self.since}

    @property
    def cases(self) -> QuerySet[Case]:
        return Case.objects.filter(**self.of_cases())

    @cached_property
    def first(self) -> datetime:
        return self.cases.order_by("started_at").values_list("started_at", flat=True).first() or self.since

    @cached_property
    def _scale(self) -> tuple[str, timedelta]:
        return next((unit, width) for unit, width, most in UNITS if self.now - self.first <= most)

    @property
    def unit(self) -> str:
        return self._scale[0]

    @property
    def _step_zone(self) -> tzinfo:
        """Minutes begin together everywhere, and in UTC none of them happens twice."""
        return UTC if self.unit == "minute" else self.zone

    def step_of(self, column: str) -> Trunc:
        return Trunc(column, self.unit, tzinfo=self._step_zone)

    def steps(self) -> Iterator[datetime]:
        """The start of each step, in local time as `step_of` gives it, empty steps included."""
        unit, width = self._scale
        padded = max(self.since, self.now - width * (FEWEST_STEPS - 1))
        at = min(self.first, padded).astimezone(self._step_zone).replace(second=0, microsecond=0, fold=0)
        at = at if unit == "minute" else at.replace(minute=0)
        at = at if unit in ("minute", "hour") else at.replace(hour=0)
        at -= timedelta(days=at.weekday() if unit == "week" else 0)
        while at.astimezone(UTC) <= self.now:
            yield at
            at += width
