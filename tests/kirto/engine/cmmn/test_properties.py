"""What holds for any model and any order of inputs. KIRTO_SEEDS runs more seeds than the usual few."""

import os
import pickle
import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal
from random import Random

from kirto.engine import Case, Library, Reference, Refused, State, step
from kirto.engine.cmmn import sentries
from kirto.engine.cmmn.entries import Contents
from kirto.engine.cmmn.lifecycle import TERMINAL
from kirto.engine.cmmn.plan import is_instance, state_of
from kirto.engine.codec import decode_step, encode_step
from kirto.engine.inputs import CancelCase, StartCase
from tests.support.random_cases import RandomCase, random_input

SEEDS = int(os.environ.get("KIRTO_SEEDS", 150))
BUDGET = 400

REPLAY = f"""
import pickle, sys
from kirto.engine import Case, Library, step
from kirto.engine.codec import decode_step, encode_step
step.MAX_OPERATIONS = {BUDGET}
for seed, files, record in pickle.load(sys.stdin.buffer):
    case = Case(Library(files).source)
    for body in record:
        input = decode_step(body)[0]
        assert encode_step(input, case.take(input)) == body, seed
"""


def check(case, now):
    state = case.state
    assert "ENGINE_ERROR" not in [incident.code for incident in state.incidents.values()]
    for node in filter(is_instance, state.nodes.values()):
        assert state_of(node) not in TERMINAL
        indexed = [id for ids in node.read(Contents).open.values() for id in ids]
        assert sorted(indexed) == [id for id in node.children if state.nodes[id].role == ""]
    if state.status != "running":
        assert (list(state.nodes), state.waits, state.incidents, state.suspended) == ([0], {}, {}, {})
    elif not state.incidents:
        at_rest = step.Step(state, case.models, now)
        sentries.backlog_of(at_rest).review_all = True
        sentries.settle(at_rest)
        assert (at_rest.entries, list(at_rest.agenda)) == ([], [])


def play(seed):
    random = Random(seed)
    main, called = RandomCase(random, "a", called="b"), RandomCase(random, "b")
    files = [("a.cmmn", main.xml()), ("b.cmmn", called.xml())]
    library, root = Library(files), Reference("case", "a")
    case, rebuilt, record, now = Case(library.source), State(), [], datetime(2030, 1, 1, tzinfo=UTC)

    def take(input):
        record.append(encode_step(input, case.take(input)))
        for entry in decode_step(record[-1])[1]:
            entry.apply(rebuilt)
        assert rebuilt == case.state
        check(case, input.at)

    take(StartCase("1", root, library.pins(root), {"n": Decimal(0), "flag": False}, at=now))
    for _ in range(150):
        input = random_input(random, case, list(main.types), now)
        try:
            take(input)
            now = input.at
        except Refused:
            assert rebuilt == case.state
    if case.state.status == "running":
        take(CancelCase(at=now))
    return seed, files, record


def test_random_cases_rebuild_come_to_rest_end_clean_and_replay_under_another_hash_seed(monkeypatch):
    monkeypatch.setattr(step, "MAX_OPERATIONS", BUDGET)
    played = []
    for seed in range(SEEDS):
        try:
            played.append(play(seed))
        except Exception as error:
            raise AssertionError(f"seed {seed}") from error
    assert sum(len(record) for _, _, record in played) > 10 * SEEDS

    other = str(int(os.environ.get("PYTHONHASHSEED", 0)) + 1)
    environment = {**os.environ, "PYTHONHASHSEED": other}
    subprocess.run([sys.executable, "-c", REPLAY], input=pickle.dumps(played), env=environment, check=True)
