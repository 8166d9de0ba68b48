"""The variables that completing a task sets. Whether the person may do the task is not judged here."""

from datetime import datetime
from typing import NamedTuple

from rest_framework.exceptions import ValidationError

from kirto.engine import Case
from kirto.engine.approvals.paths import variable_of
from kirto.engine.entries import TaskOpened
from kirto.engine.guards.answers import refuse_others_answers
from kirto.engine.reviews.entries import Reviewing
from kirto.engine.state import Variables
from kirto.engine.step import Step
from kirto.engine.values import Value, plain
from kirto.engine.verdicts import APPROVED, asks
from kirto.forms import submissions
from kirto.forms.fields import Field
from kirto.forms.past import Past, last_setters
from kirto.forms.questions import earlier_answer, question_of
from kirto.forms.state import Data


class Answer(NamedTuple):
    variables: Data
    # What the person entered, and the variables that the task began with.
    entered: Data
    held: Data


def form_of(case: Case, key: str | None) -> Field | None:
    pinned = key is not None and key in case.models.keys("form")
    return case.models.model("form", key) if pinned and key else None


def accepted(
    case: Case, task: TaskOpened, sent: Data, now: datetime, past: Past, mends: bool = False
) -> Answer:
    """An earlier reason does not outlive its verdict. Whoever `mends` may overwrite another step's variables.

    Raises a 400 with a message for each field at fault.
    """
    variables, form = Variables(case.state, case.state.nodes[task.node]), form_of(case, task.form)
    question = question_of(case, task, form, now)
    earlier = earlier_answer(past, question, dict(variables)) if question else set()
    cleared: Data = dict.fromkeys(sorted(earlier))
    if form:
        held = {name: value for name, value in variables.items() if name not in earlier}
        beside = {}
        if question and question.beside_form:
            names = {APPROVED, "reason"} - submissions.editable_fields(form, held, now).keys()
            beside = {name: sent[name] for name in sorted(names & sent.keys())}
            check_verdict(beside)
        own = {name: value for name, value in sent.items() if name not in beside}
        taken = submissions.accepted(form, held, own, now, asks=question is not None)
        entered = submissions.picked(own, submissions.editable_paths(form, held, now))
        return Answer(cleared | taken | beside, entered, held)
    if question and not isinstance(sent.get(APPROVED), bool):
        raise ValidationError({APPROVED: submissions.UNANSWERED})
    if not mends:
        sent = _only_own(past, task, variables, sent, earlier)
    return Answer(cleared | sent, sent, variables.node.variables)


def refuse_others(
    case: Case, task: TaskOpened, person: str, answer: Answer, now: datetime, mends: bool = False
) -> None:
    """Raises `Forbidden` if a task with no form would give the answer of another."""
    if form_of(case, task.form) is None:
        step = Step(case.state, case.models, now)
        refuse_others_answers(person, step, task, answer.entered, asks=asks(step, task), mends=mends)


def check_verdict(sent: dict[str, Value]) -> None:
    errors = dict.fromkeys(
        sent.keys() - {"approved", "reason"}, "An approval takes only approved and reason."
    )
    if not isinstance(sent.get("approved"), bool):
        errors["approved"] = "Expected true or false."
    if not isinstance(sent.get("reason"), str | None):
        errors["reason"] = "Expected text."
    if errors:
        raise ValidationError(errors)


def _only_own(
    past: Past, task: TaskOpened, variables: Variables, sent: dict[str, Value], blank: set[str]
) -> dict[str, Value]:
    """With no form to say what is editable, a task may add variables, and revise its own or reviewed ones."""
    placeholders = blank | {name for name, value in variables.node.variables.items() if value is None}
    taken = {name for name in sent if name in variables and name not in placeholders}
    repeated = {name for name in taken if sent[name] == plain(variables[name])}
    own = {name for name, setter in last_setters(past, taken).items() if setter == task.element}
    if reviewed := variables.node.read(Reviewing).answer:
        own |= set(map(variable_of, reviewed.values)) - repeated
    if others := taken - repeated - own:
        message = "Another step set this variable, so this task cannot change it."
        raise ValidationError(dict.fromkeys(sorted(others), message))
    # What is only repeated keeps its type, and does not become this task's to change next time round.
    return {name: value for name, value in sent.items() if name not in repeated - own}
