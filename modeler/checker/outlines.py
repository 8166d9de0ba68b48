"""What the checker needs to know of a process or a case, in terms that are the same for both."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from kirto.engine import Definition
from kirto.engine.bpmn.model import Element, MultiInstance, Process
from kirto.engine.cmmn.model import CaseModel, Item
from kirto.engine.expressions import Expression
from kirto.engine.graphs import Graph, bpmn, cmmn
from kirto.engine.graphs.graph import end_of
from kirto.engine.work import Work
from modeler.checker.shapes import ANY, NUMBER, Shape, of_schema

_COUNTERS = {
    f"{start}{counted}Instances": NUMBER
    for start in ("nrOf", "numberOf")
    for counted in ("", "Active", "Completed", "Terminated")
}


class Read(NamedTuple):
    """An expression outside a step's work and mappings, written on `element` and worked out at `part`."""

    part: str
    element: str
    expression: Expression
    is_condition: bool = False
    # Whether it may see all that the model sets, as it is asked again and again.
    is_standing: bool = False


class Outline(Struct):
    graph: Graph
    reads: list[Read] = []
    # The variables that are there from the start.
    given: dict[str, Shape] = {}
    # By part, the variables that only it and what is in it have. An expression stands for its items.
    own: dict[str, dict[str, Shape | Expression]] = {}
    # By part, the start form that is filled in there.
    forms: dict[str, str] = {}
    # The parts that lead to just one of those that follow. With None, the parts may run in any order.
    exclusive: set[str] | None = None
    # The part at which each flow or criterion is worked out.
    parts_of: dict[str, str] = {}
    # The part at which each sub-process ends.
    ends: dict[str, str] = {}
    # The parts that call another model, and those that a person may end with any variables.
    calls: set[str] = set()
    by_hand: set[str] = set()


def outline_of(definition: Definition) -> Outline:
    outline = (_process if definition.reference.kind == "process" else _case)(definition.model)
    for start in definition.starts:
        if start.form:
            outline.forms[
                start.element if start.element in outline.graph.parts else outline.graph.root.id
            ] = start.form
    return outline


def _process(process: Process) -> Outline:
    elements = [process.root, *process.elements.values()]
    exclusive = {each.id for each in elements if each.type in ("exclusiveGateway", "eventBasedGateway")}
    outline = Outline(bpmn.graph(process), given=dict.fromkeys(process.root.data, ANY), exclusive=exclusive)
    for element in elements:
        last = end_of(element.id) if element.children else element.id
        outline.reads += _reads_of_element(element, last)
        outline.ends |= {element.id: last} if element.children else {}
        outline.calls |= {element.id} if element.called else set()
        outline.by_hand |= {element.id} if element.ad_hoc else set()
        outline.parts_of |= {flow.id: last for flow in element.outgoing}
        if element is not process.root:
            outline.own[element.id] = dict.fromkeys(element.data, ANY) | _loop_variables(element)
    return outline


def _loop_variables(element: Element) -> dict[str, Shape | Expression]:
    loop = element.loop
    if not isinstance(loop, MultiInstance):
        return {"loopCounter": NUMBER} if loop else {}
    item = {loop.element_variable: loop.collection or ANY} if loop.element_variable else {}
    return {**_COUNTERS, "loopCounter": NUMBER, loop.index_variable: NUMBER, **item}


def _reads_of_element(element: Element, last: str) -> Iterator[Read]:
    id, loop = element.id, element.loop
    values, conditions = [element.called], [element.ad_hoc.completion if element.ad_hoc else None]
    for flow in element.outgoing:
        if flow.condition:
            yield Read(last, flow.id, flow.condition, True)
    for trigger in element.triggers:
        is_conditional = trigger.kind == "conditional"
        (conditions if is_conditional else values).append(trigger.expression)
        values += (trigger.key, trigger.computed_code, trigger.timer.expression if trigger.timer else None)
    if isinstance(loop, MultiInstance):
        values += (loop.cardinality, loop.collection)
        if loop.output_element:
            yield Read(last, id, loop.output_element)
    if loop:
        conditions.append(loop.completion if isinstance(loop, MultiInstance) else loop.condition)
    values.append(element.ad_hoc.chosen if element.ad_hoc else None)
    yield from (Read(id, id, each) for each in values if each)
    yield from (Read(id, id, each, True, True) for each in conditions if each)


def _case(model: CaseModel) -> Outline:
    outline = Outline(
        cmmn.graph(model), given={each.path[0]: ANY for each in model.file.values() if each.path}
    )
    for parameter in model.root.mappings.inputs if model.root.mappings else ():
        outline.given[parameter.target.partition(".")[0]] = ANY
    for item in (model.root, *model.items.values()):
        outline.reads += _reads_of_item(model, item)
        outline.parts_of |= {each.id: item.id for each in (*item.entry, *item.exit)}
        outline.calls |= {item.id} if item.call else set()
        if item.raised_by_hand or (item.kind == "task" and type(item.work) is Work and not item.call):
            outline.by_hand.add(item.id)
        own = outline.own[item.id] = {}
        if item.kind == "task":
            own["arguments"] = of_schema(item.input_schema)
        if repetition := item.repetition:
            named = (repetition.counter, repetition.index_variable, repetition.element_variable)
            shapes: tuple[Shape | Expression, ...] = (NUMBER, NUMBER, repetition.collection or ANY)
            own |= {name: shape for name, shape in zip(named, shapes, strict=True) if name}
    return outline


def _reads_of_item(model: CaseModel, item: Item) -> Iterator[Read]:
    stage, repetition = model.stages.get(item.definition), item.repetition
    rules = (item.required, item.manual, item.blocking, item.available, stage and stage.auto_complete)
    for rule in (*rules, repetition and repetition.rule):
        if isinstance(rule, Expression):
            yield Read(item.id, item.id, rule, True)
    values = (item.signal, item.timer and item.timer.expression, item.call and item.call.target)
    yield from (
        Read(item.id, item.id, each) for each in (*values, repetition and repetition.collection) if each
    )
    for criterion in (*item.entry, *item.exit):
        if criterion.condition:
            yield Read(item.id, criterion.id, criterion.condition, True)
    for choice in model.tables.get(item.definition, ()):
        yield from (Read(item.id, choice.id, rule, True) for rule in choice.rules)
