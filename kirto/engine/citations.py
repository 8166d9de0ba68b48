"""Where the fields of an agent's answer came from, and which of a task's fields still hold them.

A citation vouches for one value. It follows that value through the agent task's outputs, through mappings
that only copy, and wherever the whole answer goes, such as into a loop's collection or a called process. A
task carries it if the value is unchanged. Of two answers, the nearer in scope counts, and then the newer.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import TYPE_CHECKING, Literal

from msgspec import Struct, structs

from kirto.engine.entries import Entry, TaskOpened
from kirto.engine.forms import field_paths
from kirto.engine.state import Node, State
from kirto.engine.step import Step, approvals
from kirto.engine.values import Value, dumps
from kirto.engine.values.files import File

if TYPE_CHECKING:
    from kirto.engine.mappings import Assignment

Path = tuple[str | int, ...]
# "unchecked" are words in a picture, which has no text to look in.
Verdict = Literal["found", "not_found", "unchecked", "uncited"]


class Citation(Struct, frozen=True):
    """`path` leads to `value`: in an answer, or in a task's variables. Rows count from 0 and pages from 1."""

    path: Path
    value: Value
    verdict: Verdict
    file: File | None = None
    page: int | None = None
    words: str = ""

    @property
    def field(self) -> str:
        return ".".join(map(str, self.path))


class Copy(Struct, frozen=True):
    """What stands at `source` is put at `target`."""

    target: Path
    source: Path

    def moved(self, path: Path) -> Path | None:
        return (*self.target, *path[len(self.source) :]) if path[: len(self.source)] == self.source else None


class CitationsChecked(Entry, frozen=True):
    """`copies` lead from the answer to variables, and `within` are the nodes around the agent's."""

    node: int
    element: str
    answer: Value
    citations: tuple[Citation, ...]
    copies: tuple[Copy, ...]
    within: tuple[int, ...]

    def apply(self, state: State) -> None:
        state.nodes[0].write(Cited).answers.append(self)


class CitationsCarried(Entry, frozen=True):
    """Those of the task's fields, as they stood when it opened."""

    id: int
    element: str
    citations: tuple[Citation, ...]


class Cited(Struct):
    """A facet of the case's own node."""

    answers: list[CitationsChecked] = []


def nodes_around(state: State, node: Node) -> tuple[int, ...]:
    ids = []
    while node.id:
        node = state.nodes[node.parent]
        ids.append(node.id)
    return tuple(ids)


def through(copies: list[Copy], later: list[Copy]) -> list[Copy]:
    """Where the parts end up that `copies` placed and `later` takes on, whole or in part."""
    found = []
    for second, first in product(later, copies):
        if target := second.moved(first.target):
            found.append(Copy(target, first.source))
        elif (source := Copy(first.source, first.target).moved(second.source)) is not None:
            found.append(Copy(second.target, source))
    return found


def copies_in(assignments: Iterable[Assignment]) -> list[Copy]:
    pairs = ((each.target, approvals("copies").path_in(each.source)) for each in assignments)
    return [Copy(tuple(target.split(".")), tuple(source.split("."))) for target, source in pairs if source]


def holds(variables: Mapping[str, Value], citation: Citation) -> bool:
    value: Value = variables
    for part in citation.path:
        if isinstance(value, Mapping):
            value = value.get(part)
        elif isinstance(value, list) and isinstance(part, int) and part in range(len(value)):
            value = value[part]
        else:
            value = None
    return type(value) is type(citation.value) and bool(value == citation.value)


def carry(step: Step, node: Node, task: TaskOpened) -> None:
    if not (answers := step.state.nodes[0].read(Cited).answers):
        return
    variables, around = step.variables(node), set(nodes_around(step.state, node))
    form = step.models.model("form", task.form) if task.form else None
    fields: set[tuple[str, ...]] = set(field_paths(form)) if form else {(name,) for name in variables}
    shown = {name: variables[name] for name in sorted({field[0] for field in fields}) if name in variables}
    nearest_first = sorted(answers, key=lambda each: len(around.intersection(each.within)))[::-1]
    copied = ((checked, copy) for checked in nearest_first for copy in _in_sight(step, node, checked))
    carried: dict[Path, Citation] = {}
    for checked, copy in (*_whole(shown, nearest_first, around), *copied):
        for citation in checked.citations:
            path = copy.moved(citation.path) or ()
            if _is_in(path, fields) and holds(shown, moved := structs.replace(citation, path=path)):
                carried.setdefault(path, moved)
    if carried:
        step.emit(CitationsCarried(task.id, task.element, tuple(carried.values())))


def _whole(
    shown: dict[str, Value], nearest_first: list[CitationsChecked], around: set[int]
) -> Iterator[tuple[CitationsChecked, Copy]]:
    """The answers that stand whole in the variables. Two documents may give the same answer.

    As rows of one list, such answers are in the order of their loop's instances. Elsewhere they cannot be
    told apart, and neither is taken.
    """
    places: dict[bytes, list[Path]] = {}
    for path, value in _objects(shown, ()):
        places.setdefault(dumps(value), []).append(path)
    alike: dict[bytes, list[CitationsChecked]] = {}
    for checked in nearest_first:
        same = alike.setdefault(dumps(checked.answer), [])
        if not same or around.intersection(same[0].within) == around.intersection(checked.within):
            same.append(checked)
    for answer, same in alike.items():
        paths = [path for path in places.get(answer, ()) if path]
        if all(each.citations == same[0].citations for each in same):
            yield from ((same[0], Copy(path, ())) for path in paths)
        elif len(paths) == len(same) and len({path[:-1] for path in paths if isinstance(path[-1], int)}) == 1:
            in_order = sorted(same, key=lambda each: (*each.within[::-1], each.node))
            yield from zip(in_order, (Copy(path, ()) for path in paths), strict=True)


def _in_sight(step: Step, node: Node, checked: CitationsChecked) -> list[Copy]:
    """The copies into the variables that the task sees, and not into another instance's of the same name."""
    scopes = list(step.state.scopes(node))
    last = next((scope for scope in scopes if scope.id in checked.within), None)
    if last is None:
        return []
    hiding = {name for scope in scopes[1 : scopes.index(last)] for name in scope.variables}
    outer = [copy for copy in checked.copies if copy.target[0] not in hiding]
    mappings = step.language(node).mappings_of(step, node)
    mapped = through(outer, copies_in(mappings.inputs)) if mappings else []
    return [*mapped, *(copy for copy in outer if copy.target[0] not in node.variables)]


def _objects(value: Value, path: Path) -> Iterator[tuple[Path, Value]]:
    if isinstance(value, dict):
        yield path, value
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _objects(inner, (*path, key))


def _is_in(path: Path, fields: set[tuple[str, ...]]) -> bool:
    names = tuple(part for part in path if isinstance(part, str))
    return any(names[:length] in fields for length in range(1, len(names) + 1))
