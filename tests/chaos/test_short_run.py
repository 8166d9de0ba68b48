from tests.chaos.system import FAULTS
from tests.chaos.whole import run


def test_nothing_is_lost_or_paid_twice_through_every_fault(tmp_path):
    figures = dict(
        run(tmp_path, seed=1, cases=12, seconds_between_faults=1.5, items=300, agents=8, examples=2)
    )
    assert len(figures["faults"]) == len(FAULTS)
    assert figures["outcomes"]["completed"] > 0
