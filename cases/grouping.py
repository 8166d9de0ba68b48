"""Which row of a report a case belongs to.

A report adds up by these expressions, and the case list's `row` filter selects by the same ones. That is why
a figure opens exactly the cases behind it.
"""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import date, datetime
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo

import msgspec
from django.db.models import Case as Choice
from django.db.models import (
    DateField,
    DateTimeField,
    Exists,
    F,
    FilteredRelation,
    OuterRef,
    Q,
    QuerySet,
    Value,
    When,
)
from django.db.models.functions import Cast, Coalesce, Substr, Trunc, TruncDate
from rest_framework import serializers

from cases.fields import keys
from cases.fields.filters import joined
from cases.models import Case, Task
from cases.outcomes import outcome
from cases.targets import FINISHED, case_target
from kirto.database.text import AnyText

Unit = Literal["day", "week", "month", "quarter", "year"]
UNITS: tuple[Unit, ...] = get_args(Unit)

# What is no field has a dot in its name, which no field can have.
TIMES = {"case.started": "started_at", "case.ended": "ended_at"}
OUTCOME, APPROVER, DEFINITION, PATH = "case.outcome", "case.approver", "case.definition", "case.path"
FIGURES = ("sum", "duration", "target")

Moment = Annotated[datetime, msgspec.Meta(tz=True)]


class Slice(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A report's cases, beyond what the list's filters say, or one row of them."""

    group: str | None = None
    per: Unit | None = None
    zone: str = "UTC"
    sum: str | None = None
    dated: Literal["started", "ended"] = "started"
    since: Moment | None = None
    until: Moment | None = None
    # Of a row. A total has no key, and None is the key of the cases that belong to no group.
    key: str | msgspec.UnsetType | None = msgspec.UNSET
    currency: str | None = None

    @property
    def by_field(self) -> bool:
        return self.group is not None and "." not in self.group

    @property
    def looks_inside(self) -> bool:
        """Whether it tells more of a case than its status does."""
        return bool(self.sum) or self.group not in (None, DEFINITION, *TIMES)

    @property
    def bounds(self) -> dict[str, datetime]:
        ends = {"gte": self.since, "lt": self.until}
        return {f"{self.dated}_at__{lookup}": moment for lookup, moment in ends.items() if moment}

    def token(self) -> str:
        return urlsafe_b64encode(msgspec.json.encode(self)).decode().rstrip("=")


class SliceField(serializers.CharField):
    def run_validation(self, data: Any = serializers.empty) -> Slice:
        token = str(super().run_validation(data))
        try:
            found = msgspec.json.decode(urlsafe_b64decode(token + "=="), type=Slice)
            ZoneInfo(found.zone)
            if found.per and isinstance(found.key, str):
                date.fromisoformat(found.key)
        except (KeyError, ValueError, OSError):
            found = None
        if found is None or not _is_possible(found):
            raise serializers.ValidationError("Expected the `row` that a report gave.")
        return found


def _is_possible(slice: Slice) -> bool:
    plain = slice.group in (None, OUTCOME, APPROVER, DEFINITION, PATH)
    return (
        (slice.group in TIMES or slice.by_field if slice.per else plain or slice.by_field)
        and all(name.isidentifier() for name in (slice.sum, slice.by_field and slice.group) if name)
        and all(1 < moment.year < 9999 for moment in (slice.since, slice.until) if moment)
    )


def _with_field(cases: QuerySet[Case], name: str, slice: Slice) -> tuple[QuerySet[Case], str]:
    """A value has its case's start, so a month's report reads only that month's values."""
    return joined(cases, name, "", **(slice.bounds if slice.dated == "started" else {}))


def covered(cases: QuerySet[Case], slice: Slice, inside: Q) -> QuerySet[Any]:
    """The report's cases, with the aliases `row_number` and `row_currency` if it has a sum."""
    cases = cases.filter(inside if slice.looks_inside else Q())
    cases = cases.filter(**slice.bounds)
    if not slice.sum:
        return cases
    cases, prefix = _with_field(cases, slice.sum, slice)
    currency = Coalesce(f"{prefix}currency", Value(""), output_field=AnyText())
    return cases.alias(row_number=F(f"{prefix}number"), row_currency=currency)


def keyed(cases: QuerySet[Case], slice: Slice) -> QuerySet[Any]:
    """With the alias `row_key`, and `row_text` for a field. A case comes once for each of its approvers."""
    group, zone = slice.group or "", ZoneInfo(slice.zone)
    if group == APPROVER:
        return _by_approver(cases)
    if slice.by_field:
        cases, prefix = _with_field(cases, group, slice)
        if not slice.per:
            return cases.alias(row_key=F(f"{prefix}key"), row_text=F(f"{prefix}text"))
    if slice.per:
        day = _day_of_field(prefix, zone) if slice.by_field else TruncDate(TIMES[group], tzinfo=zone)
        return cases.alias(row_key=Trunc(day, slice.per, output_field=DateField()))
    if group == OUTCOME:
        return cases.alias(row_key=outcome())
    return cases.alias(row_key=F("journey__path" if group == PATH else "definition"))


def _by_approver(cases: QuerySet[Case]) -> QuerySet[Case]:
    said_yes = Q(tasks__approved=True, tasks__completed_by__isnull=False)
    cases = cases.alias(yes=FilteredRelation("tasks", condition=said_yes))
    cases = cases.alias(row_key=F("yes__completed_by"), yes_wait=F("yes__wait"))
    before = Task.objects.filter(
        case=OuterRef("id"), approved=True, completed_by=OuterRef("row_key"), wait__lt=OuterRef("yes_wait")
    )
    return cases.filter(~Exists(before))


def _day_of_field(prefix: str, zone: ZoneInfo) -> Choice:
    key, type = f"{prefix}key", f"{prefix}type"
    # In the first and the last year that there is, a zone's day may not exist.
    movable = {type: "dateTime", f"{key}__range": (f"{keys.MOMENT}0002", f"{keys.MOMENT}9999")}
    return Choice(
        When(Q(**movable), then=TruncDate(Cast(Substr(key, 2, 19), DateTimeField()), tzinfo=zone)),
        When(Q(**{f"{type}__in": ("date", "dateTime")}), then=Cast(Substr(key, 2, 10), DateField())),
        output_field=DateField(),
    )


def in_row(cases: QuerySet[Any], slice: Slice, figure: str | None, inside: Q) -> QuerySet[Case]:
    """`figure` keeps only the cases that went into that figure of the row."""
    cases = covered(cases, slice, inside)
    if slice.group and slice.key is not msgspec.UNSET:
        cases = keyed(cases, slice)
        cases = cases.filter(row_key__isnull=True) if slice.key is None else cases.filter(row_key=slice.key)
    if slice.sum and slice.currency is not None:
        cases = cases.filter(row_currency=slice.currency)
    if figure == "sum":
        return cases.filter(row_number__isnull=False) if slice.sum else cases.none()
    if figure == "target":
        return cases.filter(case_target("met") | case_target("missed"))
    return cases.filter(FINISHED) if figure == "duration" else cases
