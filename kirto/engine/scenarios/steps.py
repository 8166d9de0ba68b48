"""The steps of a scenario. One that cannot be taken raises the engine's `Refused`."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from kirto.engine import rejections, task_links
from kirto.engine.approvals.asking_again import AskAgain
from kirto.engine.approvals.standing import APPROVAL_MISSING, still_standing
from kirto.engine.entries import JobCreated, TaskOpened, Wait
from kirto.engine.errors import Refused
from kirto.engine.inputs import (
    CompleteJob,
    CompleteTask,
    DeliverMessage,
    FailJob,
    RetryIncident,
    SetVariables,
    ThrowError,
)
from kirto.engine.models import Models
from kirto.engine.operations import MoveToken, SkipWork
from kirto.engine.reviews.rule import PLACES, WINDOW, Autonomy
from kirto.engine.scenarios.errors import StepFailed
from kirto.engine.scenarios.names import Place, best_named, names_of
from kirto.engine.scenarios.world import Run, TrackRecord, World
from kirto.engine.step import Step, family
from kirto.engine.task_actions import MakeTaskLink
from kirto.engine.timers import TimerError, moment
from kirto.engine.values import Value
from kirto.engine.verdicts import APPROVED
from kirto.engine.work import text_of

Written = dict[str, Any]


def mapping_in(step: Written, key: str) -> dict[str, Value]:
    value = step.get(key)
    if not isinstance(value, dict | None):
        raise StepFailed(f"expected '{key}' to give names and values, such as {{amount: 5}}")
    return value or {}


def _required(step: Written, key: str) -> str:
    if step.get(key) is None:
        raise StepFailed(f"the step needs '{key}'")
    return text_of(step[key])


def _by(step: Written) -> str:
    return text_of(step.get("by") or "")


def _not_waiting(world: World, name: str) -> Refused:
    waiting = ", ".join(run.label(wait.node) for run, wait in world.tasks()) or "nothing"
    return Refused(f"'{world.label(name)}' is not waiting; what waits is: {waiting}")


def _complete(world: World, name: str, step: Written) -> None:
    found, variables = world.oldest(name, world.tasks()), mapping_in(step, "variables")
    if found is None:
        if not _decline_all(world, name) and not _plan_item(world, "complete", name, step):
            raise _not_waiting(world, name)
        return
    run, wait = found
    if step.get("outsider") is True:
        _answer_by_link(world, run, wait, variables)
    elif isinstance(wait, TaskOpened):
        absent = text_of(step.get("for") or "")
        if wait.purpose == "task" and variables.get(APPROVED) is True:
            now = Step(run.case.state, run.case.models, world.now)
            if rejection := rejections.standing(now, wait, run.last_rejection):
                raise Refused(rejection.removesuffix("."))
        world.take(run, CompleteTask(wait.id, variables, absent, at=world.now, by=_by(step)))
    elif isinstance(wait, JobCreated):
        world.take(run, CompleteJob(wait.id, step.get("result"), variables, at=world.now))
    else:
        world.take(run, DeliverMessage(wait.id, variables, at=world.now))


def _answer_by_link(world: World, run: Run, wait: Wait, variables: dict[str, Value]) -> None:
    now = Step(run.case.state, run.case.models, world.now)
    links = task_links.working(now, wait) if isinstance(wait, TaskOpened) else []
    if not links:
        raise Refused(f"no link opens '{run.label(wait.node)}': none was mailed or made, or it has expired")
    link, by = links[-1], task_links.OUTSIDER
    world.take(run, CompleteTask(wait.id, variables, link.by, link=link.number, at=world.now, by=by))


def _new_link(world: World, name: str, step: Written) -> None:
    if (found := world.oldest(name, world.tasks())) is None:
        raise _not_waiting(world, name)
    world.take(found[0], MakeTaskLink(found[1].id, at=world.now, by=_by(step)))


def _decline_all(world: World, name: str) -> bool:
    """Completing an ad-hoc sub-process declines all that it still offers."""
    offers = best_named(name, world.offers(), lambda found: found[0].names(found[1].node))
    for run, offer in offers:
        if (run, offer.node) == (offers[0][0], offers[0][1].node):
            _answer_offer(world, run, offer, False, {})
    return bool(offers)


def _answer_offer(world: World, run: Run, offer: Wait, approved: bool, step: Written) -> None:
    variables = mapping_in(step, "variables") | {"approved": approved}
    world.take(run, CompleteTask(offer.id, variables, at=world.now, by=_by(step)))


def _fail(world: World, name: str, step: Written) -> None:
    code, found = _required(step, "code"), world.oldest(name, world.tasks())
    if found is None:
        raise _not_waiting(world, name)
    run, wait = found
    if step.get("technical") is not True:
        world.take(run, ThrowError(wait.id, code, variables=mapping_in(step, "variables"), at=world.now))
    elif isinstance(wait, JobCreated):
        world.take(run, FailJob(wait.id, code, "the call failed, and has no attempts left", at=world.now))
    else:
        raise Refused(f"'{world.label(name)}' makes no call that could fail")


def _message(world: World, name: str, step: Written) -> None:
    key = None if step.get("key") is None else text_of(step["key"])
    if not world.send(name, key, mapping_in(step, "variables")):
        raise Refused(f"nothing waits for the message '{name}'" + (f" with the key '{key}'" if key else ""))


def _signal(world: World, name: str, step: Written) -> None:
    """A broadcast needs no listener, unless the step is there to show that it has none."""
    if not world.broadcast(name, mapping_in(step, "variables")) and step.get("refused"):
        raise Refused(f"nothing waits for the signal '{name}'")


def _advance(world: World, span: str, step: Written) -> None:
    try:
        until = moment(span, world.now)
    except TimerError as error:
        raise StepFailed(f"expected a duration such as PT2H, or a date and time; found '{span}'") from error
    if until < world.now:
        raise Refused("the clock only moves forward")
    world.rest(until)


def _set(world: World, _: str, step: Written) -> None:
    run, node = (world.runs[0], 0) if step.get("in") is None else _node(world, text_of(step["in"]))
    world.take(run, SetVariables(mapping_in(step, "set"), node, at=world.now, by=_by(step)))
    if step.get("sent") is not True:
        _hold_back(world, run)


def _hold_back(world: World, run: Run) -> None:
    """As on a server, a job that has lost its approvals before it is sent becomes an incident."""
    for job in [
        each for each in run.case.state.waits.values() if isinstance(each, JobCreated) and each.needs
    ]:
        case = run.case
        standing = job.id in case.state.waits and still_standing(
            Step(case.state, case.models, world.now), job
        )
        if standing and (reason := standing.shortfall(job.needs)):
            world.take(run, FailJob(job.id, APPROVAL_MISSING, reason, at=world.now))


def _node(world: World, name: str, troubled: bool = False) -> tuple[Run, int]:
    nodes = [
        (run, id)
        for run in world.runs
        for id in ([i.node for i in run.case.state.incidents.values()] if troubled else run.case.state.nodes)
        if id
    ]
    named = best_named(name, nodes, lambda found: found[0].names(found[1]))
    if not named:
        raise Refused(f"'{world.label(name)}' {'has no incident' if troubled else 'is not active'}")
    return named[0]


def _retry(world: World, name: str, step: Written) -> None:
    run, node = _node(world, name, troubled=True)
    incident = next(each for each in run.case.state.incidents.values() if each.node == node)
    world.take(run, RetryIncident(incident.id, at=world.now))


def _ask_again(world: World, name: str, step: Written) -> None:
    """Of several instances with an incident, the first whose approver can be asked."""
    incidents = [(run, each) for run in world.runs for each in run.case.state.incidents.values()]
    refusal = None
    for run, incident in best_named(name, incidents, lambda found: found[0].names(found[1].node)):
        try:
            world.take(run, AskAgain(incident.id, at=world.now))
        except Refused as refused:
            refusal = refusal or refused
        else:
            return
    raise refusal or Refused(f"'{world.label(name)}' has no incident")


def _skip(world: World, name: str, step: Written) -> None:
    run, node = _node(world, name)
    world.take(run, SkipWork(node, step.get("result"), mapping_in(step, "variables"), at=world.now))


def _move(world: World, name: str, step: Written) -> None:
    run, node = _node(world, name)
    world.take(run, MoveToken(node, _required(step, "to"), at=world.now))


def tasks_with_autonomy(models: Models) -> dict[Place, Autonomy]:
    return {
        (pin.kind, pin.key, id): autonomy
        for pin in models.pins
        if pin.kind in ("process", "case")
        for id, work in family(pin.kind).works(models.model(pin.kind, pin.key)).items()
        if (autonomy := getattr(work, "autonomy", None))
    }


def _track_record(world: World, name: str, step: Written) -> None:
    """It holds for each later time that the task comes up."""
    models = world.runs[0].case.models
    tasks = list(tasks_with_autonomy(models))
    if not (named := best_named(name, tasks, lambda place: names_of(models, place))):
        raise StepFailed(f"'{world.label(name)}' is not a task with autonomy")
    agreed: Any = step.get("agreed", Decimal(0))
    reviewed: Any = step.get("reviewed", agreed)
    whole = all(isinstance(each, Decimal) and each in range(WINDOW + 1) for each in (agreed, reviewed))
    if not whole or agreed > reviewed:
        raise StepFailed(f"expected whole numbers up to {WINDOW}, with 'agreed' no more than 'reviewed'")
    draw = Decimal(0) if step.get("sampled") is True else 1 - PLACES
    said = TrackRecord(int(agreed), int(reviewed), draw, step.get("stopped") is True)
    world.track_records |= dict.fromkeys(named, said)


def _plan_item(world: World, verb: str, name: str, step: Written) -> bool:
    if not world.runs[0].case.models.keys("case"):
        return False
    from kirto.engine.cmmn.scenario_steps import input_for

    refusal = None
    for run in world.runs:
        try:
            running = run.case.state.status == "running"
            if running and (
                input := input_for(verb, name, run.case, world.now, mapping_in(step, "variables"))
            ):
                world.take(run, input)
                return True
        except Refused as refused:
            refusal = refusal or refused
    if refusal:
        raise refusal
    return False


def _on_plan_item(verb: str) -> Callable[[World, str, Written], None]:
    def take(world: World, name: str, step: Written) -> None:
        offer = world.oldest(name, world.offers()) if verb in ("activate", "disable") else None
        if offer:
            _answer_offer(world, *offer, verb == "activate", step)
        elif not _plan_item(world, verb, name, step):
            raise Refused(f"there is no '{world.label(name)}' to {verb} now")

    return take


_PLAN_ITEM_VERBS = (
    "activate",
    "disable",
    "enable",
    "occur",
    "plan",
    "suspend",
    "resume",
    "terminate",
    "reactivate",
)

# Each step, with the other keys that it may have besides `refused`.
STEPS: dict[str, tuple[Callable[[World, str, Written], None], tuple[str, ...]]] = {
    "complete": (_complete, ("variables", "result", "by", "for", "outsider")),
    "new_link": (_new_link, ("by",)),
    "fail": (_fail, ("code", "variables", "technical")),
    "message": (_message, ("variables", "key")),
    "signal": (_signal, ("variables",)),
    "advance": (_advance, ()),
    "set": (_set, ("by", "in", "sent")),
    "retry": (_retry, ()),
    "ask_again": (_ask_again, ()),
    "skip": (_skip, ("variables", "result")),
    "track_record": (_track_record, ("agreed", "reviewed", "sampled", "stopped")),
    "move": (_move, ("to",)),
    **{verb: (_on_plan_item(verb), ("variables",)) for verb in _PLAN_ITEM_VERBS},
}
