import datetime as dt
from decimal import Decimal

import msgspec
import pytest

from kirto.engine.feel import evaluate
from kirto.engine.values import dumps, loads, normalize, number_text, tag, untag


def through_the_record(value):
    encoded = msgspec.json.Encoder(decimal_format="number").encode(tag(value))
    return untag(msgspec.json.Decoder(float_hook=Decimal).decode(encoded))


@pytest.mark.parametrize(
    "expression",
    [
        '[@"2030-01-31", @"-999999999-01-01", @"10:00:00.000000001", @"10:00:00@Asia/Kolkata"]',
        '[@"2030-01-31T10:00:00-03:30", @"2030-01-31T10:00:00", @"P0D", @"P0M", @"-P1DT0.5S"]',
        '[[1..2), (< @"2030-01-31"), (!= "a"), {a: [null, true, 19.990]}]',
        '@"2030-10-27T01:30:00@Europe/Paris" + @"PT2H"',
        '{"$date": "2030-01-31"}',
        '{"$$date": {"$range": 1}, "$": 2}',
    ],
)
def test_every_value_decodes_to_itself_and_data_cannot_forge_a_tag(expression):
    value = evaluate(expression)
    assert through_the_record(value) == value
    assert repr(through_the_record(value)) == repr(value)


def test_a_number_has_the_same_digits_before_and_after_the_record():
    value = evaluate("[100 / 0.1, -1 * 0, 10 ** 40, 0.1 + 0.2, 0.0000001]")
    assert dumps(value) == dumps(through_the_record(value))
    assert dumps(value[:2]) == b"[1000,0]"


def test_equal_numbers_have_equal_text():
    assert {number_text(Decimal(text)) for text in ("70", "70.00", "7E+1")} == {"70"}


def test_json_keeps_decimals_exact():
    assert dumps(loads('{"price": 19.99, "id": 12345678901234567890123}')) == (
        b'{"price":19.99,"id":12345678901234567890123}'
    )


def test_python_objects_become_values():
    value = normalize((0.1, 3, dt.date(2030, 1, 31), dt.timedelta(hours=-25), dt.time(9, 30, tzinfo=dt.UTC)))
    assert dumps(value) == b'[0.1,3,"2030-01-31","-P1DT1H","09:30:00Z"]'


@pytest.mark.parametrize("text", ["[" * 65 + "]" * 65, "[" * 100_000, "1e7000", "1e" + "9" * 30, "NaN", "{"])
def test_json_that_no_variable_can_hold_is_refused(text):
    with pytest.raises(ValueError):
        loads(text)


@pytest.mark.parametrize("obj", [float("nan"), Decimal("Infinity"), "\ud800", b"bytes"])
def test_an_object_that_no_variable_can_hold_is_refused(obj):
    with pytest.raises(ValueError):
        normalize(obj)
