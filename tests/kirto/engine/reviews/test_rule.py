"""The interval, the comparison of values, and the figures that the manual gives."""

from decimal import Decimal
from pathlib import Path

import pytest

from benchmarks import autonomy
from kirto.engine.reviews.comparing import agree
from kirto.engine.reviews.rule import WINDOW, still_needed, wilson
from kirto.engine.values import parse_temporal

MANUAL = Path(__file__).parents[4] / "docs/autonomy.md"


def test_the_interval_is_scipys_rounded_outwards():
    from scipy.stats import binomtest

    for reviewed in (1, 2, 3, 10, 34, 35, 36, 199, WINDOW, 20_000):
        for agreed in {0, 1, reviewed // 2, reviewed * 9 // 10, reviewed - 1, reviewed}:
            low, high = binomtest(agreed, reviewed).proportion_ci(0.95, method="wilson")
            ours = wilson(agreed, reviewed)
            assert -1e-12 < low - float(ours.low) < 1e-6 and -1e-12 < float(ours.high) - high < 1e-6


def test_35_agreements_in_a_row_earn_nine_tenths_and_one_correction_among_36_loses_it():
    nine = Decimal("0.9")
    assert wilson(35, 35).low >= nine > max(wilson(34, 34).low, wilson(35, 36).low)
    assert (still_needed([], nine), still_needed([False] + [True] * 35, nine)) == (35, 17)
    assert still_needed([False] * WINDOW, nine) == 189
    assert still_needed([], Decimal("0.99")) is None


@pytest.mark.parametrize(
    ("proposed", "left", "same"),
    [
        (Decimal("250.00"), Decimal(250), True),
        (Decimal("250.5"), "250.50", True),
        ("2030-03-01", parse_temporal("2030-03-01"), True),
        ("2030-03-01T10:00:00Z", "2030-03-01T11:00+01:00", True),
        ({"lines": [Decimal(1)], "note": None}, {"lines": [Decimal("1.0")], "note": ""}, True),
        ("007", "7", False),
        (Decimal(1), True, False),
        (Decimal(0), None, False),
        ("2030-03-01", "2030-01-03", False),
        ([Decimal(1)], [Decimal(1), Decimal(2)], False),
    ],
)
def test_numbers_and_dates_compare_by_value(proposed, left, same):
    assert agree(proposed, left) is same


def test_the_manual_gives_the_simulations_figures():
    assert "\n".join(autonomy.one_run()) in MANUAL.read_text()


@pytest.mark.long
def test_the_manual_gives_its_spread_over_many_seeds():
    assert "\n".join(autonomy.many_runs()) in MANUAL.read_text()
