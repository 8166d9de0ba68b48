"""What a case remembers of its approvals. Only entries' `apply` writes here.

An approval watches the *places* where its values are kept. Its *home* is the innermost node that holds one of
them, and only the steps at or below that node can count it.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct

from kirto.engine.approvals.paths import variable_of
from kirto.engine.documents import Reference
from kirto.engine.values import Value

if TYPE_CHECKING:
    from kirto.engine.approvals.entries import ApprovalGiven
    from kirto.engine.entries import TaskOpened


class Item(Struct, frozen=True):
    """One of a collection's items. `rank` counts the equal items before it."""

    value: Value
    index: int
    rank: int
    # The expression that gave the collection.
    collection: str


class Place(Struct, frozen=True, omit_defaults=True):
    """`path`, among the variables of `node`, must keep `value`. The approver knew it as `name`.

    One with neither a path nor items is a constant of the model.
    """

    name: str
    node: int
    path: str
    value: Value = None
    # It is a variable of what `node` called, whose outputs are yet to be taken.
    returned: bool = False
    # It is `path` within the first of these items, in whichever loops below `node` take them up.
    items: tuple[Item, ...] = ()
    # What the approver saw was computed by this formula, which knows this place as `operand`.
    formula: str = ""
    operand: str = ""

    @property
    def is_variable(self) -> bool:
        return bool(self.path) and not (self.returned or self.items)


class Overwrite(Struct, frozen=True):
    """A variable of `node` that someone changed by hand. `before` is what it was until anyone did."""

    node: int
    name: str
    before: Value
    after: Value


class Approves(Struct, frozen=True, omit_defaults=True):
    """What a task's yes is an approval of."""

    paths: tuple[str, ...]
    signed: bool = False
    # Whoever has set one of these variables by hand may not do the task.
    not_by_setters: tuple[str, ...] = ()
    # A task that asks again knows the first task that asked, the lapsed approval, and its places now.
    first: int = 0
    replaces: int = 0
    places: tuple[Place, ...] = ()


class Approval(Struct):
    given: ApprovalGiven
    # What is needed to ask again: the task, its model and the variables that it saw, by holder.
    task: TaskOpened
    model: Reference
    seen: dict[int, dict[str, Value]]
    places: tuple[Place, ...] = ()
    home: int = 0
    # The names of the values that have changed since. It never stands again.
    lapsed: tuple[str, ...] = ()
    # Nobody gave it, since its task was passed. All of its values have lapsed from the start.
    passed: bool = False

    @property
    def id(self) -> int:
        return self.given.task

    @property
    def people(self) -> set[str]:
        return {self.given.by, self.given.on_behalf_of} - {""}


class Book(Struct):
    # By the number of the task.
    given: dict[int, Approval] = {}
    # The same numbers by home, and by the node and name of each variable that they watch.
    homes: dict[int, dict[int, None]] = {}
    watchers: dict[tuple[int, str], dict[int, None]] = {}
    # Who has set a variable of each name by hand.
    setters: dict[str, dict[str, None]] = {}
    overwritten: dict[tuple[int, str], Overwrite] = {}

    def put(self, approval: Approval, home: int, places: tuple[Place, ...]) -> None:
        approval.home, approval.places = home, places
        self.given[approval.id] = approval
        self.homes.setdefault(home, {})[approval.id] = None
        for key in _watched(places):
            self.watchers.setdefault(key, {})[approval.id] = None

    def take(self, id: int) -> Approval:
        approval = self.given.pop(id)
        del self.homes[approval.home][id]
        if not self.homes[approval.home]:
            del self.homes[approval.home]
        for key in _watched(approval.places):
            del self.watchers[key][id]
            if not self.watchers[key]:
                del self.watchers[key]
        return approval


def _watched(places: Iterable[Place]) -> set[tuple[int, str]]:
    return {(place.node, variable_of(place.path)) for place in places if place.is_variable}
