"""What a process's graph says about the tasks that people do."""

from collections.abc import Iterator

from kirto.engine.bpmn.model import Element, MultiInstance, Process, StandardLoop
from kirto.engine.expressions import Expression
from kirto.engine.work import HumanWork


def tasks_named(process: Process, name: str) -> tuple[str, ...]:
    """The element of this id, if a person may complete a task at it."""
    element = process.elements.get(name)
    if element is None:
        return ()
    offered = element.parent is not None and element.parent.ad_hoc is not None
    return (name,) if offered or (element.work.asks_people() and not element.ad_hoc) else ()


def leads_to(process: Process, first: str, task: str) -> bool:
    """The way ends at a join, which a task that runs beside the first element must reach too."""
    queue, seen = [process.elements[first]], set()
    for element in queue:
        following = [flow.target for flow in element.outgoing if not flow.target.joins]
        if element.link:
            following.append(element.link)
        elif not element.outgoing and element.parent:
            following.append(element.parent)
        queue += (each for each in following if each not in seen)
        seen.update(following)
    return process.elements[task] in seen


def task_forms(process: Process) -> list[tuple[str, str]]:
    works = ((id, element.work) for id, element in process.elements.items())
    return [(id, work.form) for id, work in works if isinstance(work, HumanWork) and work.form]


def reads_next(process: Process, task: str, variable: str) -> bool:
    """Whether the variable is read after the task, before anything else could have set it."""
    start = process.elements[task]
    if start.mappings and (start.mappings.reads(variable) or start.mappings.contained):
        return start.mappings.reads(variable)
    queue, seen = [start], {start}
    for element in queue:
        if any(condition and variable in condition.names for condition in _read_on_leaving(element)):
            return True
        following = [flow.target for flow in element.outgoing if _passes(flow.target, variable)]
        if element.link:
            following.append(element.link)
        elif not element.outgoing and element.parent and not element.triggers:
            following.append(element.parent)
        queue += (each for each in following if each not in seen)
        seen.update(following)
    return False


def _read_on_leaving(element: Element) -> Iterator[Expression | None]:
    yield from (each for flow in element.outgoing for each in (flow.condition, flow.skip))
    if isinstance(element.loop, MultiInstance):
        yield from (element.loop.completion, element.loop.output_element)
    elif isinstance(element.loop, StandardLoop):
        yield element.loop.condition


def _passes(element: Element, variable: str) -> bool:
    """Whether the variable is sure to leave the element as it came."""
    hears = element.type in ("intermediateCatchEvent", "receiveTask") and not element.trigger("timer")
    mapped = element.mappings and any(each.target == variable for each in element.mappings.outputs)
    if hears or mapped or element.joins or element.children or element.called:
        return False
    return not isinstance(element.work, HumanWork) and not element.work.may_set(variable)
