from datetime import UTC, datetime

import pytest

from kirto.engine.timers import TimerError, check, first_due, moment, next_due
from kirto.engine.values import parse_temporal


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def firings(text, now, zone=None, limit=3):
    due = first_due(text, at(now), zone)
    found = [due.at] if due else []
    while due and due.cycle and len(found) < limit and (later := next_due(due.cycle, found[-1], found[-1])):
        found.append(later)
    return [each.isoformat()[5:16] for each in found]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("PT90M", "2030-01-31T01:30"),
        ("P1M", "2030-02-28T00:00"),
        ("P1Y1M1W1DT1.5H", "2031-03-08T01:30"),
        (" 2030-06-01T09:00 ", "2030-06-01T09:00"),
        ("2030-06-01", "2030-06-01T00:00"),
        ("2030-06-01T09:00:00+02:00", "2030-06-01T07:00"),
        ("2030-06-01T09:00:00[America/New_York]", "2030-06-01T13:00"),
        (parse_temporal("2030-06-01T09:00:00@Europe/Paris"), "2030-06-01T07:00"),
        (parse_temporal("P2DT1H"), "2030-02-02T01:00"),
    ],
)
def test_a_moment_is_a_duration_from_now_or_a_date(written, expected):
    assert moment(written, at("2030-01-31T00:00")) == at(expected)


@pytest.mark.parametrize(
    ("cycle", "expected"),
    [
        ("R2/PT1H", ["01-01T01:00", "01-01T02:00"]),
        ("R0/PT1H", []),
        ("R/2030-01-31T08:00:00Z/P1M", ["01-31T08:00", "02-28T08:00", "03-31T08:00"]),
        ("R3/2029-12-31T12:00:00Z/P1D", ["01-01T12:00", "01-02T12:00"]),
        ("R/PT1H/2030-01-01T02:30:00Z", ["01-01T01:00", "01-01T02:00"]),
        ("R2/2030-01-01T06:00:00Z/2030-01-01T08:00:00Z", ["01-01T06:00", "01-01T08:00"]),
        ("0 9 * * MON-FRI Europe/Paris", ["01-01T08:00", "01-02T08:00", "01-03T08:00"]),
        ("*/20 * * * *", ["01-01T00:20", "01-01T00:40", "01-01T01:00"]),
        ("0 0 9 * * 1", ["01-07T09:00", "01-14T09:00", "01-21T09:00"]),
        ("0 0 9 ? * 2", ["01-07T09:00", "01-14T09:00", "01-21T09:00"]),
        ("@daily", ["01-02T00:00", "01-03T00:00", "01-04T00:00"]),
    ],
)
def test_cycles(cycle, expected):
    assert firings(cycle, "2030-01-01T00:00") == expected


@pytest.mark.parametrize("daily", ["30 2 * * *", "0 30 2 * * ?", "R/2030-01-01T02:30:00/P1D"])
def test_a_daily_timer_fires_once_on_both_days_when_the_clocks_change(daily):
    assert firings(daily, "2030-03-30T00:00", "Europe/Berlin") == [
        "03-30T01:30",
        "03-31T01:30",
        "04-01T00:30",
    ]
    assert firings(daily, "2030-10-26T00:00", "Europe/Berlin") == [
        "10-26T00:30",
        "10-27T00:30",
        "10-28T01:30",
    ]


def test_an_hourly_timer_fires_in_both_halves_of_the_repeated_hour():
    hourly = firings("30 * * * *", "2030-10-27T00:00", "Europe/Berlin")
    assert hourly == ["10-27T00:30", "10-27T01:30", "10-27T02:30"]


def test_after_an_outage_a_counted_cycle_catches_up_and_an_endless_one_does_not():
    start, late = at("2030-01-01T00:00"), at("2030-01-01T05:10")
    counted, endless = first_due("R9/PT1H", start), first_due("R/PT1H", start)
    assert next_due(counted.cycle, counted.at, late) == at("2030-01-01T02:00")
    assert next_due(endless.cycle, endless.at, late) == at("2030-01-01T06:00")


@pytest.mark.parametrize(
    ("text", "zone", "cause"),
    [
        ("two days", None, "found 'two days'"),
        ("P", None, "expected a duration"),
        ("P99999999Y", None, "expected a duration"),
        ("R/PT0S", None, "longer than zero"),
        ("61 * * * *", None, "bad minute"),
        ("PT1H", "Mars/Olympus", "Mars/Olympus"),
    ],
)
def test_a_timer_that_cannot_be_read_names_the_cause(text, zone, cause):
    assert cause in check(text, zone)


def test_null_is_no_moment():
    with pytest.raises(TimerError, match="null"):
        moment(None, at("2030-01-01T00:00"))
