"""Holds a submission to its form-js form: only editable fields are taken, and each must be valid.

Whether a field is locked is judged on the case's variables alone, so a submission cannot unlock it.
Whether it is hidden is judged with the submission, as in the browser, and a hidden field is left out.
An expression field is computed here, whatever was sent for it.
"""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from datetime import datetime
from itertools import islice

from rest_framework.exceptions import ValidationError

from kirto.engine.documents import Definition
from kirto.engine.models import Models
from kirto.engine.values import Value, normalize, plain
from kirto.engine.verdicts import APPROVED
from kirto.forms.fields import Field, Invalid, check, is_empty
from kirto.forms.state import (
    ABSENT,
    Data,
    FormState,
    Item,
    Path,
    Place,
    Slot,
    at,
    changed,
    is_unchanged,
    slots_of,
)

NO_SUCH_FIELD = "The form has no editable field of this name."
UNANSWERED = "This task must be approved or rejected."


def _strays(sent: Data, paths: set[Path], prefix: Path = ()) -> Iterator[Path]:
    for name, value in sent.items():
        path = (*prefix, name)
        if path in paths:
            continue
        if isinstance(value, dict) and any(known[: len(path)] == path for known in paths):
            yield from _strays(value, paths, path)
        else:
            yield path


def refuse_strays(form: Field, sent: Data, label: str = "") -> None:
    """`accepted` overlooks a value that repeats a variable, which lets its sender test a guess at one."""
    slots = list(slots_of(form))
    if strays := list(islice(_strays(sent, {slot.path for slot in slots}), 20)):
        raise ValidationError({label + ".".join(path): NO_SUCH_FIELD for path in strays})
    for slot in (slot for slot in slots if slot.field["type"] == "dynamiclist"):
        rows = at(sent, slot.path)
        for index, row in enumerate(rows if isinstance(rows, list) else ()):
            if isinstance(row, dict):
                refuse_strays(slot.field, row, f"{label}{'.'.join(slot.path)}.{index}.")


class Submission:
    def __init__(self, state: FormState, asks: bool) -> None:
        """If the task `asks` for `approved`, no default stands in for the answer."""
        self.state, self.asks = state, asks
        self.errors: dict[str, str] = {}

    def read(self, item: Item, label: str = "") -> Data:
        """What the fields of a form, or of one row of a list, change in what it held."""
        self._refuse_other_changes(item, label)
        changes: Data = {}
        for slot, place in item.shown:
            value = self._value(item, slot, place, label + ".".join(slot.path))
            if value is not ABSENT:
                top = slot.path[0]
                changes |= changed({top: changes.get(top, item.held.get(top))}, slot.path, value)
        return changes

    def _refuse_other_changes(self, item: Item, label: str) -> None:
        fields = {slot.path: slot.field for slot in item.slots}
        locked = fields.keys() - {slot.path for slot in item.editable}
        for path in [*_strays(item.sent, set(fields)), *locked]:
            value, held = at(item.sent, path), at(item.held, path)
            known = path in fields or held is not ABSENT
            if value is not ABSENT and not (known and is_unchanged(value, held, fields.get(path))):
                self.errors[label + ".".join(path)] = NO_SUCH_FIELD

    def _value(self, item: Item, slot: Slot, place: Place, label: str) -> Value:
        field, value, before = slot.field, at(item.sent, slot.path), at(item.held, slot.path)
        if field["type"] == "expression":
            return at(item.data, slot.path)
        if self.asks and label == APPROVED and (value is ABSENT or is_empty(value)):
            self.errors[label] = UNANSWERED
            return ABSENT
        if field["type"] == "dynamiclist":
            return self._rows(field, item.rows[slot.path], before, value, label)
        if value is ABSENT and before is ABSENT:
            value = field.get("defaultValue", ABSENT)
            value = normalize(value) if value is not ABSENT else value
        standing = value if value is not ABSENT else None if before is ABSENT else plain(before)
        try:
            check(field, standing, lambda setting: self.state.settle(setting, place))
        except Invalid as invalid:
            self.errors[label] = str(invalid)
        # A date that comes back unchanged, as text, stays a date.
        return before if before is not ABSENT and value == plain(before) != before else value

    def _rows(self, field: Field, rows: list[Item], before: Value, sent: Value, label: str) -> Value:
        if sent is ABSENT:
            return ABSENT
        if not isinstance(sent, list) or not all(isinstance(row, dict | None) for row in sent):
            self.errors[label] = "Expected a list of objects."
            return ABSENT
        fixed = field.get("allowAddRemove") is False and isinstance(before, list) and before
        if fixed and (len(sent) > len(before) or any(map(_has_answers, rows[len(sent) :]))):
            self.errors[label] = "Items cannot be added to this list or removed from it."
        return [row.held | self.read(row, f"{label}.{index}.") for index, row in enumerate(rows)]


def _has_answers(row: Item) -> bool:
    return any(
        slot.path not in row.rows or any(map(_has_answers, row.rows[slot.path])) for slot, _ in row.shown
    )


def accepted(
    form: Field, variables: Mapping[str, Value], sent: Data, now: datetime, asks: bool = False
) -> Data:
    """The variables that a submission sets. Raises a 400 with a message for each field at fault."""
    state = FormState(variables, now)
    submission = Submission(state, asks)
    changes = submission.read(state.fill(form, sent))
    if submission.errors:
        raise ValidationError(dict(submission.errors))
    return changes


def start_form(models: Models, definition: Definition) -> Field | None:
    named = (start.form for start in definition.starts if start.trigger == "none")
    name = next((name for name in named if name in models.keys("form")), None)
    return models.model("form", name) if name else None


def _editable(form: Field, variables: Mapping[str, Value], now: datetime) -> list[Slot]:
    state = FormState(variables, now)
    return [slot for slot in slots_of(form) if not state.is_locked(slot, state.stored)]


def editable_paths(form: Field, variables: Mapping[str, Value], now: datetime) -> list[Path]:
    return [slot.path for slot in _editable(form, variables, now)]


def editable_fields(form: Field, variables: Mapping[str, Value], now: datetime) -> dict[str, Field]:
    """Those that set a whole variable, by its name."""
    return {slot.path[0]: slot.field for slot in _editable(form, variables, now) if len(slot.path) == 1}


def without_defaults(form: Field, variable: str) -> Field:
    """A copy of the form in which the variable's fields start empty."""
    copy = deepcopy(form)
    for slot in slots_of(copy):
        if slot.path == (variable,):
            slot.field.pop("defaultValue", None)
    return copy


def shown_variables(form: Field) -> list[str]:
    """The variables that the form shows whole, and that need not be listed beside it."""
    return sorted({slot.path[0] for slot in slots_of(form) if len(slot.path) == 1})


def picked(variables: Data, paths: list[Path]) -> Data:
    """The values at these paths, as a browser would send them."""
    found: Data = {}
    for path in paths:
        if (value := at(variables, path)) is not ABSENT:
            inner = found
            for name in path[:-1]:
                inner = inner.setdefault(name, {})
            inner[path[-1]] = plain(value)
    return found
