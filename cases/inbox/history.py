"""What the inbox reads from a case's record, newest link first."""

from collections.abc import Iterator
from itertools import islice
from typing import Any
from uuid import UUID

from cases.models import Task
from kirto.engine.agent.entries import AgentEnded, AgentStarted, TurnCompleted
from kirto.engine.codec import decode_step
from kirto.engine.entries import Entry, TaskCompleted, TaskOpened, VariablesSet
from kirto.engine.inputs import CompleteTask, Input
from kirto.engine.values import Value, loads
from kirto.ledger.store import chains

CONCLUSIONS = 3
# How far back an agent's conclusion is looked for, in links.
RECENT = 1000


def _steps(case: UUID, *kinds: type[Entry], within: int | None = None) -> Iterator[tuple[Input, list[Entry]]]:
    """The steps that hold an entry of one of these kinds."""
    head = chains.head_of(str(case))
    markers = [kind.__name__.encode() for kind in kinds]
    for end in islice(range(head.seq if head else 0, 0, -chains.PAGE), within and within // chains.PAGE):
        start = max(0, end - chains.PAGE)
        for link in reversed(chains.page_of(str(case), start, end - start)):
            if link.body is not None and any(marker in link.outline for marker in markers):
                yield decode_step(link.body)


def conclusions(case: UUID, task: Task) -> list[dict[str, Any]]:
    """The answers of the agents that finished last before the task closed, oldest first."""
    found: dict[int, dict[str, Any]] = {}
    for input, entries in _steps(case, AgentEnded, AgentStarted, within=RECENT):
        if task.closed_at is not None and input.at > task.closed_at:
            continue
        for entry in reversed(entries):
            if isinstance(entry, AgentEnded) and len(found) < CONCLUSIONS:
                found.setdefault(
                    entry.node,
                    {"element": entry.element, "agent": "", "model": "", "text": "", "output": None}
                    | {"turns": entry.turns, "failure": entry.code and (entry.message or entry.code)},
                )
            elif isinstance(entry, TurnCompleted) and entry.node in found and not found[entry.node]["model"]:
                found[entry.node] |= {
                    "model": entry.model,
                    "text": entry.text,
                    "output": _object_in(entry.text),
                }
            elif isinstance(entry, AgentStarted) and entry.node in found:
                found[entry.node]["agent"] = entry.agent
    return list(reversed(found.values()))


def _object_in(text: str) -> Value:
    try:
        return loads(text) if text.lstrip().startswith("{") else None
    except ValueError:
        return None


def opening_and_answer(task: Task) -> tuple[TaskOpened | None, dict[str, Value]]:
    """A closed task as it was opened, and the variables that it was completed with."""
    answer: dict[str, Value] = {}
    for input, entries in _steps(task.case_id, TaskOpened, TaskCompleted):
        if isinstance(input, CompleteTask) and input.task == task.wait:
            answer = input.variables
        for entry in entries:
            if isinstance(entry, TaskOpened) and entry.id == task.wait:
                return entry, answer
    return None, answer


def last_set_at(case: UUID, element: str, names: set[str]) -> set[str]:
    """Which of these variables were last set by completing a task at `element`, as in an earlier round."""
    own: set[str] = set()
    unknown = set(names)
    for input, entries in _steps(case, VariablesSet):
        here = any(isinstance(entry, TaskCompleted) and entry.element == element for entry in entries)
        sent = input.variables if here and isinstance(input, CompleteTask) else {}
        for entry in reversed(entries):
            if isinstance(entry, VariablesSet):
                own |= {name for name in unknown & sent.keys() if entry.values.get(name, ...) == sent[name]}
                unknown -= entry.values.keys()
        if not unknown:
            break
    return own
