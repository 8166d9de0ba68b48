"""Starting a case by a form that its model makes public."""

from typing import Any
from uuid import UUID

from msgspec.structs import replace

from cases import clock
from cases.inbox import start_forms
from cases.outsiders import limits, shown
from cases.outsiders.uploads import Visit
from cases.stepping.new_case import start_case
from kirto.api.problems import Problem
from kirto.engine import Definition, Models, Pin
from kirto.engine.declared_inputs import as_declared
from kirto.engine.guards.answers import refuse_barred_start
from kirto.engine.inputs import StartCase
from kirto.engine.models import MissingDefinition
from kirto.engine.task_links import OUTSIDER
from kirto.engine.values import Value
from kirto.forms import submissions
from kirto.forms.fields import Field
from modeler.pinning import pins_for, source


def no_form() -> Problem:
    """The same for what is private as for what does not exist."""
    return Problem(404, "There is no form at this address.")


def _public(pins: tuple[Pin, ...]) -> tuple[Definition, Field]:
    models = Models(pins, source)
    definition = models.definition(pins[0].kind, pins[0].key)
    if not (definition.settings.public and (form := submissions.start_form(models, definition))):
        raise no_form()
    return definition, form


class PublicForm:
    def __init__(self, key: str) -> None:
        try:
            self.definition, self.form = _public(pins_for(key)[1])
        except MissingDefinition:
            raise no_form() from None
        self.key = key

    def visit(self, secret: str) -> Visit:
        return Visit(f"form {self.key}", secret)

    def page(self) -> dict[str, Any]:
        return shown.page(self.definition.name, self.form, {}, clock.now())

    def start(self, variables: dict[str, Value], secret: str) -> UUID:
        """One visit starts one case, however often it sends the form."""
        visit = self.visit(secret)

        def screen(start: StartCase) -> StartCase:
            definition, form = _public(start.pins)
            start = replace(start, variables=submissions.accepted(form, {}, start.variables, start.at))
            visit.refuse_others(start.variables, {}, None)
            start_forms.refuse_approval(start)
            refuse_barred_start(start, Models(start.pins, source))
            return replace(start, variables=as_declared(definition, start.variables))

        def admit(start: StartCase) -> StartCase:
            limits.refuse_flood(self.key)
            return start

        with shown.plain_refusals(), visit.handing_in():
            return start_case(
                self.key, variables, OUTSIDER, idempotency_key=secret, screen=screen, admit=admit
            )
