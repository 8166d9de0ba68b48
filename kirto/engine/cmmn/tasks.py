"""Tasks: starting their work or their call, and what its end means for the plan item."""

from collections import ChainMap
from collections.abc import Mapping

from kirto.engine import work
from kirto.engine.approvals.standing import APPROVAL_MISSING
from kirto.engine.cmmn import instances
from kirto.engine.cmmn.entries import DetachedWorkEnded, Instance
from kirto.engine.cmmn.model import Call, Item
from kirto.engine.cmmn.plan import is_instance, item_of, model_of, root_of, rule_holds, state_of
from kirto.engine.documents import Reference
from kirto.engine.entries import Answer, CaseRequested, Fault, JobCreated, TaskOpened
from kirto.engine.state import Node
from kirto.engine.step import Step, action, receiver
from kirto.engine.values import Value


@action("case.run")
def _run(step: Step, node: Node) -> None:
    item = item_of(step, node)
    blocking = rule_holds(step, node, item, item.blocking) or node.read(Instance).call is not None
    # The case must not go on as if a step that may yet lack its approvals had been sent.
    blocking |= isinstance(item.work, work.JobWork) and item.work.approvals is not None
    passed = item.mappings.passed_in(step, node) if item.mappings else {}
    if item.call:
        _call(step, node, item.call, passed, blocking)
        return
    step.declare(node, passed)
    planned = node.read(Instance).planner is not None
    if planned and blocking and isinstance(item.work, work.JobWork) and item.work.type != "agent:run":
        _send_planned(step, node, item.work)
    elif node.read(Instance).call and isinstance(item.work, work.HumanWork):
        _ask(step, node, item.work)
    elif blocking or isinstance(item.work, work.DecisionWork | work.ScriptWork):
        step.schedule("work.start", node)
    else:
        if isinstance(item.work, work.JobWork):
            _detach(step, node)
        finish(step, node, None)


def _call(step: Step, node: Node, call: Call, passed: dict[str, Value], blocking: bool) -> None:
    called = Reference(call.kind, str(step.evaluate(node, call.target)).strip())
    if "arguments" in node.variables:
        passed = {"arguments": node.variables["arguments"]} | passed
    if blocking:
        step.call(node, called, passed)
    else:
        step.models.definition(called.kind, called.key)
        step.weigh(passed)
        step.send(CaseRequested(node.id, node.element, called, passed))
        finish(step, node, None)


def _detach(step: Step, node: Node) -> None:
    """The job of a non-blocking task outlives its plan item. Only the end of the case waits for it."""
    root = root_of(step.state, node)
    scopes = [scope for scope in step.state.scopes(node) if scope.id > root.id]
    job = step.activate(root, node.element, "detached")
    step.declare(job, dict(ChainMap(*(scope.variables for scope in scopes))))
    step.schedule("work.start", job)


def _ask(step: Step, node: Node, human: work.HumanWork) -> None:
    """The person sees which agent asks, and what."""
    details = {**node.variables["arguments"], "agent": node.read(Instance).planner}
    task = TaskOpened(step.next_id(), node.id, node.element, "work.done", "", human.name, details=details)
    human.open_with_timers(step, node, task)


def _send_planned(step: Step, node: Node, job: work.JobWork) -> None:
    """The diagram's `arguments` win over the planner's, but a proposal is sent as it was approved."""
    instance, inputs = node.read(Instance), job.evaluate_inputs(step, node)
    if (instance.by_hand and instance.call) or (
        node.variables.get("arguments") and "arguments" not in inputs
    ):
        inputs["arguments"] = node.variables["arguments"]
    job.send(
        step,
        JobCreated(step.next_id(), node.id, node.element, "case.sent", "", job.type, inputs, job.retries),
    )


@receiver("case.sent")
def _sent(step: Step, node: Node, answer: Answer) -> None:
    """A failure of an agent's call goes back to its model, where another task's would be an incident."""
    step.assign(node, answer.variables)
    if answer.fault and node.read(Instance).call and answer.fault.code != APPROVAL_MISSING:
        instances.answer_planner(step, node, fault=answer.fault, notes=answer.notes)
        instances.move(step, node, "fault")
    elif answer.fault and not (answer.fault.business and fail(step, node, answer.fault)):
        step.incident(node, answer.fault.code, answer.fault.message, "case.run")
    elif not answer.fault:
        if answer.result is not None:
            step.assign(node, item_of(step, node).work.outputs_of(answer.result))
        result = answer.variables if answer.result is None else answer.result
        step.schedule("case.finish", node, Answer(0, node.element, result=result, notes=answer.notes))


def finish(step: Step, node: Node, result: Value) -> None:
    step.schedule("case.finish", node, Answer(0, node.element, result=result))


def returned(step: Step, caller: Node, variables: dict[str, Value]) -> None:
    step.schedule("case.finish", caller, Answer(0, caller.element, "returned", variables=dict(variables)))


@receiver("case.finish")
def _finish(step: Step, node: Node, answer: Answer) -> None:
    if not is_instance(node):
        step.withdraw(node)
        step.emit(DetachedWorkEnded(node.id, node.element, node.role))
        return
    item = item_of(step, node)
    outputs = _outputs(step, node, item, answer)
    step.assign(step.state.nodes[node.parent], outputs)
    repeat = instances.repeats_on_ending(step, node)
    instances.answer_planner(step, node, outputs if item.call else answer.result, notes=answer.notes)
    instances.end(step, node, "complete", repeat=repeat)


def _outputs(step: Step, node: Node, item: Item, answer: Answer) -> dict[str, Value]:
    if item.mappings is None or (item.call and answer.ref != "returned"):
        return {}
    source: Mapping[str, Value] = answer.variables if item.call else step.variables(node)
    return item.mappings.passed_out(step, node, source)


def fail(step: Step, node: Node, fault: Fault) -> bool:
    """A business error fails the task. Unless a sentry or an agent takes it up, it is also an incident.

    An error that nothing takes up stays where it was thrown if that is inside a called process, so that
    a retry does not start the process over.
    """
    if not is_instance(node):
        return False
    heard = (node.element, "fault") in model_of(step, node).hearers or node.read(Instance).call is not None
    if node.children and not heard:
        return False
    instances.clear(step, node)
    instances.answer_planner(step, node, fault=fault)
    instances.move(step, node, "fault")
    if not heard:
        message = fault.message or f"no sentry listens for the failure of this task with '{fault.code}'"
        step.incident(node, fault.code, message, "case.reactivate")
    return True


@action("case.reactivate")
def _retry(step: Step, node: Node) -> None:
    reactivate(step, node)


def reactivate(step: Step, node: Node, by: str = "") -> None:
    if state_of(node) == "failed":
        step.withdraw(node)
        instances.move(step, node, "reactivate", by=by)
        step.schedule("case.run", node)
