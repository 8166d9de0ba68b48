"""An agent version: a digest of all that the pinned files say an agent is at one step.

It is taken from the files and not from what they compile to, so a new release of Kirto does not change it.
It can be worked out for a draft as well as for a running case.
"""

import json
from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import Any

from kirto.engine.agent.tools import allowed_names, connections
from kirto.engine.documents import Kind, Reference
from kirto.engine.mappings import Assignment, Mappings
from kirto.engine.models import Models
from kirto.engine.step import family
from kirto.engine.work import DecisionWork, JobWork, Output, Work


def digest_of(parts: object) -> str:
    return sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def agent_of(work: Work) -> str:
    """The agent that a step runs, or nothing."""
    inputs = work.inputs if isinstance(work, JobWork) and work.type == "agent:run" else ()
    return next((each.expression.text for each in inputs if each.name == "agentRef"), "")


def agent_version(models: Models, definition: Reference, element: str) -> str:
    """Of the agent step `element`. Layout, key order and the agent's description are no part of it."""
    model = models.model(definition.kind, definition.key)
    step = (model.elements if definition.kind == "process" else model.items)[element]
    name, parts = agent_of(step.work), [_work(step.work, step.mappings)]
    if name in models.keys("agent"):
        agent = models.model("agent", name)
        parts.append({**_file(models, "agent", name), "description": None})
        parts += [_file(models, "connection", c.name) for c in connections(models) if allowed_names(agent, c)]
        if agent.case_mode and definition.kind == "case":
            parts.append(_plannable(models, model))
    return digest_of(parts)


def reviewed_steps(models: Models, definition: Reference) -> set[str]:
    works = family(definition.kind).works(models.model(definition.kind, definition.key))
    return {name for work in works.values() if (name := getattr(work, "reviews", ""))}


def _file(models: Models, kind: Kind, key: str) -> Any:
    pin = next(pin for pin in models.pins if (pin.kind, pin.key) == (kind, key))
    return json.loads(models.sources(pin.hash))


def _work(work: Work, mappings: Mappings | None) -> object:
    job = work if isinstance(work, JobWork) else JobWork("")
    return [
        job.type,
        {each.name: each.expression.text for each in job.inputs},
        {each.name: each.path for each in job.outputs},
        _assignments(mappings.inputs if mappings else ()),
        _assignments(mappings.outputs if mappings else ()),
    ]


def _assignments(assignments: Iterable[Assignment]) -> list[object]:
    pairs = ((each.target, each.source) for each in assignments)
    return [(to, (of.name, *of.path) if isinstance(of, Output) else of.text) for to, of in pairs]


def _plannable(models: Models, case: Any) -> object:
    """In case mode, the case's discretionary tasks are the agent's tools."""
    hashes: dict[tuple[str, object], str] = {(pin.kind, pin.key): pin.hash for pin in models.pins}
    return {
        id: [
            (choice.name, choice.description, [rule.text for rule in choice.rules]),
            (item.input_schema, item.call and item.call.target.text, _work(item.work, item.mappings)),
            [hashes.get(each) for each in _used_by(item)],
        ]
        for table in case.tables.values()
        for choice in table
        for id, item in ((id, case.items[id]) for id in choice.items)
    }


def plannable_files(models: Models, case: Any) -> set[Reference]:
    """Those that do the work of the tasks which an agent in case mode may plan."""
    ids = (id for table in case.tables.values() for choice in table for id in choice.items)
    used = {each for id in ids for each in _used_by(case.items[id])}
    return {pin.reference for pin in models.pins if (pin.kind, pin.key) in used}


def _used_by(item: Any) -> Iterator[tuple[str, object]]:
    """The kind and key of each file that does a plan item's work."""
    if item.call:
        yield item.call.kind, item.call.target.literal
    if isinstance(item.work, DecisionWork):
        yield "decision", item.work.decision
    for each in item.work.inputs if isinstance(item.work, JobWork) else ():
        if each.name in ("connection", "agentRef"):
            yield "agent" if each.name == "agentRef" else "connection", each.expression.text
