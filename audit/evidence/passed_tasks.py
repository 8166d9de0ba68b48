"""People's tasks that someone got past without doing them, in an auditor's words."""

from collections.abc import Iterator

from cases.guards.passing import Passing, as_passing, tasks_passed
from kirto.engine.entries import TaskCompleted, TaskOpened
from kirto.engine.guards.setters import Place
from kirto.engine.operations import MoveToken, SkipWork
from kirto.record import ElementRun, Record, RecordedStep


def sentences(record: Record) -> Iterator[str]:
    for step in record.steps:
        input = as_passing(step.input)
        run = record.runs.get(input.node) if input else None
        # To end the whole case passes nothing.
        if (
            input
            and run
            and run.parent
            and run.parent.parent
            and (names := _passed(record, step, input, run))
        ):
            tasks = ("task " if len(names) == 1 else "tasks ") + ", ".join(f"“{name}”" for name in names)
            why = f" The reason given: {input.why}" if input.why else ""
            yield f"Bypassed: {input.by} {_deed(step, input, run)}, past the {tasks}.{why}"


def _passed(record: Record, step: RecordedStep, input: Passing, run: ElementRun) -> list[str]:
    inside = [
        task for task in record.waits_of(TaskOpened).values() if _is_under(record.run_of(task.opening), run)
    ]
    ended = [task for task in inside if task.closed is step]
    done = {
        task.elements(step)[-1]
        for task in inside
        if isinstance(task.closing, TaskCompleted) and task.closed_before(step)
    } - {task.elements(step)[-1] for task in ended}
    at = Place(run.model, run.elements(step)[-1])
    names = [
        step.names.element(*place).name
        for place in tasks_passed(input, at, step.names.models)
        if isinstance(input, MoveToken) or place.element not in done
    ]
    if not (isinstance(input, MoveToken) and input.to == at.element):
        names += (task.opening.name for task in ended if task.opening.purpose != "task")
    return list(dict.fromkeys(names))


def _is_under(inner: ElementRun | None, outer: ElementRun) -> bool:
    while inner is not None and inner is not outer:
        inner = inner.parent
    return inner is outer


def _deed(step: RecordedStep, input: Passing, run: ElementRun) -> str:
    name = step.names.element(run.model, run.elements(step)[-1]).name
    if isinstance(input, MoveToken):
        return f"moved the case from “{name}” to “{step.names.element(run.model, input.to).name}”"
    return f"{'skipped' if isinstance(input, SkipWork) else input.transition + 'd'} “{name}”"
