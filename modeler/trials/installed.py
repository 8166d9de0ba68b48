"""What the engine cannot know: whether the connectors that a file needs are installed on this server."""

from kirto.connectors.registry import connectors, find
from kirto.engine import Document, Problem
from kirto.engine.agent.inbound import Inbound
from kirto.engine.xml import KIRTO, parse


def missing_connectors(content: bytes, document: Document) -> list[Problem]:
    if document.errors or not document.definitions:
        return []
    installed = f"the installed ones are {', '.join(connectors())}"
    first = document.definitions[0]
    if isinstance(first.model, Inbound):
        return []
    if first.reference.kind == "connection" and first.model.type not in connectors():
        return [
            Problem("error", "type", None, f"no connector serves the type '{first.model.type}'; {installed}")
        ]
    problems = []
    # The engine warns of every task type that is not built in.
    if first.reference.kind in ("process", "case") and document.problems:
        for task in parse(content).iter(f"{{{KIRTO}}}taskDefinition"):
            type = task.get("type", "").strip()
            if not type.startswith(("agent:", "worker:")) and find(type) is None:
                element = next((owner.get("id") for owner in task.iterancestors() if owner.get("id")), None)
                message = f"no connector serves the task type '{type}'; {installed}"
                problems.append(Problem("error", element, task.sourceline, message))
    return problems
