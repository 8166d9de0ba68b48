"""Playing a model step by step, and running a whole scenario."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from kirto.engine.documents import Reference
from kirto.engine.entries import Wait
from kirto.engine.errors import Refused
from kirto.engine.models import Library
from kirto.engine.scenarios.errors import StepFailed
from kirto.engine.scenarios.expectations import expect, status_of
from kirto.engine.scenarios.files import DEFAULT_START, Scenario
from kirto.engine.scenarios.steps import STEPS, mapping_in
from kirto.engine.scenarios.world import ANY_STARTER, World
from kirto.engine.unknown_names import advice
from kirto.engine.values import Value, normalize
from kirto.engine.work import text_of


class Play(World):
    """A simulated case. If `checked`, it is saved, restored and rebuilt from its record after each step."""

    def __init__(
        self,
        library: Library,
        start: str,
        variables: dict[str, Value] | None = None,
        at: datetime = DEFAULT_START,
        checked: bool = False,
        start_event: str | None = None,
        name: str = "",
        by: str | None = None,
    ) -> None:
        super().__init__(library, at, by or ANY_STARTER)
        self.checked = checked
        startable = [reference for reference in library.latest if reference.kind in ("process", "case")]
        definition: Reference | None = next((each for each in startable if each.key == start), None)
        if definition is None:
            known = ", ".join(each.key for each in startable) or "none"
            raise StepFailed(f"there is no process or case '{start}' to start; the models have: {known}")
        try:
            self.start(definition, normalize(variables or {}), start_event, name)
        except (Refused, ValueError) as error:
            raise StepFailed(str(error)) from error
        self._come_to_rest()

    @property
    def status(self) -> str:
        return status_of(self)

    @property
    def variables(self) -> dict[str, Value]:
        return self.runs[0].case.state.variables

    def waiting(self) -> list[Wait]:
        return [wait for _, wait in self.tasks()]

    def covered(self) -> dict[str, set[str]]:
        """The ids of the elements and flows that have been reached, by the key of their model."""
        covered: dict[str, set[str]] = {}
        for run in self.runs:
            for _, model, id in run.reached:
                covered.setdefault(model, set()).add(id)
        return covered

    def do(self, step: dict[str, Any]) -> None:
        """Take one step, written as in a scenario file. Raises `StepFailed`."""
        try:
            step = normalize(step)
        except ValueError as error:
            raise StepFailed(str(error)) from error
        if step.keys() == {"expect"}:
            expect(self, mapping_in(step, "expect"))
            return
        verb = next((key for key in step if key in STEPS), None)
        if verb is None:
            raise StepFailed(
                f"expected one of {', '.join(STEPS)} or expect; found {', '.join(step) or 'nothing'}"
            )
        take, keys = STEPS[verb]
        if extra := [key for key in step if key not in (verb, "refused", *keys)]:
            hint = advice(extra[0], ("refused", *keys))
            hint = "each step begins with its own dash" if extra[0] in (*STEPS, "expect") else hint
            raise StepFailed(f"'{verb}' does not take '{extra[0]}'; {hint}")
        try:
            take(self, text_of(step[verb]), step)
        except Refused as refusal:
            if step.get("refused") is not True:
                raise StepFailed(str(refusal)) from refusal
        else:
            if step.get("refused") is True:
                raise StepFailed("expected the step to be refused, but it was taken")
        self._come_to_rest()

    def _come_to_rest(self) -> None:
        self.rest(self.now)
        for run in self.runs if self.checked else ():
            run.check()


class Result(Struct, frozen=True):
    """`failed_step` counts from zero; it is None if the scenario passed or did not start."""

    play: Play | None
    failure: str | None = None
    failed_step: int | None = None


def run(scenario: Scenario, library: Library, checked: bool = True, player: type[Play] = Play) -> Result:
    try:
        play = player(
            library,
            scenario.start,
            scenario.variables,
            scenario.at,
            checked,
            scenario.start_event,
            scenario.name,
            scenario.by,
        )
    except StepFailed as failure:
        return Result(None, str(failure))
    play.former_names = scenario.names
    for index, step in enumerate(scenario.steps):
        try:
            play.do(step)
        except StepFailed as failure:
            incidents = (each for run in play.runs for each in run.case.state.incidents.values())
            notes = [
                f"incident {each.code} at '{play.label(each.element)}': {each.message}" for each in incidents
            ]
            return Result(play, "; ".join([str(failure), *notes[:3]]), index)
    return Result(play)
