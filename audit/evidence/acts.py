"""What people did to a case, in an auditor's words. Each sentence begins with who did it."""

from typing import NamedTuple

from kirto.engine import inputs, operations, task_actions
from kirto.engine.approvals.asking_again import AskAgain
from kirto.engine.cmmn import inputs as cmmn
from kirto.engine.entries import TaskOpened
from kirto.engine.values import Value
from kirto.record import Record, RecordedStep
from kirto.record.reading import target_id

TRANSITIONS = {
    "manualStart": "started",
    "disable": "disabled",
    "reenable": "enabled again",
    "occur": "raised",
    "complete": "completed",
    "suspend": "suspended",
    "resume": "resumed",
    "reactivate": "reactivated",
    "terminate": "terminated",
}
FILE_CHANGES = {"create": "added", "update": "changed", "replace": "replaced", "delete": "deleted"}
# These bear on how the case went without deciding anything.
NO_DECISIONS = (
    task_actions.AssignTask,
    task_actions.CommentOnTask,
    task_actions.AttachFile,
    task_actions.NarrowTask,
    inputs.DeliverMessage,
    inputs.DeliverSignal,
)


class Act(NamedTuple):
    title: str
    decides: bool
    facts: dict[str, Value]


def who(by: str) -> str:
    """As a sentence begins with it."""
    for sign, words in (("(webhook ", "A request to the webhook"), ("(mailbox ", "A mail to the mailbox")):
        if by.startswith(sign):
            return f"{words} {by.removeprefix(sign).removesuffix(')')}"
    return by


def is_person(by: str) -> bool:
    """Kirto's own parts sign in brackets, as in "(lookup)"."""
    return bool(by) and not by.startswith("(")


def act_of(record: Record, step: RecordedStep, holder: str | None) -> Act:
    """`holder` had the task until now, if the input is about one."""
    input = step.input
    did, facts = _words(record, step, holder) or _by_name(input)
    decides = bool(input.why) or (is_person(input.by) and not isinstance(input, NO_DECISIONS))
    return Act(f"{who(input.by) or 'Kirto'} {did}", decides, facts)


def _by_name(input: inputs.Input) -> tuple[str, dict[str, Value]]:
    fields = {name: getattr(input, name) for name in input.__struct_fields__}
    facts = {
        name: value
        for name, value in fields.items()
        if value and name not in ("at", "by", "why", "held") and not isinstance(value, tuple)
    }
    action = "".join(f" {c.lower()}" if c.isupper() else c for c in type(input).__name__).strip()
    return f"asked to {action}", facts


def _words(record: Record, step: RecordedStep, holder: str | None) -> tuple[str, dict[str, Value]] | None:
    input, id = step.input, target_id(step.input)
    span = record.runs.get(id) or record.waits.get(id) or record.incidents.get(id)
    if span is None:
        return None
    opening, model = span.opening, record.run_of(span.opening).model

    def named(element: str) -> str:
        return f"“{step.names.element(model, element).name}”"

    it = f"“{opening.name}”" if isinstance(opening, TaskOpened) else named(opening.element)
    match input:
        case inputs.SetVariables():
            return f"set {', '.join(input.variables)}", input.variables
        case inputs.RetryIncident():
            return f"retried {it}", {}
        case inputs.CancelCase():
            return "cancelled the case", {}
        case inputs.DeliverMessage():
            return f"sent the message that {it} waited for", input.variables
        case inputs.DeliverSignal():
            return f"sent the signal {input.name}", input.variables
        case operations.SuspendCase():
            return "suspended the case", {}
        case operations.ResumeCase():
            return "resumed the case", {}
        case operations.SkipWork():
            return f"skipped {it}", input.variables | (
                {} if input.result is None else {"Result": input.result}
            )
        case operations.MoveToken():
            return f"moved the case from {it} to {named(input.to)}", {}
        case operations.TakeLatest():
            used = (pin for pin in input.pins if pin.kind in ("agent", "connection"))
            versions: dict[str, Value] = {f"{pin.kind} {pin.key}": f"version {pin.version}" for pin in used}
            return "gave the case the latest connection or agent", versions
        case operations.MigrateCase() if input.by and input.pins:
            return f"moved the case to version {input.pins[0].version}", dict(input.mapping)
        case operations.MigrateCase():
            return "compiled the plan to a process and pinned it", {}
        case AskAgain():
            return f"asked again for the approval that {it} needs", {}
        case task_actions.AssignTask():
            return _assigned(input, it, holder), {}
        case task_actions.CommentOnTask():
            return f"commented on {it}", {"Comment": input.text}
        case task_actions.AttachFile():
            return f"attached a file to {it}", {"Name": input.name, "SHA-256": input.sha256}
        case task_actions.MakeTaskLink():
            return f"made a link to {it} by hand, in place of any earlier ones", {}
        case task_actions.PassTasks():
            return f"went past {', '.join(map(named, input.elements))}", {}
        case cmmn.TransitionPlanItem():
            return f"{TRANSITIONS[input.transition]} {it}", input.variables
        case cmmn.PlanItem():
            return f"planned {named(input.item)}", input.arguments
        case cmmn.ChangeCaseFile():
            value = {} if input.value is None else {"Value": input.value}
            return f"{FILE_CHANGES[input.operation]} {named(input.item)} in the case file", value
    return None


def _assigned(input: task_actions.AssignTask, task: str, holder: str | None) -> str:
    other = None if holder in (input.by, input.assignee) else holder
    if input.assignee == input.by:
        return f"took {task} over from {other}" if other else f"claimed {task}"
    held = f", which {other} held" if other else ""
    return f"gave {task} to {input.assignee}{held}" if input.assignee else f"released {task}{held}"
