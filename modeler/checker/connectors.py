"""Names that would silently do nothing: a task's input, or a namespace in an agent's lists.

One that is nearly a real name is taken for a slip and refused. Any other is a warning, since what it names
may be published later.
"""

from collections.abc import Collection, Iterator

from kirto.connectors.registry import catalogue, connectors
from kirto.engine import Document, Problem
from kirto.engine.agent import Agent, Connection, namespaces
from kirto.engine.extensions.findings import owner_of
from kirto.engine.unknown_names import nearest
from kirto.engine.xml import KIRTO, parse
from modeler.checker.findings import Source, Word

# Any connector's task may call a tool that its connection lists.
TOOL_INPUTS = ("connection", "tool", "arguments")
# How like a real name another must be to be taken for a slip.
SLIP = 0.85


def unread_inputs(content: bytes, document: Document) -> Iterator[Problem]:
    if document.errors or not any(one.reference.kind in ("process", "case") for one in document.definitions):
        return
    types = {entry["type"]: entry for entry in catalogue()}
    for task in parse(content).iter(f"{{{KIRTO}}}taskDefinition"):
        if (entry := types.get(task.get("type", "").strip())) is None:
            continue
        taken = entry["inputs"]["properties"]
        given = {input.get("name", "").strip(): input for input in task.iterchildren(f"{{{KIRTO}}}input")}
        for name, input in given.items():
            if name in taken or name in TOOL_INPUTS:
                continue
            place, fault = (owner_of(task), input.sourceline), f"{entry['type']} has no input '{name}'"
            if near := nearest(name, taken.keys() - given.keys(), SLIP):
                yield Source(*place, name).finding("error", fault, Word(name, "symbol"), near)
            elif entry["connection_type"]:
                yield Problem("warning", *place, f"{fault}; it takes {', '.join(taken)}")


def idle_namespaces(agent: Agent, connections: Collection[Connection]) -> Iterator[Problem]:
    """A slip in `confirmNamespaces` would let the call through with nobody asked."""
    for field, entries, guards in (
        ("allowedToolNamespaces", agent.allowed_tool_namespaces, False),
        ("approvalNamespaces", agent.approval_namespaces, True),
        ("confirmNamespaces", agent.confirm_namespaces, True),
    ):
        for entry in entries:
            if (missing := _missing_part(namespaces.parts(entry), connections)) is None:
                continue
            what, name, known = missing
            near = nearest(name, known, SLIP)
            message = f"{field}: '{entry}' covers no tool, as there is no {what} '{name}'"
            slip = guards and (near is not None or what == "type")
            hint = f"; did you mean '{near}'?" if near else ""
            yield Problem("error" if slip else "warning", field, None, message + hint)


def _missing_part(parts: list[str], connections: Collection[Connection]) -> tuple[str, str, list[str]] | None:
    """The first part of a namespace entry that names nothing, with what it could have named."""
    type, *rest = parts
    if type in namespaces.UNCONNECTED:
        return None
    if type not in connectors():
        return "type", type, list(connectors())
    named = {connection.name: connection for connection in connections if connection.type == type}
    if rest and rest[0] not in named:
        return f"{type} connection", rest[0], list(named)
    if len(rest) > 1 and rest[1] not in (tools := named[rest[0]].tool_names):
        return "listed tool", rest[1], tools
    return None
