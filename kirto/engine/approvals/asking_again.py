"""The way on from APPROVAL_MISSING: those who approved before are asked about the values as they now are.
So are those who would have been asked, if a task had not been passed on an agent's record.

The tasks open one at a time at the step itself, whose incident stays open until there are enough approvals.
"""

from msgspec.structs import replace

from kirto.engine import assignment, work
from kirto.engine.agent.calls import verdict
from kirto.engine.agent.entries import Run
from kirto.engine.agent.runs import Running
from kirto.engine.approvals.book import Approval, Place
from kirto.engine.approvals.copies import holder_of
from kirto.engine.approvals.flows import origins
from kirto.engine.approvals.giving import as_they_are, values_asked
from kirto.engine.approvals.keeping import holds, value_now
from kirto.engine.approvals.needs import needed_by
from kirto.engine.approvals.paths import nested, same
from kirto.engine.approvals.standing import APPROVAL_MISSING, Seen, Standing, is_asking, standing_at
from kirto.engine.entries import Answer, Fault, IncidentRaised, IncidentResolved, TaskOpened
from kirto.engine.errors import IncidentError, Refused
from kirto.engine.inputs import Input
from kirto.engine.state import Node
from kirto.engine.step import Step, family, receiver
from kirto.engine.values import Value

APPROVAL_REFUSED = "APPROVAL_REFUSED"
ANSWERED = "approvals.answered"


class AskAgain(Input, frozen=True):
    incident: int

    def accept(self, step: Step) -> None:
        incident = step.state.incidents.get(self.incident)
        if incident is None:
            raise Refused(f"incident {self.incident} is not open; it may have been resolved already")
        if reason := why_not(step, incident):
            raise Refused(reason)
        _go_on(step, step.state.nodes[incident.node])


def why_not(step: Step, incident: IncidentRaised) -> str | None:
    if incident.code not in (APPROVAL_MISSING, APPROVAL_REFUSED):
        return "this incident is not about a missing approval"
    node = step.state.nodes[incident.node]
    if is_asking(step, node):
        return "the approver has been asked already"
    standing = standing_at(step, node)
    if standing.latest is None and not standing.passed:
        return "nobody has approved anything for this step, so there is nobody to ask again"
    return None


def _go_on(step: Step, node: Node) -> None:
    """Ask the next person, or else try the step again."""
    standing = standing_at(step, node)
    try:
        needed = needed_by(step, node)
    except IncidentError:
        needed = 0
    if earlier := _next_to_ask(step, standing, needed):
        _ask(step, node, earlier, standing.approvals)
        return
    for incident in _resolve_incidents(step, node):
        step.schedule(incident.action, node, incident.answer)


def _resolve_incidents(step: Step, node: Node) -> list[IncidentRaised]:
    found = (step.state.incidents.get(id) for id in node.pending)
    incidents = [each for each in found if each and each.code in (APPROVAL_MISSING, APPROVAL_REFUSED)]
    for incident in incidents:
        step.emit(IncidentResolved(incident.id, incident.element))
    return incidents


def _first(step: Step, approval: Approval) -> Approval:
    """The approval that the model's own task gave."""
    first = approval.task.approves.first if approval.task.approves else 0
    return step.state.approvals.given.get(first, approval)


def _next_to_ask(step: Step, standing: Standing, needed: int) -> Seen | None:
    """Each task that has no approval left is asked, and then more people until there are enough."""
    lapsed = [each for each in reversed(standing.lapsed) if each.approval.task.approves]
    answered = {_first(step, each).task.element for each in standing.approvals}
    for each in lapsed if needed else ():
        if _first(step, each.approval).task.element not in answered:
            return each
    if not standing.shortfall(needed):
        return None
    uncovered = [each for each in reversed(standing.uncovered(needed)) if each.approval.task.approves]
    unasked = [each for each in standing.passed if each.approval.task.element not in answered]
    return next(iter(uncovered or unasked or lapsed), standing.latest)


def _ask(step: Step, node: Node, earlier: Seen, standing: list[Approval]) -> None:
    approval, places = earlier.approval, _places(step, node, earlier)
    first = _first(step, approval).task
    assert first.approves is not None
    setters = first.approves.not_by_setters
    now = as_they_are(step, places)
    approves = replace(
        first.approves,
        paths=tuple(dict.fromkeys(place.name for place in now)),
        not_by_setters=setters and tuple(sorted({*setters, *origins(step, (each.path for each in places))})),
        first=first.id,
        replaces=approval.id if earlier.changed else 0,
        places=tuple(replace(place, value=None if place.path else place.value) for place in places),
    )
    # Those who did the approving tasks last time may share them out anew. Only who stands now is barred.
    approving = {each.task.element for each in step.state.approvals.given.values() if not each.passed}
    of_other_values = [
        each
        for each in standing
        if each.given.by == approval.given.by and not set(earlier.changed) <= set(each.given.values)
    ]
    counted = {name for each in standing if each not in of_other_values for name in each.people}
    before = {new.name: old.value for old, new in zip(places, now, strict=True) if not old.formula}
    task = TaskOpened(
        step.next_id(),
        node.id,
        node.element,
        ANSWERED,
        "",
        first.name,
        purpose="reapproval",
        not_by=tuple(entry for entry in first.not_by if entry not in approving),
        not_by_people=tuple(sorted({*first.not_by_people, *counted})),
        priority=first.priority,
        details={
            "before": {} if approval.passed else approval.given.values | before,
            "by": approval.given.by,
        },
        approves=approves,
    )
    assignment.open_task(step, addressed(step, task))


def _places(step: Step, node: Node, earlier: Seen) -> list[Place]:
    """They hold what was approved. Of each name, the place that the step would use comes first."""
    approval = earlier.approval
    own = {(each.node, each.path) for each in approval.places}
    found = [each for each in earlier.places if each.formula]
    plain = [each for each in earlier.places if not each.formula]
    for name in dict.fromkeys(each.name for each in plain):
        places = [each for each in plain if each.name == name]
        used = max(places, key=lambda each: (each.node, not holds(step, each)))
        if name not in approval.given.values and holds(step, used):
            continue
        alike = [each for each in places if same(value_now(step, each), value_now(step, used))]
        found += [each for each in alike if (each.node, each.path) in own] or alike[:1]
        found += (
            each
            for each in places
            if each not in alike and not holds(step, each)
            if holder_of(step.state, node, each.path).id == each.node
        )
    return found


def addressed(step: Step, task: TaskOpened) -> TaskOpened:
    """As the first task would be today: a higher amount may be for someone else."""
    assert task.approves is not None
    first, nodes = step.state.approvals.given.get(task.approves.first), step.state.nodes
    if first is None:
        return task
    was = first.task
    variables: dict[str, Value] = {}
    for id, seen in first.seen.items():
        variables |= nodes[id].variables if id in nodes else seen
    variables = nested([values_asked(step, task, {})], variables)
    task = replace(
        task,
        assignee=was.assignee,
        candidate_users=was.candidate_users,
        candidate_groups=was.candidate_groups,
    )
    try:
        model = step.models.model(first.model.kind, first.model.key)
        human = family(first.model.kind).works(model).get(was.element)
        if isinstance(human, work.HumanWork):
            return human.for_people(step, nodes[task.node], task, variables)
    except IncidentError:
        return replace(task, assignee=None, candidate_users=(), candidate_groups=())
    return task


@receiver(ANSWERED)
def _answered(step: Step, node: Node, answer: Answer) -> None:
    approved, reason = verdict(answer)
    if approved:
        _go_on(step, node)
        return
    if not _resolve_incidents(step, node):
        return
    message = f"{answer.by or 'someone'} did not approve the values" + (reason and f": {reason}")
    if node.read(Run).start:
        Running(step, node).stop(APPROVAL_REFUSED, f"was stopped, because {message}")
    else:
        work.throw(step, node, Fault(APPROVAL_REFUSED, message, business=True))
