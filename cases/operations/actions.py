"""What an operator can do to a case. Each action is one or more inputs on its record, with who and why."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from uuid import UUID

from cases.clock import now
from cases.guards.barred import vetted
from cases.jobs import questions
from cases.operations import latest, resending
from cases.stepping.transaction import CaseTransaction
from kirto.accounts import sign_off
from kirto.api.fields import AnyValue, ExactText, Variables, Version
from kirto.api.requests import TypedRequest, field
from kirto.engine import SEMANTICS, Case, Models, Pin, Refused, migration, operations
from kirto.engine.approvals.asking_again import APPROVAL_REFUSED, AskAgain
from kirto.engine.approvals.standing import APPROVAL_MISSING
from kirto.engine.entries import IncidentRaised, JobCreated, open_jobs
from kirto.engine.guards.answers import refuse_answers
from kirto.engine.inputs import CancelCase, Input, RetryIncident, SetVariables
from kirto.engine.step import Step
from modeler.pinning import pins_for

ASKS_OUTCOME = "the call may already have taken effect; say whether it happened instead"


class OperatorAction(TypedRequest):
    why: ExactText = field(max_length=2000, trim_whitespace=True, help_text="Goes on the record.")
    variables: Variables | None = None
    result: AnyValue = field(
        default=None, allow_null=True, help_text="skip, outcome: goes through the outputs."
    )
    happened: bool | None = field(default=None, help_text="outcome: whether the call took effect.")
    latest: bool | None = field(
        default=None, help_text="retry, outcome: first take the latest connection or agent of the step."
    )
    request: ExactText | None = field(
        default=None, help_text="outcome: send today's request with this `digest`, in place of the old one."
    )
    element: ExactText | None = field(
        default=None, help_text="skip, move, variables: an element that is active once."
    )
    node: int | None = field(default=None, min_value=0, help_text="Or one instance of an element.")
    to: ExactText | None = field(default=None, help_text="move: the element to go on from.")
    version: Version | None = field(default=None, help_text="migrate")
    mapping: dict[str, ExactText] | None = field(default=None, help_text="migrate: old ids to new ids.")


@dataclass(frozen=True)
class Request:
    """`incident` is the number of the incident that the action was asked on, if it was."""

    tx: CaseTransaction
    asked: OperatorAction
    by: str
    incident: int | None = None

    def take(self, kind: Callable[..., Input], *fields: object) -> None:
        for input in vetted(kind(*fields, at=now(), by=self.by, why=self.asked.why), self.tx.case):
            self.tx.take(input)

    def incidents(self) -> list[IncidentRaised]:
        open_ = self.tx.state.incidents
        outlived = [write.incident for write in self.tx.state.calls.open_questions()]
        if self.incident in outlived or (outlived and self.incident is None and not open_):
            raise Refused(ASKS_OUTCOME)
        if self.incident is None and not open_:
            raise Refused("the case has no open incident")
        if self.incident is not None and self.incident not in open_:
            raise Refused("the incident is not open; it may have been resolved already")
        return list(open_.values()) if self.incident is None else [open_[self.incident]]

    def node(self, default: int | None = None) -> int:
        """The element instance that is meant: by number, by its incident, or as an element's only one."""
        if self.asked.node is not None:
            return self.asked.node
        if self.incident is not None:
            return self.incidents()[0].node
        element = self.asked.element
        if element is None:
            if default is None:
                raise Refused("say which 'element' or 'node' is meant")
            return default
        nodes = self.tx.state.nodes
        found = [node for node in nodes.values() if node.id and node.element == element]
        outermost = [node.id for node in found if nodes[node.parent].element != element or not node.parent]
        if len(outermost) != 1:
            raise Refused(
                f"'{element}' is active {len(outermost)} times; say which 'node' is meant"
                if outermost
                else f"'{element}' is not active in this case"
            )
        return outermost[0]


def _take_latest(request: Request, nodes: list[int]) -> None:
    case = request.tx.case
    if newer := [each for node in nodes for each in latest.newer_for(case, node)]:
        request.take(operations.TakeLatest, latest.pins_with(case, newer))


def retry(request: Request) -> None:
    incidents = [incident for incident in request.incidents() if incident.job is None]
    if not incidents:
        raise Refused(ASKS_OUTCOME)
    if request.asked.latest:
        _take_latest(request, [incident.node for incident in incidents])
    for incident in incidents:
        if request.asked.variables and incident.id in request.tx.state.incidents:
            request.take(SetVariables, request.asked.variables, incident.node)
        if incident.id in request.tx.state.incidents:
            request.take(RetryIncident, incident.id)


def ask_again(request: Request) -> None:
    incidents = request.incidents()
    missing = {each.node: each for each in incidents if each.code in (APPROVAL_MISSING, APPROVAL_REFUSED)}
    for incident in missing.values() or incidents:
        if incident.id in request.tx.state.incidents:
            request.take(AskAgain, incident.id)


def answer_outcome(request: Request) -> None:
    """If the call happened, the case goes on with the result given. If not, it is sent again."""
    asking = questions.open_questions(request.tx.state)
    jobs = [job for incident, job in asking.items() if request.incident in (None, incident)]
    if len(jobs) != 1:
        raise Refused(f"expected one call whose outcome is unknown; found {len(jobs)}")
    asked, state = request.asked, request.tx.state
    if asked.latest or asked.request:
        _send_anew(request, jobs[0])
        return
    if job := state.waits.get(jobs[0]):
        step = Step(state, request.tx.case.models, now())
        refuse_answers(request.by, step, state.nodes[job.node], asked.variables or {})
    questions.answer(
        request.tx, jobs[0], bool(asked.happened), asked.result, asked.variables or {}, request.by, asked.why
    )


def _send_anew(request: Request, job: int) -> None:
    """The request that leaves is the one that the operator was shown: today's, or else the old one."""
    tx, asked = request.tx, request.asked
    if asked.happened:
        raise Refused("'latest' and 'request' are for a call that did not happen")
    closing = resending.closing(tx.case, job, now(), request.by, asked.why)
    old = tx.state.waits[job]
    assert isinstance(old, JobCreated)
    shown = asked.request or tx.state.calls.request_of(old).digest
    entries = tx.take(closing)
    if asked.latest:
        _take_latest(request, [old.node])
    incident = next(each for each in entries if isinstance(each, IncidentRaised) and each.node == old.node)
    request.take(RetryIncident, incident.id)
    made = [tx.state.calls.request_of(each).digest for each in open_jobs(tx.state) if each.node == old.node]
    if made != [shown]:
        raise Refused("the case's values no longer give the request that you chose; look at it again")


def _leave_no_write_behind(request: Request, within: int = 0) -> None:
    """Refuses while any write is in doubt, or one at or below the node `within` is under way."""
    if reason := questions.in_doubt(request.tx.id):
        raise Refused(reason)
    state = request.tx.state
    for row in questions.under_way(request.tx.id):
        job = state.waits.get(row.wait)
        if not within or (job and any(node.id == within for node in state.ancestors(state.nodes[job.node]))):
            raise Refused(f"the write at '{row.element}' is under way; wait for its outcome")


def set_variables(request: Request) -> None:
    request.take(SetVariables, request.asked.variables, request.node(default=0))


def skip(request: Request) -> None:
    result, variables = request.asked.result, request.asked.variables or {}
    _leave_no_write_behind(request, request.node())
    request.take(operations.SkipWork, request.node(), result, variables)


def move(request: Request) -> None:
    _leave_no_write_behind(request)
    request.take(operations.MoveToken, request.node(), request.asked.to)


@dataclass(frozen=True)
class Migration:
    pins: tuple[Pin, ...]
    mapping: dict[str, str]
    problems: list[str]


def plan_migration(case: Case, version: int | None, mapping: Mapping[str, str]) -> Migration:
    """How the case would move to a version of its definition, by default the latest."""
    reference, sources = case.state.definition, case.models.sources
    assert reference is not None
    pins = tuple(pins_for(reference.key, reference.kind, version, retired=True)[1])
    old, new = (
        models.definition(reference.kind, reference.key) for models in (case.models, Models(pins, sources))
    )
    proposal = migration.propose_mapping(old, new)
    whole = migration.for_case(case.state, {**proposal, **mapping})
    if reason := questions.in_doubt(UUID(case.state.id)):
        return Migration(pins, whole, [reason])
    last = pins_for(reference.key, reference.kind, retired=True)[1][0]
    if pins[0] not in (last, *case.state.pins) and sign_off.current().required:
        return Migration(pins, whole, ["going back to an older version needs a sign-off; publish it again"])
    if reference.kind == "case" and {**proposal, **mapping} != proposal:
        return Migration(pins, proposal, ["a CMMN case takes no mapping: its plan items are matched by id"])
    if pins == case.state.pins and case.semantics == SEMANTICS:
        return Migration(pins, whole, ["the case already runs on these versions"])
    return Migration(pins, whole, migration.verdict(case, pins, whole))


def migrate(request: Request) -> None:
    plan = plan_migration(request.tx.case, request.asked.version, request.asked.mapping or {})
    if plan.problems:
        raise Refused("; ".join(plan.problems))
    request.take(operations.MigrateCase, plan.pins, plan.mapping, SEMANTICS)


@dataclass(frozen=True)
class Action:
    run: Callable[[Request], None]
    needs: tuple[str, ...] = ()
    on_incidents: bool = True


ACTIONS = {
    "retry": Action(retry),
    "ask-again": Action(ask_again),
    "outcome": Action(answer_outcome, ("happened",)),
    "variables": Action(set_variables, ("variables",)),
    "skip": Action(skip),
    "move": Action(move, ("to",)),
    "cancel": Action(lambda request: request.take(CancelCase)),
    "suspend": Action(lambda request: request.take(operations.SuspendCase), on_incidents=False),
    "resume": Action(lambda request: request.take(operations.ResumeCase), on_incidents=False),
    "migrate": Action(migrate, on_incidents=False),
}
