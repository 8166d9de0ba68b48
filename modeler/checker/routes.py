"""Ways through a process that are drawn as if a case could take them, or could always go on."""

from collections.abc import Iterator, Mapping

from kirto.engine.bpmn.model import Element, Process
from modeler.checker.findings import Finding, Source, listed, slip_for
from modeler.checker.jobs import Job


def dead_ends(process: Process, jobs: Mapping[str, Job]) -> Iterator[Finding]:
    for element in process.elements.values():
        flows = element.outgoing
        chooses = element.type in ("exclusiveGateway", "inclusiveGateway")
        if chooses and len(flows) == 1 and flows[0].condition and flows[0] is not element.default:
            message = "the gateway's only flow has a condition, so a case is stuck when that is false"
            yield Source(element.id).finding("warning", f"{message}; add a flow for the other cases")
        if element.host and element.host.id in jobs:
            yield from _uncaused(element, element.host, jobs[element.host.id].error_codes())


def _uncaused(event: Element, host: Element, codes: set[str] | None) -> Iterator[Finding]:
    if codes is None or len(event.triggers) != 1 or (trigger := event.trigger("error")) is None:
        return
    if not codes:
        advice = 'name it under Business errors on the task or its connection, such as {"404": "NOT_FOUND"}'
        message = f"no failure of {host.label} can take this path, as each becomes an incident; {advice}"
        yield Source(event.id).finding("warning", message)
    elif trigger.code and trigger.code not in codes:
        message = f"{host.label} never fails with '{trigger.code}', only with {listed(sorted(codes))}"
        yield Source(event.id).finding("warning", message, replacement=slip_for(trigger.code, codes))
