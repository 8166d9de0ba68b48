from kirto.engine.entries import TaskOpened
from kirto.engine.reviews.entries import Reviewing
from kirto.engine.step import Step
from kirto.engine.work import HumanWork


def why_alone(step: Step, task: TaskOpened) -> str | None:
    """Why the task cannot be completed together with others."""
    if task.purpose == "reapproval" and not task.details["before"]:
        return "A step has stopped for want of this approval, so this task is done on its own."
    if task.purpose == "reapproval":
        return "Values have changed since they were approved, so this task is done on its own."
    if task.purpose != "task":
        return None
    node = step.state.nodes[task.node]
    if node.read(Reviewing).answer:
        return "It reviews an agent's answer, which earns the agent trust, so this task is done on its own."
    work = step.language(node).work_of(step, node)
    if isinstance(work, HumanWork) and work.one_by_one:
        return "The model says that this task is done on its own."
    return None
