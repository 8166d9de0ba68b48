"""What a person can start, the form that they start it with, and what they may give it."""

from datetime import datetime
from typing import Any

from msgspec.structs import replace

from cases import clock
from cases.inbox.uploads import refuse_others_files
from cases.refusals import refusals
from kirto.accounts import sign_off
from kirto.accounts.models import User
from kirto.api.policy import Ability, may, roles_for
from kirto.engine.declared_inputs import as_declared
from kirto.engine.documents import Definition
from kirto.engine.errors import Forbidden
from kirto.engine.expressions import value_expression
from kirto.engine.guards import presets
from kirto.engine.guards.answers import refuse_barred_start
from kirto.engine.guards.setters import APPROVED, setters_of
from kirto.engine.inputs import StartCase
from kirto.engine.models import Models, Pin, definition_of
from kirto.engine.values import Value
from kirto.forms import submissions
from modeler.pinning import called_by_others, is_current, latest_pins, pins_for, source


def _summary(pin: Pin, definition: Definition) -> dict[str, Any]:
    return {"key": pin.key, "kind": pin.kind, "name": definition.name or pin.key, "version": pin.version}


def starts_by_hand(definition: Definition) -> bool:
    return not definition.starts or any(start.trigger == "none" for start in definition.starts)


def _is_among_starters(user: User, definition: Definition) -> bool:
    groups = definition.settings.startable_by
    return (
        not groups or may(user, Ability.START_WHATEVER_GROUP) or not set(groups).isdisjoint(user.group_names)
    )


def _is_only_called(user: User, definition: Definition) -> bool:
    """To start it would leave out what comes before the call. A start form or `startableBy` allows that."""
    meant = definition.settings.startable_by or any(start.form for start in definition.starts)
    return (
        not (meant or may(user, Ability.CHOOSE_START_EVENTS)) and definition.reference in called_by_others()
    )


def startable(user: User) -> list[dict[str, Any]]:
    """The published cases and processes, less those that only an event or only other people start."""
    published = ((pin, definition_of(pin, source)) for pin in (*latest_pins("process"), *latest_pins("case")))
    found = [
        _summary(pin, definition)
        for pin, definition in published
        if starts_by_hand(definition)
        and _is_among_starters(user, definition)
        and not _is_only_called(user, definition)
    ]
    return sorted(found, key=lambda each: each["name"].casefold())


def _check_way_in(user: User, definition: Definition, event: str | None = None) -> None:
    if not _is_among_starters(user, definition):
        groups = " or ".join(definition.settings.startable_by)
        raise Forbidden(f"'{definition.name}' is started only by members of {groups}")
    if may(user, Ability.CHOOSE_START_EVENTS):
        return
    if _is_only_called(user, definition):
        raise Forbidden(f"'{definition.name}' is not started by hand, but called by another model")
    if event:
        raise Forbidden(f"choosing a start event needs the role {roles_for(Ability.CHOOSE_START_EVENTS)}")
    if not starts_by_hand(definition):
        raise Forbidden(
            f"'{definition.name}' is not started by hand, but by a {definition.starts[0].trigger}"
        )


def describe(user: User, key: str) -> dict[str, Any]:
    with refusals():
        reference, pins = pins_for(key)
        models = Models(pins, source)
        definition = models.definition(reference.kind, reference.key)
        _check_way_in(user, definition)
    form = submissions.start_form(models, definition)
    editable = submissions.editable_paths(form, {}, clock.now()) if form else []
    settings = definition.settings
    key_from = sorted(value_expression(settings.key).names) if settings.key else None
    keys = {"key_from": key_from, "unique": bool(settings.unique)}
    return _summary(pins[0], definition) | keys | {"form": form, "editable": editable}


def admitted(user: User, start: StartCase, bypass: bool = True) -> StartCase:
    """The start as this user may make it. Raises `Forbidden`, or a 400 for what its form does not take.

    Without `bypass`, no role frees them from the start form.
    """
    models, reference = Models(start.pins, source), start.definition
    definition = models.definition(reference.kind, reference.key)
    _check_way_in(user, definition, start.start_event)
    if not is_current(start.pins[0]):
        if not may(user, Ability.START_OLDER_VERSIONS):
            raise Forbidden(f"you can start only the latest version of '{definition.name}'")
        if sign_off.current().required:
            raise Forbidden(f"going back to an older version of '{definition.name}' needs a sign-off")
    form = submissions.start_form(models, definition)
    if not (bypass and may(user, Ability.BYPASS_START_FORMS)):
        if form:
            start = replace(start, variables=submissions.accepted(form, {}, start.variables, start.at))
            refuse_others_files(user.username, start.variables, {})
        # What a start form asks for is the starter's to give, short of the approval itself.
        given = {name: value for name, value in start.variables.items() if not form or _approves(name, value)}
        if given:
            found = presets.changed(setters_of(models, reference), given, {})
            presets.refuse(found, "so the case cannot be started with it")
    refuse_barred_start(start, models)
    return replace(start, variables=as_declared(definition, start.variables))


def refuse_approval(start: StartCase) -> None:
    """For a start by an assistant or an outsider, whether or not a task of the model sets `approved`."""
    if any(_approves(name, value) for name, value in start.variables.items()):
        raise Forbidden("an approval cannot be given in this way, so leave out 'approved'")


def from_outside(
    models: Models, definition: Definition, variables: dict[str, Value], now: datetime
) -> dict[str, Value]:
    """The variables that a participant could start the model with. Raises a 400 for a wrong field."""
    form = submissions.start_form(models, definition)
    if form:
        variables = submissions.accepted(
            form, {}, submissions.picked(variables, submissions.editable_paths(form, {}, now)), now
        )
    given = {name: value for name, value in variables.items() if not form or _approves(name, value)}
    preset = {
        each.path[0] for each in presets.changed(setters_of(models, definition.reference), given, {}).values()
    }
    return as_declared(definition, {name: value for name, value in variables.items() if name not in preset})


def _approves(name: str, value: object) -> bool:
    return (name,) == APPROVED and bool(value)
