"""What form-js holds and shows for a case's variables and a submission, worked out on the server.

In an expression a bare name is a variable or a field of the form, never of a row. `this` is the row, `parent`
is what the list lies in, and `i` holds the row's position in each list around it, from 1. A hidden field
reads as it was when the form opened, except through `this`.

The server cannot always tell whether a field was hidden: form-js hides one whose condition is null, but its
FEEL is not null in quite the same places as Kirto's, and it does not send a value that was typed and then
hidden. In those cases a field counts as shown if it was sent.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from kirto.engine import feel
from kirto.engine.forms import components_of
from kirto.engine.values import Value, normalize, plain
from kirto.forms.fields import CHECKS, Field, as_loaded, is_empty

Path = tuple[str, ...]
Data = dict[str, Value]

ABSENT = object()
MAX_DEFAULT_ROWS = 20


@dataclass(frozen=True, eq=False)
class Slot:
    """A field that holds a value, with the conditions of the groups around it."""

    path: Path
    field: Field
    locks: tuple[object, ...]
    hides: tuple[object, ...]


def slots_of(
    parent: Field, prefix: Path = (), locks: tuple[object, ...] = (), hides: tuple[object, ...] = ()
) -> Iterator[Slot]:
    for field in components_of(parent):
        kind, conditional = str(field.get("type")), field.get("conditional")
        name = field.get("path") if kind in ("group", "dynamiclist") else field.get("key")
        slot = Slot(
            prefix + (tuple(str(name).split(".")) if name else ()),
            field,
            (*locks, field.get("disabled"), field.get("readonly")),
            (*hides, conditional.get("hide")) if isinstance(conditional, dict) else hides,
        )
        if kind == "group":
            yield from slots_of(field, slot.path, slot.locks, slot.hides)
        elif name and (kind in CHECKS or kind in ("dynamiclist", "expression")):
            yield slot


def at(data: Value, path: Path) -> Value:
    for part in path:
        if not isinstance(data, dict) or part not in data:
            return ABSENT
        data = data[part]
    return data


def changed(data: Value, path: Path, value: Value) -> Data:
    held = data if isinstance(data, dict) else {}
    return {**held, path[0]: changed(held.get(path[0]), path[1:], value) if path[1:] else value}


def _without(data: Data, path: Path) -> Data:
    """An object that this leaves empty goes too."""
    inner = data.get(path[0])
    if path[1:] and isinstance(inner, dict) and (rest := _without(inner, path[1:])):
        return {**data, path[0]: rest}
    return {name: value for name, value in data.items() if name != path[0]}


def is_unchanged(sent: Value, held: Value, field: Field | None = None) -> bool:
    """A browser sends back an unset value as empty or as the default, and any other in the field's type."""
    if field and sent == (loaded := _loaded(field, held)) and type(sent) is type(loaded):
        return True
    if held is ABSENT or is_empty(held):
        return is_empty(sent) or sent is False
    return bool(sent == plain(held) or sent == str(plain(held)))


def _loaded(field: Field, held: Value) -> Value:
    if held is ABSENT and "defaultValue" in field:
        return normalize(field["defaultValue"])
    return as_loaded(field, None if held is ABSENT else plain(held))


class Place(NamedTuple):
    """Where in the form an expression stands."""

    data: Data
    this: Data
    parent: Data | None = None
    i: tuple[Decimal, ...] = ()

    def names(self) -> Data:
        special = {"this": self.this, "parent": self.parent, "i": list(self.i)}
        return {**special, **self.data, **{f"_{name}_": value for name, value in special.items()}}

    def row(self, this: Data, index: int) -> "Place":
        return Place(self.data, this, self._replace(data=self.this).names(), (*self.i, Decimal(index + 1)))


@dataclass
class Item:
    """The form, or one row of a list. `data` is what the browser holds for it."""

    slots: list[Slot]
    editable: list[Slot]
    held: Data
    sent: Data
    data: Data
    rows: dict[Path, list["Item"]]
    # The editable fields that are not hidden.
    shown: list[tuple[Slot, Place]]


class FormState:
    def __init__(self, variables: Mapping[str, Value], now: datetime) -> None:
        self.variables, self.now = dict(variables), now
        self.stored = Place(self.variables, self.variables)

    def settle(self, setting: object, place: Place, as_json: bool = False) -> Value:
        """A setting's value. With `as_json` dates are text, as they are in the browser."""
        if not (isinstance(setting, str) and setting.startswith("=")):
            return setting
        names = {name: value for name, value in place.names().items() if name in setting}
        try:
            return feel.evaluate(setting[1:], plain(names) if as_json else names, self.now)
        except (feel.ExpressionError, ValueError):
            return None

    def is_locked(self, slot: Slot, stored: Place) -> bool:
        return any(self.settle(lock, stored) is True for lock in slot.locks)

    def fill(self, form: Field, sent: Data) -> Item:
        """The form as it stood when this was sent."""
        initial, root = (self._item(form, self.stored, each) for each in ({}, sent))
        self._compute(root, initial.data, at_once=True)
        for item, slot, place in self._visible(root, self._top(root, initial.data)):
            item.shown.append((slot, place))
        self._compute(root, initial.data, at_once=False)
        return root

    def _item(self, parent: Field, stored: Place, sent: Data) -> Item:
        slots, held = list(slots_of(parent)), stored.this
        editable = [slot for slot in slots if not self.is_locked(slot, stored)]
        item = Item(slots, editable, held, sent, dict(held), {}, [])
        for slot in slots:
            given = at(sent, slot.path) if slot in editable and slot.field["type"] != "expression" else ABSENT
            before = at(held, slot.path)
            if slot.field["type"] == "dynamiclist":
                item.rows[slot.path] = self._rows(slot.field, stored, before, given)
                value: Value = [row.data for row in item.rows[slot.path]]
            elif given is ABSENT:
                value = _loaded(slot.field, before)
                value = before if before is not ABSENT and value == plain(before) else value
            else:
                value = given
            item.data |= changed(item.data, slot.path, value)
        return item

    def _rows(self, field: Field, stored: Place, before: Value, sent: Value) -> list[Item]:
        olds = [row if isinstance(row, dict) else {} for row in before] if isinstance(before, list) else []
        if not isinstance(sent, list):
            count = field.get("defaultRepetitions", 1)
            if not isinstance(before, list) and isinstance(count, int | Decimal):
                olds = [{}] * min(int(count), MAX_DEFAULT_ROWS)
            return [self._item(field, stored.row(old, index), {}) for index, old in enumerate(olds)]
        # form-js leaves a gap for a row that shows no field, and leaves out the gaps at the end.
        news = [row if isinstance(row, dict) else {} for row in sent]
        if field.get("allowAddRemove") is False:
            news += [{}] * (len(olds) - len(news))
            olds += [{}] * (len(news) - len(olds))
        else:
            olds = self._continued(field, stored, olds, news)
        pairs = enumerate(zip(olds, news, strict=True))
        return [self._item(field, stored.row(old, index), new) for index, (old, new) in pairs]

    def _continued(self, field: Field, stored: Place, olds: list[Data], news: list[Data]) -> list[Data]:
        """Rows have no identity, so each continues the first stored one whose locked fields it repeats."""
        slots = [slot for slot in slots_of(field) if any(slot.locks)]
        unmatched = [
            (old, [slot for slot in slots if self.is_locked(slot, stored.row(old, index))])
            for index, old in enumerate(olds)
        ]

        def repeats(new: Data, old: Data, locked: list[Slot]) -> bool:
            given = ((at(new, slot.path), slot) for slot in locked)
            return all(v is ABSENT or is_unchanged(v, at(old, slot.path), slot.field) for v, slot in given)

        found = []
        for new in news:
            index = next((index for index, old in enumerate(unmatched) if repeats(new, *old)), None)
            found.append({} if index is None else unmatched.pop(index)[0])
        return found

    def _hides(self, item: Item, slot: Slot, place: Place, unseen: list[Slot]) -> bool:
        """`unseen` are the row's hidden fields, in which the browser may hold what it did not send."""
        unsure = False
        for condition in slot.hides:
            if not (isinstance(condition, str) and condition.startswith("=")):
                continue
            verdict = self.settle(condition, place, as_json=True)
            read = set(re.findall(r"\b_?this_?\.(\w+)", condition))
            if verdict is None or any(each.path[0] in read and each is not slot for each in unseen):
                unsure = True
            elif verdict is True:
                return True
        return unsure and at(item.sent, slot.path) is ABSENT

    def _hidden(self, item: Item, place: Place) -> list[Slot]:
        hidden = [slot for slot in item.slots if self._hides(item, slot, place, [])]
        unseen = [slot for slot in hidden if slot in item.editable and at(item.sent, slot.path) is ABSENT]
        if place.i and unseen:
            return [slot for slot in item.slots if self._hides(item, slot, place, unseen)]
        return hidden

    def _unhidden(self, item: Item, place: Place) -> Data:
        data, hidden = dict(item.data), self._hidden(item, place)
        for path, rows in item.rows.items():
            places = (
                Place(place.data, row.data, item.data, (*place.i, Decimal(n)))
                for n, row in enumerate(rows, 1)
            )
            kept = [self._unhidden(row, inner) or None for row, inner in zip(rows, places, strict=True)]
            data = changed(data, path, kept) if any(kept) or not kept else _without(data, path)
        for slot in hidden:
            data = _without(data, slot.path)
        return data

    def _top(self, root: Item, initial: Data) -> Place:
        data = initial | self._unhidden(root, Place(root.data, root.data))
        return Place(data, data)

    def _visible(self, item: Item, place: Place) -> Iterator[tuple[Item, Slot, Place]]:
        hidden = self._hidden(item, place)
        for slot in item.editable:
            if slot not in hidden:
                yield item, slot, place
                for index, row in enumerate(item.rows.get(slot.path, ())):
                    yield from self._visible(row, place.row(row.data, index))

    def _compute(self, root: Item, initial: Data, at_once: bool) -> None:
        """Expression fields may read one another in any order. Each reads itself as it was at first.

        With `at_once`, those that wait for the submission are left out.
        """
        fields = list(_expression_fields(root))
        late = {id(field) for field in fields if field.get("computeOn") == "presubmit"}
        for _ in range(len({id(field) for field in fields}) if at_once or late else 0):
            moved = False
            for item, slot, place in self._visible(root, self._top(root, initial)):
                if slot.field["type"] != "expression" or (at_once and id(slot.field) in late):
                    continue
                last, first = at(item.data, slot.path), at(item.held, slot.path)
                _set(item, place, slot.path, None if first is ABSENT else first)
                _set(item, place, slot.path, value := self.settle(slot.field.get("expression"), place))
                moved |= value != last
            if not moved:
                break


def _set(item: Item, place: Place, path: Path, value: Value) -> None:
    for data in (item.data, place.this):
        data |= changed(data, path, value)


def _expression_fields(item: Item) -> Iterator[Field]:
    yield from (slot.field for slot in item.editable if slot.field["type"] == "expression")
    for rows in item.rows.values():
        for row in rows:
            yield from _expression_fields(row)
