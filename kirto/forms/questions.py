"""A task that asks for `approved` starts without it and without the earlier reason, and must be answered."""

import re
from dataclasses import dataclass
from datetime import datetime

from kirto.engine import Case
from kirto.engine.entries import TaskOpened
from kirto.engine.state import Variables
from kirto.engine.step import Step
from kirto.engine.values import Value
from kirto.engine.verdicts import APPROVED, asks
from kirto.forms import submissions
from kirto.forms.fields import Field
from kirto.forms.past import Past, changes_of

BOTH = ["approve", "reject"]
REASON = re.compile(r"reason|comment|remark|justification|feedback|notes?$", re.IGNORECASE)


@dataclass(frozen=True)
class Question:
    """`verdicts` are the buttons that answer it: none if the form has its own options."""

    verdicts: list[str]
    # The text fields that may hold a reason, each with whether its name says so.
    reasons: dict[str, bool]
    # The task has `approves`, and a form that does not ask for the answer itself.
    beside_form: bool = False


def question_of(case: Case, task: TaskOpened, form: Field | None, now: datetime) -> Question | None:
    """For a task whose purpose is "task". The others always ask, and set no variables."""
    if form is None:
        asked = asks(Step(case.state, case.models, now), task)
        return Question(BOTH, {"reason": True, "comment": True}) if asked else None
    variables = Variables(case.state, case.state.nodes[task.node])
    fields = submissions.editable_fields(form, variables, now)
    if APPROVED not in fields or fields[APPROVED]["type"] == "expression":
        return Question(BOTH, {"reason": True}, beside_form=True) if task.approves else None
    reasons = {
        name: bool(REASON.search(name))
        for name, field in fields.items()
        if field["type"] == "textarea" or (field["type"] == "textfield" and REASON.search(name))
    }
    return Question(_verdicts(fields[APPROVED]), reasons)


def _verdicts(field: Field) -> list[str]:
    """A box that must be ticked offers no rejection: the model may have no path for one."""
    conditional = field.get("conditional")
    if field["type"] != "checkbox" or (isinstance(conditional, dict) and conditional.get("hide")):
        return []
    rules = field.get("validate")
    return ["approve"] if isinstance(rules, dict) and rules.get("required") is True else BOTH


def earlier_answer(past: Past, question: Question, variables: dict[str, Value]) -> set[str]:
    """The variables that the task starts without.

    A text is an earlier reason if it came with a verdict. One that something else had set before, such as a
    description that an approver corrected, counts only if its name says so.
    """
    blank = {name for name in variables.keys() & question.reasons if variables[name] in (None, "")}
    written = variables.keys() & question.reasons.keys() - blank
    reasons = {
        name
        for name, changes in changes_of(past, written).items()
        if changes and (changes[0] if question.reasons[name] else all(changes))
    }
    return {name for name in blank if question.reasons[name]} | reasons | (variables.keys() & {APPROVED})


def reason_variable(question: Question, variables: dict[str, Value]) -> str | None:
    """Where a reason can go without overwriting anything, given the variables that the task starts with."""
    return next((name for name, named in question.reasons.items() if named and name not in variables), None)
