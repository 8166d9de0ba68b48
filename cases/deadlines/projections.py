"""A case's target time in its row, and the notices of reminders and escalations."""

from functools import partial
from uuid import UUID

from cases.inbox import delivery
from cases.inbox.rights import Rights
from cases.models import Case, Task
from cases.stepping.projections import Rows, on
from kirto.accounts.people import members
from kirto.api.policy import Ability
from kirto.engine.deadlines import CaseDueSet, TaskEscalated, TaskReminded
from kirto.engine.inputs import StartCase


@on(CaseDueSet)
def _case_due_set(rows: Rows, entry: CaseDueSet) -> None:
    """The first step's row is written after this, from the state. A retried start comes here later."""
    if not isinstance(rows.input, StartCase):
        rows.update(Case, rows.case, due=entry.due, at_risk=entry.at_risk)


@on(TaskReminded)
def _task_reminded(rows: Rows, entry: TaskReminded) -> None:
    def remind() -> None:
        delivery.owe(Task.objects.get(id=rows.id(entry.id)), f"reminder {rows.seq}")

    rows.after_write(("reminder", entry.id), remind)


@on(TaskEscalated)
def _task_escalated(rows: Rows, entry: TaskEscalated) -> None:
    rows.update(Task, rows.id(entry.id), escalated_at=rows.at)
    rows.effects.topics.add("tasks")
    rows.after_write(("escalation", entry.id), partial(_tell_of_escalation, rows.id(entry.id), entry))


def _tell_of_escalation(id: UUID, entry: TaskEscalated) -> None:
    """If the names stand for nobody, the operators are told, so that an escalation is never unheard."""
    users = [
        user.username
        for user in members().filter(is_active=True)
        if user.username in entry.users or not user.membership.groups.keys().isdisjoint(entry.groups)
    ]
    task, lead = Task.objects.get(id=id), "A task has been open for too long."
    if entry.shared and users:
        lead += " You may now take it over." if Rights(task).claimed else " You may now do it."
    operators = None if users else Ability.MANAGE_ALL_TASKS
    delivery.tell(task, "escalated", "Escalated", lead, users, operators)
