"""Play takes a start form and a person's answers as the inbox does."""

from typing import Any

from msgspec.structs import replace

from kirto.engine import Library, Models, Reference
from kirto.engine.entries import TaskOpened
from kirto.engine.guards.answers import refuse_barred_start
from kirto.engine.inputs import CompleteTask, Input, StartCase
from kirto.engine.rejections import settings_in
from kirto.engine.scenarios import Run
from kirto.engine.values import Value
from kirto.forms import answers, submissions
from kirto.forms.past import Past
from modeler.failures import RealisticPlay


class AnsweredPlay(RealisticPlay):
    """`scripted` counts the first steps that come from a scenario. They and the start are taken as written.

    `given` and `taken` have the variables that the start and each step really set, so that a scenario of them
    runs the same.
    """

    def __init__(
        self,
        library: Library,
        start: str,
        variables: dict[str, Value],
        scripted: int | None = None,
        name: str = "",
        by: str = "",
    ) -> None:
        self.scripted = scripted
        self.taken: list[dict[str, Any]] = []
        self.given = variables
        super().__init__(library, start, variables, name=name, by=by)

    def start(
        self, definition: Reference, variables: dict[str, Value], event: str | None = None, seed: str = ""
    ) -> None:
        if self.scripted is None and not self.runs:
            models = Models(tuple(self.library.latest.values()), self.library.source)
            if form := submissions.start_form(models, models.definition(definition.kind, definition.key)):
                variables = self.given = submissions.accepted(form, {}, variables, self.now)
        super().start(definition, variables, event, seed)

    def do(self, step: dict[str, Any]) -> None:
        self.taken.append(dict(step))
        super().do(step)

    def take(self, run: Run, input: Input) -> None:
        if self.scripted is None or len(self.taken) > self.scripted:
            if isinstance(input, StartCase) and run is self.runs[0]:
                refuse_barred_start(input, Models(input.pins, self.library.source))
            elif isinstance(input, CompleteTask):
                input = self._answer(run, input)
        super().take(run, input)

    def _answer(self, run: Run, input: CompleteTask) -> CompleteTask:
        task = run.case.state.waits[input.task]
        if not isinstance(task, TaskOpened) or task.purpose != "task" or (run, task) in self.offers():
            return input
        answer = answers.accepted(run.case, task, input.variables, input.at, _past_of(run))
        answers.refuse_others(run.case, task, input.by, answer, input.at)
        if answer.variables != input.variables:
            self.taken[-1]["variables"] = answer.variables
        return replace(input, variables=answer.variables)


def _past_of(run: Run) -> Past:
    return lambda: (setting for step in reversed(run.steps) for setting in settings_in(*step))
