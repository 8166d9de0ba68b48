"""BPMN as the core sees it (`step.Language`), and the table of what each element does when it is reached."""

from collections.abc import Callable, Iterator

from kirto.engine.approvals.flows import Flow, flows_at
from kirto.engine.bpmn import (
    catching,
    conditions,
    gateways,
    loops,
    propagation,
    repair,  # noqa: F401 (it registers actions)
    scopes,
    skipping,
    throwing,
    tokens,
)
from kirto.engine.bpmn.human_tasks import (  # noqa: F401 (parts of the language)
    leads_to,
    reads_next,
    task_forms,
    tasks_named,
)
from kirto.engine.bpmn.loops import repeated  # noqa: F401 (a part of the language)
from kirto.engine.bpmn.model import Element, MultiInstance, Process
from kirto.engine.entries import Answer, Fault, JobCreated
from kirto.engine.errors import IncidentError
from kirto.engine.mappings import Mappings
from kirto.engine.state import Node, Status
from kirto.engine.step import Step, action, receiver
from kirto.engine.values import Value
from kirto.engine.work import Work, settle_work


def _pass_through(step: Step, node: Node, element: Element) -> None:
    tokens.finish(step, node)


def _start(step: Step, node: Node, event: Element) -> None:
    if event.starter_variable and event.starter_variable not in step.variables(node):
        step.assign(node, {event.starter_variable: step.state.starter or None})
    if event.triggers and event.triggers[0].kind == "conditional":
        catching.listen(step, node, [event])
    else:
        tokens.finish(step, node)


def _work(step: Step, node: Node, task: Element) -> None:
    try:
        task.work.start(step, node)
    except IncidentError as error:
        step.incident(node, error.code, error.message, "work.start")


def _send(step: Step, node: Node, task: Element) -> None:
    if type(task.work) is not Work:
        _work(step, node, task)
    elif step.state.simulated:
        step.emit(JobCreated(step.next_id(), node.id, node.element, "process.sent", "", "message:send"))
    else:
        throwing.announce(step, node, task)
        tokens.finish(step, node)


@receiver("process.sent")
def _sent(step: Step, node: Node, answer: Answer) -> None:
    if not answer.fault:
        throwing.announce(step, node, tokens.element_of(step, node))
    settle_work(step, node, answer)


def _catch(step: Step, node: Node, event: Element) -> None:
    catching.listen(step, node, [event])
    if not node.pending:
        tokens.finish(step, node)


PROCESSORS: dict[str, Callable[[Step, Node, Element], None]] = {
    "task": _work,
    "manualTask": _work,
    "userTask": _work,
    "serviceTask": _work,
    "scriptTask": _work,
    "businessRuleTask": _work,
    "sendTask": _send,
    "receiveTask": _catch,
    "subProcess": scopes.open_sub_process,
    "transaction": scopes.open_sub_process,
    "adHocSubProcess": scopes.open_sub_process,
    "callActivity": scopes.call,
    "startEvent": _start,
    "intermediateCatchEvent": _catch,
    "intermediateThrowEvent": throwing.throw,
    "endEvent": throwing.throw,
    "exclusiveGateway": _pass_through,
    "parallelGateway": _pass_through,
    "inclusiveGateway": _pass_through,
    "eventBasedGateway": gateways.await_first_event,
}


@action("process.run")
def _run(step: Step, node: Node) -> None:
    element = tokens.element_of(step, node)
    if element.defect:
        raise IncidentError("ELEMENT_UNSUPPORTED", f"{element.label} cannot run: {element.defect}")
    if element.skip and node.role != "body" and skipping.skips(step, node, element):
        tokens.move_on(step, node)
        return
    if element.mappings and element.called is None and node.role != "body":
        step.declare(node, element.mappings.passed_in(step, node))
    if element.boundaries and node.role != "instance":
        catching.listen(step, node, element.boundaries)
    if node.role == "body":
        loops.begin(step, node, element)
    else:
        PROCESSORS[element.type](step, node, element)


def begin(step: Step, root: Node, start_event: str | None) -> None:
    step.schedule("process.open", root, Answer(0, start_event or ""))


def work_of(step: Step, node: Node) -> Work:
    return tokens.element_of(step, node).work


def works(process: Process) -> dict[str, Work]:
    return {id: element.work for id, element in process.elements.items()}


def flows(process: Process) -> Iterator[Flow]:
    for element in process.elements.values():
        yield from flows_at(element.work, element.mappings)
        if isinstance(loop := element.loop, MultiInstance):
            pairs = (loop.element_variable, loop.collection), (loop.output_collection, loop.output_element)
            yield from (Flow(name, source.names) for name, source in pairs if name and source)


def mappings_of(step: Step, node: Node) -> Mappings | None:
    return tokens.element_of(step, node).mappings if node.role in ("", "instance") else None


def finish(step: Step, node: Node, result: Value) -> None:
    tokens.finish(step, node)


def returned(step: Step, caller: Node, variables: dict[str, Value], status: Status) -> None:
    step.schedule("process.returned", caller, Answer(0, caller.element, variables=variables))


def fail(step: Step, node: Node, fault: Fault) -> bool:
    return propagation.fail(step, node, fault)


def terminate(step: Step, node: Node) -> None:
    tokens.terminate(step, node)


def settle(step: Step) -> None:
    if not conditions.evaluate(step) and step.scratch:
        gateways.review_joins(step)
        loops.next_batch(step)
