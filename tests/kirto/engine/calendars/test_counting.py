"""Working time agrees with a count of minutes, above all where the clocks change."""

import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from kirto.engine import read_document
from kirto.engine.calendars.counting import Length
from kirto.engine.errors import IncidentError
from kirto.engine.timers import moment
from tests.support.calendars import calendar_file

MINUTE = timedelta(minutes=1)
WEEK = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
# Changes at two, at midnight, of half an hour, and one that left out a whole day.
CHANGES = [
    ("Europe/Berlin", "2030-03-31"),
    ("Europe/Berlin", "2030-10-27"),
    ("America/New_York", "2030-03-10"),
    ("America/New_York", "2030-11-03"),
    ("America/Santiago", "2030-04-07"),
    ("America/Santiago", "2030-09-08"),
    ("America/Havana", "2030-11-03"),
    ("Australia/Lord_Howe", "2030-04-07"),
    ("Australia/Lord_Howe", "2030-10-06"),
    ("Pacific/Apia", "2011-12-30"),
]


def calendar(**changes):
    document = read_document(*calendar_file(**changes))
    assert not document.problems
    return document.definitions[0].model


@pytest.mark.parametrize(("zone", "change"), CHANGES)
def test_adding_and_measuring_agree_with_a_count_of_minutes(zone, change):
    draw = random.Random(f"{zone} {change}")
    first = datetime.fromisoformat(change).replace(tzinfo=UTC) - timedelta(days=2)
    minutes = [first + MINUTE * number for number in range(4 * 1440)]
    clocks = [each.astimezone(ZoneInfo(zone)) for each in minutes]
    assert clocks[0].utcoffset() != clocks[-1].utcoffset()
    for _ in range(12):
        edges = sorted(draw.sample([*range(0, 240, 15), *range(240, 1441, 60)], draw.choice([2, 4, 6])))
        periods = [(0, 1440)] if draw.random() < 0.2 else list(zip(edges[::2], edges[1::2], strict=True))
        days, closed = draw.sample(range(7), draw.randint(5, 7)), draw.choice(clocks).date()
        counted = calendar(
            zone=zone,
            country="",
            subdivision="",
            days=[WEEK[day] for day in days],
            hours=", ".join(f"{a // 60}:{a % 60:02}-{b // 60}:{b % 60:02}" for a, b in periods),
            closed=[closed.isoformat()],
        )
        worked = [
            at
            for at, clock in zip(minutes, clocks, strict=True)
            if clock.weekday() in days and clock.date() != closed
            if any(a <= clock.hour * 60 + clock.minute < b for a, b in periods)
        ]
        for _ in range(15):
            start, end = sorted(draw.sample(minutes, 2))
            between = [at for at in worked if start <= at < end]
            length = MINUTE * len(between)
            assert counted.time_between(start, end) == length == -counted.time_between(end, start)
            assert counted.after(start, Length(hours=length)) == (between[-1] + MINUTE if between else start)
            assert counted.after(end, Length(hours=-length)) == (between[0] if between else end)


@pytest.mark.parametrize(
    ("start", "length", "due"),
    [
        ("2029-12-28T10:00+01:00", "P3D", "2030-01-03T10:00+01:00"),
        ("2030-12-23T16:00+01:00", "PT4H", "2030-12-27T12:00+01:00"),
        ("2030-03-29T10:00+01:00", "P1D", "2030-04-01T10:00+02:00"),
        ("2030-10-25T16:30+02:00", "PT1H", "2030-10-28T09:30+01:00"),
        ("2030-01-12T20:00+01:00", "P1D", "2030-01-14T20:00+01:00"),
        ("2030-01-14T09:00+01:00", "PT8H", "2030-01-14T17:00+01:00"),
        ("2030-01-14T09:00+01:00", "PT40H", "2030-01-18T17:00+01:00"),
        ("2030-01-14T15:00+01:00", "P1DT4H", "2030-01-16T11:00+01:00"),
        ("2030-01-02T10:00+01:00", "-P1D", "2029-12-31T10:00+01:00"),
        ("2030-04-12T10:00+02:00", "P1W", "2030-04-23T10:00+02:00"),
        ("2030-04-01T10:00+02:00", "P1M", "2030-05-02T10:00+02:00"),
        ("2030-01-12T20:00+01:00", "PT0S", "2030-01-12T20:00+01:00"),
    ],
)
def test_a_duration_is_counted_in_working_days_and_hours(start, length, due):
    assert moment(length, datetime.fromisoformat(start), calendar=calendar()) == datetime.fromisoformat(due)


def test_a_files_own_holidays_count_and_end():
    own = {"of": "DE-BY", "firstYear": 2030, "lastYear": 2030, "dates": {"2030-01-02": "Stocktaking"}}
    fixed = calendar(holidays=own, open=["2030-01-05"])
    assert [day for day in range(1, 7) if fixed.works_on(date(2030, 1, day))] == [1, 3, 4, 5]
    with pytest.raises(IncidentError, match="no public holidays for 2031"):
        moment("P2D", datetime(2030, 12, 30, 9, tzinfo=UTC), calendar=fixed)
    assert not calendar(holidays=own, subdivision="BE").works_on(date(2030, 1, 1))


def test_a_year_that_the_library_has_only_in_part_is_not_known():
    with pytest.raises(IncidentError, match="2090"):
        calendar(country="IN", subdivision="").works_on(date(2090, 1, 2))


@pytest.mark.parametrize("length", ["P99999999999999999999D", "PT9999999H", "P9999Y"])
def test_an_endless_count_is_refused(length):
    with pytest.raises(IncidentError) as raised:
        moment(length, datetime(2030, 1, 1, tzinfo=UTC), calendar=calendar(country="", subdivision=""))
    assert raised.value.code == "TIMER_INVALID"


def test_a_file_as_people_type_it_reads_as_a_clean_one():
    typed = {"country": "de", "subdivision": "by", "hours": " 9:00 – 17.00", "closed": [" 2030-12-24 "]}
    name, content = calendar_file(days=["Monday", "TUE", "wed ", "Thu", "fri"], **typed)
    assert read_document(name, b"\xef\xbb\xbf" + content).definitions[0].model == calendar()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"zone": "Berlin"}, "expected a time zone"),
        ({"zone": None}, "'zone' is required"),
        ({"country": "Germany"}, "did you mean 'DE'"),
        ({"subdivision": "Bayern"}, "did you mean 'BY'"),
        ({"subdivision": "XX"}, "among BB, BE"),
        ({"country": ""}, "it needs a country"),
        ({"days": []}, "at least one day"),
        ({"days": ["mo"]}, "found 'mo'"),
        ({"hours": "9-5"}, "24-hour clock"),
        ({"hours": "22:00-06:00"}, "write a night as"),
        ({"hours": "09:00-13:00, 12:00-17:00"}, "overlap"),
        ({"closed": ["24.12.2030"]}, "a date such as 2030-12-24"),
        ({"closed": ["0001-01-01/9999-12-31"]}, "at most 20,000 days"),
        ({"open": ["2030-12-24"]}, "also listed as closed"),
        ({"clsed": []}, "did you mean 'closed'"),
        ({"name": "none"}, "choose another name"),
    ],
)
def test_a_mistake_is_named(change, cause):
    (error,) = read_document(*calendar_file(**change)).errors
    assert cause in error.message
