import asyncio

from kirto.gate.trail import pacing
from kirto.gate.trail.pacing import Pacer


def commits_of(*bursts):
    """Each burst's calls arrive on successive turns of the loop, but for the first's, which come at once."""

    async def run():
        queue, commits = [], []
        pacer = Pacer(queue.__len__, lambda: (commits.append(len(queue)), queue.clear()))
        for number, burst in enumerate(bursts):
            for call in range(burst):
                queue.append(call)
                pacer.call_waits()
                if number:
                    await asyncio.sleep(0)
            while queue:
                await asyncio.sleep(0)
        return commits

    return asyncio.run(run())


def test_without_load_no_call_waits_for_another(monkeypatch):
    monkeypatch.setattr(pacing, "LULL_SECONDS", 600)
    assert commits_of(1, 3) == [1, 1, 1, 1]


def test_under_load_a_commit_begins_once_the_usual_number_of_calls_has_come(monkeypatch):
    monkeypatch.setattr(pacing, "LULL_SECONDS", 600)
    monkeypatch.setattr(pacing, "LONGEST_GATHER_SECONDS", 600)
    assert commits_of(5, 5, 5) == [5, 5, 5]


def test_a_call_whose_company_stays_away_is_committed_after_a_lull():
    assert commits_of(5, 1, 1) == [5, 1, 1]
