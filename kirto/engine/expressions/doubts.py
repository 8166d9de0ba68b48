"""What parses but cannot give what its author meant, for a reader to warn of."""

from collections.abc import Iterator

from kirto.engine.expressions.engine_objects import OBJECTS
from kirto.engine.feel import tree
from kirto.engine.verdicts import APPROVED

# People often give a variable this name, so only the properties of the vendors' object are doubted.
_OF_A_TASK = frozenset(("assignee", "owner", "taskDefinitionKey", "executionId", "createTime", "execution"))


def java_doubts(node: tree.Node) -> Iterator[str]:
    """For `${…}`."""
    match node:
        case tree.Fact():
            return
        case tree.Operation("$=" | "$!=", tree.Name(name), tree.Literal(str() as text), True) if (
            name == APPROVED and text.lower() not in ("true", "false")
        ):
            yield f"'{text}' counts as false if {APPROVED} is true or false, as a task's verdict is"
        case tree.Path(tree.Name(name), field) if name in OBJECTS:
            if name != "task" or field in _OF_A_TASK:
                yield f"Kirto has no {name}.{field}, so this needs a variable named '{name}'"
        case tree.Name(name) if name in OBJECTS and name != "task":
            yield f"Kirto has no {name}, so this needs a variable of that name"
        case _:
            for child in node.children():
                yield from java_doubts(child)
