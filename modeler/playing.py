"""Play: drafts run on the real engine, in memory, with nothing published and nothing called.

The server keeps no session. The browser sends every step so far, as a scenario would hold them.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from kirto.engine import Case, Library, task_links, verdicts
from kirto.engine.approvals import asking_again
from kirto.engine.approvals.giving import values_asked
from kirto.engine.cmmn import casework, planning
from kirto.engine.cmmn.plan import is_instance
from kirto.engine.cmmn.scenario_steps import TRANSITIONS
from kirto.engine.codec import encode_step
from kirto.engine.deadlines import ESCALATE, REMIND
from kirto.engine.documents import Reference
from kirto.engine.entries import JobCreated, SubscriptionOpened, TaskOpened, TimerSet, Wait
from kirto.engine.fields import own_fields, values_of
from kirto.engine.models import pin_closure
from kirto.engine.reviews.rule import still_needed
from kirto.engine.scenarios import Play, ScenarioError
from kirto.engine.scenarios.names import label_of, places
from kirto.engine.scenarios.steps import tasks_with_autonomy
from kirto.engine.step import Step
from kirto.engine.titles import title_of
from kirto.engine.values import plain
from modeler import failures
from modeler.drafting import reachable
from modeler.models import Draft
from modeler.pinning import source, usable_pins

TASK_TIMERS = {REMIND: "reminder", ESCALATE: "escalation"}
CASE_WORK = ("activate", "disable", "enable", "occur", "complete")


def library_with(files: Sequence[tuple[str, bytes]], roots: Iterable[Reference] = ()) -> Library:
    """These files, over the published versions of all else that they and `roots` reach. The first file wins
    any name that it shares."""
    own = Library(reversed(files))
    known = {pin.reference: pin for pin in usable_pins()} | own.latest

    def content(hash: str) -> bytes:
        return own.contents[hash] if hash in own.contents else source(hash)

    library = Library()
    for root in (*own.latest, *roots):
        for pin in pin_closure(root, known.get, content, strict=False):
            library.latest[pin.reference], library.contents[pin.hash] = pin, content(pin.hash)
    return library


def library_of(draft: Draft) -> Library:
    return library_with([each.file for each in reachable(draft, unpublished_only=False)])


def start_of(draft: Draft) -> Reference:
    if not draft.defines or draft.defines[0][0] not in ("process", "case"):
        raise ScenarioError("only a process or a case can be played")
    return Reference(*draft.defines[0])


def _move(verb: str, target: str, **more: Any) -> dict[str, Any]:
    return {"verb": verb, "target": target, **more}


def moves(play: Play) -> list[dict[str, Any]]:
    """The steps that can be taken now."""
    found = []
    for played, wait in play.tasks():
        form = wait.form if isinstance(wait, TaskOpened) else None
        schema = played.case.models.model("form", form) if form in played.case.models.keys("form") else None
        inputs, outputs = plain(getattr(wait, "inputs", {})), _outputs(played.case, wait, play)
        step = Step(played.case.state, played.case.models, play.now)
        asked: dict[str, Any] = _asked(step, wait) if isinstance(wait, TaskOpened) else {"asks": False}
        asked |= failures.offered(played, wait)
        found.append(_move("complete", wait.element, form=schema, inputs=inputs, outputs=outputs, **asked))
        if isinstance(wait, TaskOpened) and task_links.lifetime(step, wait) and not asked["link"]:
            found.append(_move("new_link", wait.element))
    found += (_move("activate", wait.element) for _, wait in play.offers())
    tasks = play.waiting()
    for _, wait in play.waits():
        if isinstance(wait, SubscriptionOpened) and wait not in tasks:
            found.append(_move(wait.event, wait.name))
        elif isinstance(wait, TimerSet):
            span = f"PT{(wait.due - play.now).total_seconds():.0f}S"
            found.append(_move("advance", span, element=wait.element, timer=TASK_TIMERS.get(wait.then)))
    for played in play.runs:
        if played.case.models.keys("case") and played.case.state.status == "running":
            found += _case_work(Step(played.case.state, played.case.models, play.now))
    return list({(move["verb"], move["target"]): move for move in reversed(found)}.values())[::-1]


def _asked(step: Step, task: TaskOpened) -> dict[str, Any]:
    """A task that asks again is at the step that needs it, and has the name of the first task."""
    asked: dict[str, Any] = {"asks": verdicts.asks(step, task), "person": True, "title": title_of(step, task)}
    asked["link"] = bool(task_links.working(step, task))
    if task.approves:
        asked |= {"approves": plain(values_asked(step, task, {})), "signed": task.approves.signed}
    if task.purpose == "reapproval":
        asked |= {"name": task.name, "before": plain(task.details["before"])}
    return asked


def incidents(play: Play) -> Iterator[dict[str, Any]]:
    for played in play.runs:
        step = Step(played.case.state, played.case.models, play.now)
        for each in played.case.state.incidents.values():
            again = asking_again.why_not(step, each) is None
            yield {"element": each.element, "code": each.code, "message": each.message, "ask_again": again}


def _outputs(case: Case, wait: Wait, play: Play) -> list[str]:
    """The variables that a service task would set, which whoever plays it must supply."""
    if not isinstance(wait, JobCreated):
        return []
    step, node = Step(case.state, case.models, play.now), case.state.nodes[wait.node]
    return list(step.language(node).work_of(step, node).outputs_of(None))


def _case_work(step: Step) -> Iterator[dict[str, Any]]:
    for node in filter(is_instance, step.state.nodes.values()):
        for verb in CASE_WORK:
            if not casework.refusal(step, node, TRANSITIONS[verb]):
                yield _move(verb, node.element)
        if node.role == "root":
            for owner in planning.owners(step, node):
                yield from (_move("plan", choice.id) for choice in planning.applicable(step, owner))


def _fields(case: Case) -> list[dict[str, Any]]:
    declared = own_fields(case.state, case.models)
    values = values_of(declared, case.state.variables)
    return [
        {"name": field.name, "label": field.label}
        | (values[field.name]._asdict() if field.name in values else {})
        for field in declared
    ]


def autonomies(play: Play) -> list[dict[str, Any]]:
    """The tasks that an agent's record can pass, with the agreements in a row that would earn that."""
    models = play.runs[0].case.models
    return [
        {"element": place[2], "needed": still_needed([], autonomy.agreement)}
        for place, autonomy in tasks_with_autonomy(models).items()
    ]


def view(play: Play) -> dict[str, Any]:
    """The started case's steps in the shape of a record's links, and what can happen next."""
    links = [
        {"seq": seq, "time": input.at, "hash": "", "erased": False, "outline": []}
        | msgspec.json.decode(encode_step(input, entries), type=dict[str, msgspec.Raw])
        for seq, (input, entries) in enumerate(play.runs[0].steps, 1)
    ]
    waiting, models = [wait.element for wait in play.waiting()], play.runs[0].case.models
    return {
        "status": play.status,
        "now": play.now,
        "links": links,
        "waiting": waiting,
        "moves": moves(play),
        "incidents": list(incidents(play)),
        "fields": _fields(play.runs[0].case),
        "autonomies": autonomies(play),
        "names": {place[2]: label_of(models, place) for place in reversed(places(models))},
    }
