"""What a case worker may do to a plan item now, and doing it."""

from kirto.engine.cmmn import admission, case_file, completion, instances, listeners, planning, tasks
from kirto.engine.cmmn.entries import Instance
from kirto.engine.cmmn.lifecycle import LIFECYCLES
from kirto.engine.cmmn.plan import is_instance, item_of, state_of
from kirto.engine.entries import Answer
from kirto.engine.state import Node
from kirto.engine.step import Step, receiver

# The transitions that a person may ask for, each as a refusal words it.
BY_HAND = {
    "manualStart": "started",
    "disable": "disabled",
    "reenable": "enabled again",
    "occur": "raised",
    "complete": "completed by hand",
    "suspend": "suspended",
    "resume": "resumed",
    "reactivate": "reactivated",
    "terminate": "terminated",
}


def refusal(step: Step, node: Node, transition: str) -> str | None:
    """Why a person cannot make this transition now, if they cannot."""
    item, instance = item_of(step, node), node.read(Instance)
    if transition not in BY_HAND:
        return f"expected one of {', '.join(BY_HAND)}; found '{transition}'"
    cannot = f"'{item.name}' cannot be {BY_HAND[transition]}"
    if step.state.suspender(step.state.nodes[node.parent]) is not None:
        return f"{cannot} while what contains it is suspended"
    if (instance.state, transition) not in LIFECYCLES[item.kind]:
        return f"{cannot}: it is {instance.state}"
    if instance.call and instance.state == "enabled":
        return f"{cannot} here: an agent proposed it, so it is started or rejected in the inbox"
    if transition == "occur" and not item.raised_by_hand:
        return f"{cannot}: it is not a user event"
    if transition == "occur" and not listeners.is_offered(step, node):
        return f"{cannot}: its condition does not hold"
    if transition == "complete" and item.kind == "task":
        return f"{cannot}: it is a task, which ends when its work is done"
    if transition == "complete" and (obstacle := completion.obstacle(step, node, by_hand=True)):
        return f"{cannot}: {obstacle}"
    return None


@receiver("case.transition")
def _transition(step: Step, scope: Node, answer: Answer) -> None:
    """`answer.wait` is the instance. As a retry may come late, the transition is checked again."""
    node, transition, by = step.state.nodes.get(answer.wait), answer.ref, answer.by
    if node is None or not is_instance(node) or refusal(step, node, transition):
        return
    step.assign(node, answer.variables)
    if transition == "manualStart":
        admission.start(step, node, transition, by)
    elif transition == "occur":
        listeners.occur(step, node, by)
    elif transition == "complete":
        completion.complete(step, node, by=by)
    elif transition == "suspend":
        instances.suspend(step, node, by)
    elif transition == "terminate" and node.role == "root":
        instances.end_case(step, node, transition, by=by)
    elif transition == "terminate":
        repeat = item_of(step, node).kind != "listener" and instances.repeats_on_ending(step, node)
        instances.end(step, node, transition, by=by, repeat=repeat)
    elif state_of(node) == "suspended":
        instances.resume(step, node, by)
    elif transition == "reactivate":
        tasks.reactivate(step, node, by)
    else:
        instances.move(step, node, transition, by=by)


@receiver("case.plan")
def _plan(step: Step, owner: Node, answer: Answer) -> None:
    for choice in planning.applicable(step, owner):
        if choice.id == answer.element:
            planning.plan(step, owner, choice, answer.by, answer.variables)


@receiver("case.replaced")
def _replaced(step: Step, root: Node, answer: Answer) -> None:
    case_file.notice_changes(step, root, replaced=answer.element)
