from tests.chaos.system import FAULTS
from tests.chaos.whole import run


def test_nothing_is_lost_or_paid_twice_through_every_fault(tmp_path):
    figures = dict(run(tmp_path, seed=1, cases=16, seconds_between_faults=1.5, items=1000, agents=20))
    assert len(figures["faults"]) == len(FAULTS)
    assert figures["outcomes"]["completed"] > 0
