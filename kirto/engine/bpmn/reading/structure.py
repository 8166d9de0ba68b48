"""What only the joined-up graph shows: where tokens start, and the rules that span elements."""

from collections.abc import Iterator

from kirto.engine import not_by, timers
from kirto.engine.bpmn.human_tasks import tasks_named
from kirto.engine.bpmn.model import ACTIVITIES, EVENTS, Element, MultiInstance, Process
from kirto.engine.bpmn.reading.context import Reading
from kirto.engine.documents import Start
from kirto.engine.extensions import extension, reviews, setting
from kirto.engine.extensions.lookup import attribute
from kirto.engine.feel.functions import working_time
from kirto.engine.work import HumanWork


def find_entries(scope: Element, reading: Reading) -> None:
    """Started without a trigger, a process takes its plain start event, or failing that its first."""
    starts = [element for element in scope.children if element.type == "startEvent"]
    plain = [start for start in starts if not start.triggers]
    conditional = [start for start in starts if start.triggers and start.triggers[0].kind == "conditional"]
    if not starts:
        scope.entries = [element for element in scope.children if _is_source(element)]
    else:
        scope.entries = plain[:1] or conditional or starts[:1]
    for extra in plain[1:]:
        reading.warning(reading.sources[extra], f"only the first plain start event of {scope.label} is used")
    if scope.triggered_by_event and len(starts) != 1:
        reading.error(
            reading.sources[scope], f"an event sub-process needs one start event; found {len(starts)}"
        )
    if scope.ad_hoc and starts:
        reading.refuse(scope, "an ad-hoc sub-process cannot have a start event")
    reached = _reachable(
        starts + [e for e in scope.children if e.instantiates] if starts else scope.entries, scope
    )
    for element in scope.children:
        if element not in reached:
            reading.warning(
                reading.sources[element], f"{element.label} is unreachable: no token can get to it"
            )


def _is_source(element: Element) -> bool:
    apart = element.triggered_by_event or element.for_compensation or element.type == "boundaryEvent"
    linked = element.type == "intermediateCatchEvent" and element.trigger("link")
    return not (element.incoming or apart or linked)


def _reachable(starts: list[Element], scope: Element) -> set[Element]:
    attached: dict[Element, list[Element]] = {}
    for element in scope.children:
        if element.host:
            attached.setdefault(element.host, []).append(element)
    # A boundary event without a host has a problem of its own.
    queue = starts + [
        e for e in scope.children if e.triggered_by_event or (e.type == "boundaryEvent" and not e.host)
    ]
    found: set[Element] = set()
    for element in queue:
        if element not in found:
            found.add(element)
            queue += (flow.target for flow in element.outgoing)
            queue += attached.get(element, ())
            queue += filter(None, (element.link, element.compensation_handler))
    return found


def check(process: Process, element: Element, reading: Reading) -> None:
    xml = reading.sources[element]
    for reason in _defects(process, element):
        reading.refuse(element, reason)
    for reason in _errors(process, element):
        reading.error(xml, reason)
    for reason in _doubts(element):
        reading.warning(xml, reason)


def _defects(process: Process, element: Element) -> Iterator[str]:
    if element.incoming and element.type in ("startEvent", "boundaryEvent"):
        yield f"no flow may lead to {element.label}, which is a start or boundary event"
    if element.type == "eventBasedGateway":
        for target in (flow.target for flow in element.outgoing):
            if (
                target.type not in ("intermediateCatchEvent", "receiveTask")
                or target.loop
                or target.trigger("link")
            ):
                yield f"the gateway may lead only to catch events and receive tasks, not to {target.label}"
        if not element.outgoing:
            yield "the event-based gateway has no event to wait for"
    if element.type == "endEvent" and element.trigger("cancel"):
        transaction = element.parent
        while transaction and transaction.type != "transaction":
            transaction = transaction.parent
        if transaction is None:
            yield "a cancel end event belongs inside a transaction"
        elif not any(event.trigger("cancel") for event in transaction.boundaries):
            yield f"the transaction {transaction.label} needs a cancel boundary event to leave by"
    compensate = element.trigger("compensate")
    if compensate and compensate.code and element.type in ("endEvent", "intermediateThrowEvent"):
        activity = process.elements.get(compensate.code)
        if activity is None or activity.type not in ACTIVITIES:
            yield f"the activity to compensate, '{compensate.code}', does not exist"


def _errors(process: Process, element: Element) -> Iterator[str]:
    if element.outgoing and element.type == "endEvent":
        yield f"no flow may leave the end event {element.label}"
    if (element.incoming or element.outgoing) and element.triggered_by_event:
        yield "an event sub-process starts by its event, and has no sequence flows to or from it"
    if isinstance(element.work, HumanWork):
        yield from not_by.faults(element.work.not_by, lambda name: tasks_named(process, name))
        if element.work.reviews:
            yield from _review_errors(process, element, element.work)


def _review_errors(process: Process, element: Element, work: HumanWork) -> Iterator[str]:
    yield from reviews.faults(work, {id: (each.work, each.mappings) for id, each in process.elements.items()})
    if element.ad_hoc:
        yield "only a user task can review an agent step"
    if (step := process.elements.get(work.reviews)) and isinstance(step.loop, MultiInstance):
        yield f"{step.label} gives several answers; put it and its review in one multi-instance sub-process"


def _doubts(element: Element) -> Iterator[str]:
    plain = [flow for flow in element.outgoing if not (flow.condition or flow.skip or flow.defect)]
    if element.type == "exclusiveGateway" and len(element.outgoing) > 1:
        for flow in plain:
            if flow is not element.default:
                yield f"the flow to {flow.target.label} has no condition, so no later flow is ever taken"
                break
    if element.type in ("parallelGateway", "eventBasedGateway") and len(plain) < len(element.outgoing):
        yield "conditions on the flows out of this kind of gateway are ignored"
    if element.type in EVENTS and element.host and not element.outgoing and not element.trigger("compensate"):
        yield "the boundary event has no outgoing flow"


def starts_of(process: Process, reading: Reading) -> tuple[Start, ...]:
    """The ways in which a case of this process can begin."""
    events: list[Element] = []
    for element in process.root.children:
        if element.type == "startEvent" or (element.instantiates and element.type == "receiveTask"):
            events.append(element)
        elif element.instantiates:
            events += (flow.target for flow in element.outgoing)
    starts = [start for event in events for start in _starts(event, reading)]
    return tuple(starts) or (Start("", "none"),)


def _starts(event: Element, reading: Reading) -> Iterator[Start]:
    xml = reading.sources[event]
    if not event.triggers:
        form = setting(xml, "form", "formRef") or attribute(extension(xml, "userTask"), "form")
        form = form or attribute(extension(xml, "formDefinition"), "formId")
        if form:
            reading.use(xml, "form", form)
        yield Start(event.id, "none", form=form)
    for trigger in event.triggers:
        expression = trigger.timer.expression if trigger.timer else trigger.expression
        if expression is None or trigger.kind == "conditional":
            continue
        if expression.names if trigger.timer else expression.literal is None:
            reading.error(xml, f"'{expression.text}' cannot be worked out before the case has started")
        elif working_time.is_used_in(expression.tree):
            reading.error(xml, "working time cannot be counted before the case has started")
        elif trigger.timer:
            if trigger.timer.skips_days_off and not timers.repeats(expression.literal or ""):
                reading.error(
                    xml, "on a start event, a calendar leaves out days off, so it needs a cycle or cron"
                )
            yield Start(event.id, "timer", timer=trigger.timer)
        else:
            yield Start(
                event.id, "signal" if trigger.kind == "signal" else "message", expression.literal or ""
            )
