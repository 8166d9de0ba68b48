"""Reading events, and the positions in which the standard allows each trigger."""

from msgspec.structs import replace

from kirto.engine.bpmn.model import ACTIVITIES, Element, Process, Trigger
from kirto.engine.bpmn.reading.context import BPMN, Reading, child, name_of
from kirto.engine.bpmn.reading.formulas import condition_in
from kirto.engine.expressions import Expression
from kirto.engine.extensions import automatic_work, extension, setting
from kirto.engine.extensions.lookup import attribute, is_true, text_of
from kirto.engine.work import UnrunnableWork
from kirto.engine.xml import Element as Xml
from kirto.engine.xml import local_name

_AWAITED = ("message", "signal", "timer", "conditional")

# BPMN 2.0.2, table 10.93.
ALLOWED = {
    "a process's start event": _AWAITED,
    "a sub-process's start event": (),
    "an event sub-process's start event": (*_AWAITED, "error", "escalation", "compensate"),
    "an intermediate catch event": (*_AWAITED, "link"),
    "an intermediate throw event": ("message", "signal", "escalation", "compensate", "link"),
    "a boundary event": (*_AWAITED, "error", "escalation", "compensate", "cancel"),
    "an end event": ("message", "signal", "error", "escalation", "compensate", "cancel", "terminate"),
}
_POSITIONS = {
    "intermediateCatchEvent": "an intermediate catch event",
    "intermediateThrowEvent": "an intermediate throw event",
    "boundaryEvent": "a boundary event",
    "endEvent": "an end event",
}


def _position(event: Element) -> str:
    if event.type != "startEvent" or event.parent is None:
        return _POSITIONS[event.type]
    if event.parent.triggered_by_event:
        return "an event sub-process's start event"
    return "a sub-process's start event" if event.parent.parent else "a process's start event"


def read_event(event: Element, xml: Xml, reading: Reading) -> None:
    definitions = [
        each for each in xml.iterchildren(BPMN + "*") if local_name(each).endswith("EventDefinition")
    ]
    for reference in xml.iterchildren(BPMN + "eventDefinitionRef"):
        if (found := reading.find(reference.text)) is None:
            reading.refuse(event, f"the event definition '{text_of(reference)}' does not exist")
        else:
            definitions.append(found)
    position = _position(event)
    if event.type in ("endEvent", "intermediateThrowEvent"):
        work = next(filter(None, (automatic_work(each, reading) for each in (xml, *definitions))), None)
        if work and not isinstance(work, UnrunnableWork):
            event.work = work
    count = len(reading.problems)
    event.triggers = tuple(_trigger(event, definition, reading) for definition in definitions)
    event.defect = event.defect or reading.errors_since(count)
    kinds = [trigger.kind for trigger in event.triggers]
    for kind in kinds:
        if kind not in ALLOWED[position]:
            reading.refuse(event, f"{position} cannot have the trigger '{kind}'")
    catches = position.startswith(("an event sub", "an intermediate catch", "a boundary"))
    if catches and not kinds:
        reading.refuse(event, f"{position} needs something to wait for, such as a message or a timer")
    event.needs_all_triggers = len(kinds) > 1 and is_true(xml.get("parallelMultiple"))
    if event.needs_all_triggers and not (catches and set(kinds) <= set(_AWAITED)):
        reading.refuse(event, f"{position} cannot wait for all of these triggers; use one")
    if catches and not {"error", "cancel"} & set(kinds):
        event.interrupting = is_true(attribute(xml, "cancelActivity", "isInterrupting"), True)
    event.starter_variable = setting(xml, "initiator")


def _trigger(event: Element, xml: Xml, reading: Reading) -> Trigger:
    kind = local_name(xml).removesuffix("EventDefinition")
    # A definition that several events share stands outside them, and its problems are the event's.
    own = xml if xml.getparent() is reading.sources[event] else reading.sources[event]
    if kind in ("message", "signal"):
        return addressed(kind, event, xml, reading)
    if kind == "timer":
        parts = (child(xml, name) for name in ("timeDate", "timeDuration", "timeCycle"))
        part = next((part for part in parts if text_of(part)), None)
        if part is None:
            reading.error(own, "the timer has no date, duration or cycle")
            return Trigger(kind)
        end = setting(part, "endDate")
        text = text_of(part) + (f"/{end}" if end and text_of(part).startswith("R") else "")
        return Trigger(kind, timer=reading.timer(part if own is xml else own, text, setting(xml, "calendar")))
    if kind == "conditional":
        if not text_of(child(xml, "condition")):
            reading.error(own, "the conditional event has no condition")
        return Trigger(kind, condition_in(child(xml, "condition"), reading))
    if kind in ("error", "escalation"):
        return _coded(kind, event, xml, reading)
    if kind == "link":
        return Trigger(kind, code=name_of(xml) or event.name)
    if kind == "compensate":
        activity = reading.id_in(xml.get("activityRef")) or None
        return Trigger(kind, code=activity, waits=is_true(xml.get("waitForCompletion"), True))
    if is_true(setting(xml, "terminateAll")):
        return Trigger(kind, reach="case")
    return Trigger(kind, reach="loop" if is_true(setting(xml, "terminateMultiInstance")) else "usual")


def addressed(kind: str, element: Element, xml: Xml, reading: Reading) -> Trigger:
    """A message or a signal. `xml` is the event definition or the task that refers to it."""
    own = reading.sources[element]
    reference = attribute(xml, f"{kind}Ref")
    declared = reading.find(reference)
    name = setting(xml, f"{kind}Expression", f"{kind}Name")
    if declared is not None:
        name = name or attribute(declared, "name", "id")
    elif reference:
        reading.error(own, f"the {kind} '{reference}' is not declared")
    if not name:
        name = reference or element.name or element.id
        if not reference:
            reading.warning(own, f"no {kind} is chosen, so the {kind} is named '{name}' after its element")
    holders = [own, xml] if declared is None else [own, xml, declared]
    trigger = Trigger(kind, reading.value(own, name), _key(holders, reading))
    local = declared is not None and setting(declared, "scope") == "processInstance"
    return replace(trigger, reach="case") if local else trigger


def _key(holders: list[Xml], reading: Reading) -> Expression | None:
    for holder in holders:
        subscription = extension(holder, "subscription")
        if key := setting(holder, "correlationKey") or attribute(subscription, "correlationKey"):
            return reading.value(holders[0], key)
    return None


def _coded(kind: str, event: Element, xml: Xml, reading: Reading) -> Trigger:
    """A reference that nothing declares serves as the code. A declaration without a code catches any."""
    reference = attribute(xml, f"{kind}Ref")
    declared = reading.find(reference)
    code = reference if declared is None else attribute(declared, f"{kind}Code")
    code = code or setting(xml, f"{kind}Code")
    computed = reading.computed(reading.sources[event], code)
    if computed and event.type not in ("endEvent", "intermediateThrowEvent"):
        reason = (
            f"expected the code of the {kind} to catch, or none to catch any; found the expression '{code}'"
        )
        reading.error(reading.sources[event], reason)
    return Trigger(
        kind,
        code=code,
        computed_code=computed,
        code_variable=setting(xml, f"{kind}CodeVariable", "errorVariableName"),
        message_variable=setting(xml, "errorMessageVariable"),
    )


def attach(process: Process, event: Element, reading: Reading) -> None:
    xml = reading.sources[event]
    host = process.elements.get(reading.id_in(xml.get("attachedToRef")))
    if host is None or host.type not in ACTIVITIES or host.parent is not event.parent:
        found = xml.get("attachedToRef", "")
        reading.refuse(event, f"the boundary event is attached to '{found}', which is no activity beside it")
        return
    event.host = host
    if event.trigger("cancel") and host.type != "transaction":
        reading.refuse(event, "a cancel boundary event belongs on a transaction")
    if not event.trigger("compensate"):
        host.boundaries.append(event)
        return
    for other in reading.associated(event.id):
        handler = process.elements.get(other)
        if handler is not None and handler.type in ACTIVITIES:
            handler.for_compensation = True
            host.compensation_handler = handler
            return
    reading.error(
        xml, "the compensation boundary event is not associated with an activity that undoes the work"
    )


def link(scope: Element, reading: Reading) -> None:
    """Pair each link throw with the catch that it names as its target, or else with the one of its name."""
    links = [(event, trigger) for event in scope.children if (trigger := event.trigger("link"))]
    catches: dict[object, list[Element]] = {}
    for event, trigger in links:
        if event.type == "intermediateCatchEvent":
            for key in (trigger.code, reading.sources[event]):
                catches.setdefault(key, []).append(event)
    for event, trigger in links:
        if event.type != "intermediateThrowEvent":
            continue
        target = reading.find(reading.sources[event].findtext(f"{BPMN}linkEventDefinition/{BPMN}target"))
        found = catches.get(None if target is None else target.getparent()) or catches.get(trigger.code, [])
        if len(found) == 1:
            event.link = found[0]
            found[0].linked_from.append(event)
        else:
            reason = f"expected one link catch event named '{trigger.code}' beside it; found {len(found)}"
            reading.refuse(event, reason)
