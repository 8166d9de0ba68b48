"""The places that have holidays, the calendars that need renewing, and what a draft gives."""

from datetime import date, datetime
from typing import Any

import msgspec
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.api.fields import VariablesField
from kirto.api.paging import listing
from kirto.api.policy import Ability
from kirto.api.problems import Problem
from kirto.api.requests import TypedRequest, field, queried, validated
from kirto.engine.calendars.counting import Calendar
from kirto.engine.calendars.public_holidays import Fixed, countries, subdivisions
from kirto.engine.errors import IncidentError
from kirto.engine.timers import moment
from modeler.calendars.fixing import calendar_in, renewed
from modeler.calendars.watching import ending_calendars
from modeler.files import ModelFile

TAGS = ["calendars"]


class Within(TypedRequest):
    country: str | None = field(default=None, help_text="With it, that country's subdivisions are listed.")


class RegionSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    name = serializers.CharField()


class RegionsView(APIView):
    abilities = {"GET": Ability.READ_MODELS}

    @extend_schema(tags=TAGS, parameters=[Within.serializer], responses=listing(RegionSerializer))
    def get(self, request: Request) -> Response:
        """The countries, or one country's subdivisions, whose public holidays are known."""
        country = queried(Within, request.query_params).country
        if country and country not in countries():
            raise Problem(400, f"No public holidays are known for the country '{country[:80]}'.")
        found = subdivisions(country) if country else countries()
        return Response({"results": [{"code": code, "name": found[code]} for code in found], "next": None})


class EndingCalendarSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    model = serializers.IntegerField(help_text="The id of its draft.")
    warning = serializers.CharField()


class EndingView(APIView):
    abilities = {"GET": Ability.READ_MODELS}

    @extend_schema(tags=TAGS, responses=listing(EndingCalendarSerializer))
    def get(self, request: Request) -> Response:
        """The published calendars whose public holidays end with next year, or sooner."""
        found = ending_calendars(timezone.now().date())
        return Response({"results": [each._asdict() for each in found], "next": None})


class CalendarDraft(TypedRequest):
    content: str = field(max_length=1_000_000, help_text="The file's text.")
    year: int | None = field(default=None, min_value=1, max_value=9999, help_text="This year by default.")
    start: str = field(default="", allow_blank=True, help_text="On the calendar's clock. Now by default.")
    duration: str = field(default="P1D", allow_blank=True)


class DayOffSerializer(serializers.Serializer[Any]):
    date = serializers.DateField()
    name = serializers.CharField(allow_null=True, help_text="A public holiday's, and null for a closed day.")


class CalendarTrialSerializer(serializers.Serializer[Any]):
    days_off = DayOffSerializer(many=True, allow_null=True, help_text="Null if the year is not known.")
    due = serializers.DateTimeField(allow_null=True)
    problem = serializers.CharField(allow_null=True, help_text="Why nothing is due.")
    last_year = serializers.IntegerField(allow_null=True, help_text="Of the holidays that the file holds.")
    renewed = VariablesField(allow_null=True, help_text="Today's `holidays`, if the file holds others.")


class TrialView(APIView):
    abilities = {"POST": Ability.READ_MODELS}

    @extend_schema(tags=TAGS, request=CalendarDraft.serializer, responses=CalendarTrialSerializer)
    def post(self, request: Request) -> Response:
        """A draft's days off in one year, and when a duration ends in it. Nothing is stored."""
        asked, now = validated(CalendarDraft, request.data), timezone.now()
        file = ModelFile.read("draft.calendar.json", asked.content.encode())
        if (calendar := calendar_in(file)) is None:
            raise Problem(400, f"The calendar cannot be read: {file.document.errors[0].message}.")
        due, problem = _due(calendar, asked, now)
        fixed = calendar.holidays if isinstance(calendar.holidays, Fixed) else None
        trial = {
            "days_off": _days_off(calendar, asked.year or now.year),
            "due": due,
            "problem": problem,
            "last_year": fixed.years.stop - 1 if fixed else None,
            "renewed": msgspec.to_builtins(renewed(file)),
        }
        return Response(trial)


def _due(calendar: Calendar, asked: CalendarDraft, now: datetime) -> tuple[datetime | None, str | None]:
    try:
        start = moment(asked.start, now, str(calendar.zone)) if asked.start else now
        return moment(asked.duration, start, calendar=calendar), None
    except IncidentError as error:
        return None, error.message


def _days_off(calendar: Calendar, year: int) -> list[dict[str, date | str | None]] | None:
    holidays = calendar.holidays.in_year(year) if calendar.holidays else {}
    if holidays is None:
        return None
    days = sorted(day for day in {*calendar.closed, *holidays} - calendar.open if day.year == year)
    return [{"date": day, "name": holidays.get(day)} for day in days]
