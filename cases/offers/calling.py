"""Starting the offered process, and bringing its end back to the caller."""

from functools import partial
from uuid import UUID

from django.db import transaction
from msgspec.structs import replace
from rest_framework.exceptions import ValidationError

from cases.clock import now
from cases.errors import WrongStart
from cases.inbox import start_forms
from cases.jobs.settling import record
from cases.messaging import case_causes, starts
from cases.messaging.causes import Cause
from cases.models import Job, OfferedCall, row_id
from cases.stepping import files
from cases.stepping.new_case import start_case
from cases.stepping.transaction import CaseTransaction, case_transaction, reading
from cases.wakeups import RECHECK, wakeup
from kirto import workspaces
from kirto.calls.outcomes import Answer
from kirto.calls.stop_switches import ALL_CALLS, stop_reason
from kirto.engine import Models, Reference, Refused
from kirto.engine.entries import JobCreated
from kirto.engine.inputs import StartCase
from kirto.engine.models import MissingDefinition
from kirto.engine.state import Variables
from kirto.engine.values import Value
from kirto.files.errors import NotGiven
from modeler import offers
from modeler.pinning import source

HOLDER = "(offer)"


def call(case: UUID, job: JobCreated) -> None:
    """One transaction starts the offered process and lends it the job."""
    with case_transaction(case) as tx:
        row = Job.objects.filter(id=row_id(case, job.id), state="leased")
        if job.id not in tx.state.waits or not row.exists():
            return
        node = tx.state.nodes[job.node]
        called = Reference(node.language, node.model)
        owner = next(pin.workspace for pin in tx.state.pins if pin.reference == called)
        if owner is None or not offers.stands(owner, called):
            _fail(tx, job, "NOT_OFFERED", f"No other workspace offers the {called} to this one.")
            return
        with workspaces.within(owner):
            stopped = stop_reason(("definition", called.key))
        if reason := tx.stop_reason(ALL_CALLS, node=node) or stopped:
            row.update(state="ready", holder="", held_by=reason, wake_at=now() + RECHECK)
            return
        try:
            _start(tx, job, owner, called)
        except (Refused, MissingDefinition, ValidationError) as error:
            _fail(tx, job, "CALL_REFUSED", f"'{owner}' did not start the {called}: {_worded(error)}")
            return
        lent = {"state": "lent", "holder": HOLDER, "wake_at": None, "held_by": ""}
        row.update(**lent, writes=True, sent_at=now(), key=job.id)
        tx.effects.topics.add(f"case.{case}")


def _worded(error: Exception) -> str:
    fields = error.detail if isinstance(error, ValidationError) else None
    if isinstance(fields, dict):
        return " ".join(f"{name}: {message}" for name, message in fields.items())
    return f"{error}."


def _fail(tx: CaseTransaction, job: JobCreated, code: str, message: str) -> None:
    tx.take(Answer("failure", code=code, message=message).input(job.id, now()))


@transaction.atomic
def _start(tx: CaseTransaction, job: JobCreated, owner: str, called: Reference) -> None:
    state, caller, id = tx.state, workspaces.current(), row_id(tx.id, f"offered {job.id}")
    above = list(state.ancestors(state.nodes[job.node]))
    cause = case_causes.cause_at(tx.id, state, above).hop(called.key, job.element, id).counted(now())
    cause = replace(cause, originator=state.originator)
    given = dict(Variables(state, above[0]))
    with files.sent_from(files.custody_of(tx.id)), workspaces.within(owner):
        OfferedCall.objects.create(
            id=id, caller_workspace=caller, caller=tx.id, wait=job.id, created_at=now()
        )
        admit = partial(_admit, cause=cause)
        start_case(called, given, state.starter, state.business_key, id=id, admit=admit, inherited=True)


def _admit(start: StartCase, cause: Cause) -> StartCase:
    """A caller gives what a participant could. A call may pass all its variables, so the rest is dropped."""
    models = Models(start.pins, source)
    definition = models.definition(start.definition.kind, start.definition.key)
    if not start_forms.starts_by_hand(definition):
        raise WrongStart("only an event starts it")
    variables = start_forms.from_outside(models, definition, start.variables, start.at)
    return starts.caused(replace(start, variables=variables), cause)


@wakeup("cases.offers.report_end")
def report_end(case: str) -> None:
    """Tell the caller how the case has ended."""
    waiting = OfferedCall.objects.filter(id=case)
    if (row := waiting.first()) is None:
        return
    answer, variables = _outcome(UUID(case))
    made = files.custody_of(UUID(case))
    with files.sent_from(made), workspaces.within(row.caller_workspace), case_transaction(row.caller) as tx:
        job = Job.objects.filter(id=row_id(row.caller, row.wait), holder=HOLDER).first()
        if foreign := files.not_given(tx.id, "", variables):
            error = NotGiven("The result", foreign, "the called process was not given.")
            answer, variables = Answer("business error", code=error.code, message=str(error)), {}
        if waiting.delete()[0] and job:
            late = job.wait not in tx.state.waits and answer.kind == "result"
            record(tx, job, Answer("result", variables) if late else answer, variables=variables)


def _outcome(case: UUID) -> tuple[Answer, dict[str, Value]]:
    with reading(case) as ended:
        if ended.state.status == "cancelled":
            message = f"The call was cancelled in '{workspaces.current()}', as its case {case}."
            return Answer("business error", code="CALL_CANCELLED", message=message), {}
        notes: dict[str, Value] = {"workspace": workspaces.current(), "case": str(case)}
        return Answer("result", notes=notes), dict(ended.state.variables)
