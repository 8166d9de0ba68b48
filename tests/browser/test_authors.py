"""Every kind of input names the person behind it, in the timeline and in the evidence.

The inputs are generated from their types, so a new kind is covered as soon as the codec knows it. Each is
tried on two waiting cases with every id and name that they hold, and every try that the engine takes counts.
"""

import json
from datetime import timedelta
from importlib import import_module
from itertools import count, product
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest
from msgspec.structs import fields
from playwright.sync_api import expect

from audit.evidence.bundle import read_evidence
from audit.evidence.timeline import Timeline
from kirto.engine import Case, Refused
from kirto.engine.cmmn.casework import BY_HAND
from kirto.engine.codec import VOCABULARY, encode_step
from kirto.engine.entries import open_jobs
from kirto.engine.inputs import Input, StartCase
from kirto.record import Record
from tests.support.browser import sign_in, timeline

MODELS = Path(__file__).parent / "models"
WORDS = ["alarm", "check", "deposit", "paint", *BY_HAND]


def kinds():
    for module in VOCABULARY:
        import_module(module)
    found = Input.__subclasses__()
    for kind in found:
        found += kind.__subclasses__()
    return [kind for kind in found if kind.__module__.startswith("kirto.")]


def choices(field, state):
    if field.name == "pins":
        return [state.pins]
    if field.name == "job":
        return [job.id for job in open_jobs(state)] or [state.last_id + 1]
    if field.name == "assignee":
        return [None, "carol"]
    if get_origin(field.type) is Literal:
        return get_args(field.type)
    if field.name in ("variables", "value"):
        return [{"colour": "green"}]
    if not field.required:
        return []
    if field.type is str:
        return WORDS if field.name in ("transition", "item", "name", "to") else ["check"]
    if field.type is int:
        is_no_id = field.name in ("size", "key", "since", "reviewed", "agreed")
        return [1] if is_no_id else range(state.last_id + 1)
    return [("check",)] if get_origin(field.type) is tuple else [(get_origin(field.type) or field.type)()]


def steps_of(kind, record, people):
    """What the engine takes of this kind. If it takes none, one input that led to nothing."""
    case = Case(record.sources)
    case.absorb(entry for step in record.steps for entry in step.entries)
    snapshot, at = case.snapshot(), record.steps[-1].time + timedelta(days=3)
    options = {each.name: choices(each, case.state) for each in fields(kind) if each.name != "at"}
    options = {name: values for name, values in options.items() if values}
    taken = []
    for values in product(*options.values()):
        input = kind(**dict(zip(options, values, strict=True)), at=at, by=f"person-{next(people)}.")
        try:
            taken.append((input, Case(record.sources, snapshot).take(input)))
        except Refused:
            continue
    return taken or [(input, [])]


def as_link(seq, input, entries):
    link = {"seq": seq, "time": input.at.isoformat(), "hash": "", "outline": [], "erased": False}
    return json.dumps(link | json.loads(encode_step(input, entries)))


@pytest.mark.long
def test_every_input_names_its_author_in_the_timeline_and_the_evidence(page, server):
    server.deploy(MODELS / "waits.bpmn", MODELS / "lease.cmmn")
    sign_in(page, server)
    page.set_viewport_size({"width": 1440, "height": 12_000})
    people, with_entries = count(), set()
    for definition in ("every-wait", "lease"):
        id = server.start_case(definition)
        record = read_evidence(server.api.get(f"/cases/{id}/evidence").content).record
        begun = [(step.input, step.entries) for step in record.steps]
        steps = [step for kind in kinds() if kind is not StartCase for step in steps_of(kind, record, people)]
        with_entries |= {type(input).__name__ for input, entries in steps if entries}

        for input, entries in [begun[0], *steps]:
            whole = begun if isinstance(input, StartCase) else [*begun, (input, entries)]
            titles = [event.title for event in Timeline(Record(whole, record.sources), {}).events]
            assert any(input.by in title for title in titles), (input, titles)

        links = [as_link(seq, *step) for seq, step in enumerate([*begun, *steps], 1)]
        page.route_web_socket(
            f"**/ws/cases/{id}*", lambda socket, links=links: [socket.send(link) for link in links]
        )
        page.goto(f"{server.url}/cases/{id}")
        expect(timeline(page)).to_contain_text("root started the case")
        expect(timeline(page)).to_contain_text(steps[-1][0].by)
        shown = timeline(page).inner_text()
        assert [input for input, _ in steps if input.by not in shown] == []
        server.api.post(f"/cases/{id}/cancel", json={"why": "Done with."}).raise_for_status()

    assert with_entries >= {
        *(
            "CompleteTask",
            "CompleteJob",
            "ThrowError",
            "FailJob",
            "FireTimer",
            "DeliverMessage",
            "DeliverSignal",
        ),
        *(
            "SetVariables",
            "RetryIncident",
            "CancelCase",
            "SuspendCase",
            "SkipWork",
            "MoveToken",
            "MigrateCase",
        ),
        *("AssignTask", "CommentOnTask", "AttachFile", "TransitionPlanItem", "PlanItem", "ChangeCaseFile"),
    }
