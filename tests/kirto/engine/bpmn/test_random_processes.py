"""Invariants over seeded random models and orders of input. KIRTO_SEEDS runs more of them."""

import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from kirto.engine.codec import encode_step
from kirto.engine.entries import IncidentRaised
from kirto.engine.inputs import CancelCase
from tests.support.bpmn import play
from tests.support.random_processes import Builder, digest_of, walk

SEEDS = range(int(os.environ.get("KIRTO_SEEDS", "150")))


@pytest.fixture(scope="module")
def walks():
    """Each walk has held the rebuilt state to the live one after every step."""
    done = []
    for seed in SEEDS:
        random, unruly = Random(seed), seed % 3 == 0
        content = Builder(random, unruly).file()
        played = play(content, x=1, y=2, z=0)
        stuck = walk(random, played, 60, operator=unruly)
        run = played.runs[0]
        if run.case.state.status == "running":
            run.take(CancelCase(at=run.steps[-1][0].at))
            run.check()
        done.append((seed, content, run, stuck and not unruly))
    return done


def test_the_engine_never_fails(walks):
    failures = [
        seed
        for seed, _, run, _ in walks
        for _, entries in run.steps
        if any(isinstance(entry, IncidentRaised) and entry.code == "ENGINE_ERROR" for entry in entries)
    ]
    assert failures == []


def test_most_cases_run_to_their_end(walks):
    assert sum(run.case.state.status == "completed" for _, _, run, _ in walks) > len(walks) / 2


def test_a_well_structured_case_is_stuck_only_at_a_join_whose_token_was_taken_away(walks):
    def joins(run):
        return [entry for entry in run.steps[-1][1] if getattr(entry, "role", "") == "join"]

    assert [seed for seed, _, run, stuck in walks if stuck and not joins(run)] == []


def test_an_ended_case_leaves_no_job_timer_or_subscription(walks):
    for seed, _, run, _ in walks:
        state = run.case.state
        assert (state.waits, state.topics, state.incidents, list(state.nodes)) == ({}, {}, {}, [0]), seed


def test_records_replay_under_another_hash_seed(walks):
    lines = [
        json.dumps([content.decode(), [encode_step(*step).decode() for step in run.steps]])
        for _, content, run, _ in walks
    ]
    replayed = subprocess.run(
        [sys.executable, "-m", "tests.support.random_processes"],
        input="\n".join(lines),
        env={**os.environ, "PYTHONHASHSEED": "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"},
        cwd=Path(__file__).parents[4],
        capture_output=True,
        text=True,
        check=True,
    )
    assert replayed.stdout.split() == [digest_of(run.steps) for _, _, run, _ in walks]
