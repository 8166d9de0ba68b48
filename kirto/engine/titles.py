"""A task's title, which may hold values. Like a field, it follows from the variables and is in no record."""

from decimal import Decimal
from functools import partial

from kirto.engine import fields
from kirto.engine.entries import TaskOpened
from kirto.engine.expressions import Expression, value_expression
from kirto.engine.feel import tree
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.values import Value
from kirto.engine.work import HumanWork


def written_title(step: Step, task: TaskOpened) -> Expression | None:
    """What an agent or an operator asks at the same element is not the task that the title describes."""
    if task.purpose != "task":
        return None
    node = step.state.nodes[task.node]
    work = step.language(node).work_of(step, node)
    return value_expression(work.title) if isinstance(work, HumanWork) and work.title else None


def title_of(step: Step, task: TaskOpened) -> str | None:
    """None where the task's name must do."""
    if (title := written_title(step, task)) is None:
        return None
    parts = title.tree.parts if isinstance(title.tree, tree.Template) else (title.tree,)
    text = "".join(map(partial(_text, step, step.state.nodes[task.node]), parts))
    # A value that is not there yet leaves no comma hanging.
    return fields.as_text(text).strip(" ,;:") or None


def _text(step: Step, node: Node, part: tree.Node) -> str:
    expression = Expression("", part)
    if expression.literal is not None:
        return expression.literal
    value = fields.evaluated(expression, step.variables(node))
    text = fields.as_text(value)
    return f"{text}0" if text[-2:-1] == "." and _is_money(step, node, expression, value) else text


def _is_money(step: Step, node: Node, expression: Expression, value: Value) -> bool:
    """So that 812.4 reads 812.40."""
    declared = step.models.definition(node.language, node.model).settings.fields
    amounts = (value_expression(field.value) for field in declared if field.type == "money")
    return isinstance(value, Decimal) and any(each.names & expression.names for each in amounts)
