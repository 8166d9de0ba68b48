"""What a report asks, and whether it can be asked."""

from datetime import date, datetime, time
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from rest_framework.serializers import ValidationError

from cases import grouping
from cases.fields.declared import declared
from cases.fields.filters import types_of
from cases.grouping import Slice, Unit
from cases.reports import periods
from cases.search import CaseFilter
from kirto.api.fields import ZoneField
from kirto.api.requests import field

OWN_GROUPS = {
    "case.started": "Started",
    "case.ended": "Ended",
    grouping.OUTCOME: "Outcome",
    grouping.APPROVER: "Approver",
    grouping.DEFINITION: "Definition",
}


class Question(CaseFilter):
    group: str | None = field(
        default=None, max_length=60, help_text=f"A field's name, or one of {', '.join(OWN_GROUPS)}."
    )
    per: Unit | None = field(default=None, help_text="Groups a date or a time by this period.")
    sum: str | None = field(default=None, max_length=60, help_text="A field that is a number or money.")
    durations: bool = field(default=False, help_text="Adds how long the finished cases took.")
    period: str | None = field(default=None, max_length=30, help_text=f"One of {periods.HELP}.")
    dated: Literal["started", "ended"] = field(default="started", help_text="What lies in the period.")
    zone: Annotated[ZoneInfo, ZoneField] = field(
        default=ZoneInfo("UTC"), max_length=64, help_text="The time zone in which days begin."
    )

    def days(self, now: datetime) -> tuple[date | None, date | None]:
        try:
            return periods.days_of(self.period or "..", now.astimezone(self.zone).date())
        except ValueError as error:
            raise ValidationError({"period": [str(error)]}) from None

    def slice(self, now: datetime) -> Slice:
        """Raises a 400 that names what cannot be asked."""
        self._check()
        first, last = self.days(now)
        if first and last and last < first:
            raise ValidationError({"period": ["The last day is before the first."]})
        return Slice(
            group=self.group,
            per=self.per or ("month" if self.group in grouping.TIMES else None),
            zone=self.zone.key,
            sum=self.sum,
            dated=self.dated,
            since=datetime.combine(first, time(), self.zone) if first else None,
            until=datetime.combine(last + periods.DAY, time(), self.zone) if last else None,
        )

    def _check(self) -> None:
        fields, is_date = declared(self.definition), self.group in grouping.TIMES
        if self.row:
            raise ValidationError({"row": ["This filter is for the case list."]})
        if self.group and self.group not in OWN_GROUPS:
            try:
                is_date = not {"date", "dateTime"}.isdisjoint(types_of(self.group, fields, "group"))
            except ValidationError as error:
                others = f"The other groups are {', '.join(OWN_GROUPS)}."
                raise ValidationError({"group": [f"{error.detail['group'][0]} {others}"]}) from None  # type: ignore[call-overload,index]
        if self.per and not is_date:
            raise ValidationError({"per": ["Only a date or a time can be grouped by period."]})
        if self.sum and {"number", "money"}.isdisjoint(types_of(self.sum, fields, "sum")):
            raise ValidationError({"sum": [f"The field '{self.sum}' is neither a number nor money."]})

    def label_of(self, name: str) -> str:
        labels = (each.label for _, each in declared(self.definition) if each.name == name)
        return OWN_GROUPS.get(name) or next(labels, name)
