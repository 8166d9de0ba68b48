"""Case mode: a CMMN case supplies the agent's tools turn by turn, and its calls become plan items.

An item that is bound to a connection's tool is offered only if the allowlist covers that tool. Asking a
person and evaluating a decision reach nothing outside the case, so they need no entry in the allowlist.
"""

from typing import Protocol, cast

from msgspec import Struct, structs

from kirto.engine.agent.definitions import Agent, Schema
from kirto.engine.agent.entries import Tool
from kirto.engine.agent.namespaces import covers
from kirto.engine.agent.tools import ANY_ARGUMENTS, fit_name, text_arguments
from kirto.engine.documents import Reference
from kirto.engine.errors import IncidentError
from kirto.engine.state import Node
from kirto.engine.step import Step
from kirto.engine.values import Value
from kirto.engine.work import DecisionWork, HumanWork, JobWork, Work


class Offer(Struct, frozen=True):
    """A discretionary task that applies now. It has `work`, or calls the process or case `called`."""

    item: str
    name: str
    description: str = ""
    work: Work | None = None
    called: Reference | None = None
    schema: Schema | None = None


class Planner(Protocol):
    """What the CMMN `language` module provides. `node` is the agent's task."""

    def offers(self, step: Step, node: Node) -> list[Offer]: ...

    def plan_call(self, step: Step, node: Node, item: str, arguments: dict[str, Value], ref: str) -> None:
        """Plan the item. When it ends, schedule "agent.tool_done" on `node` with an Answer that has `ref`.

        An item that a person rejects ends with the fault REJECTED, their reason as its message, and `by`.
        """

    def abandon_calls(self, step: Step, node: Node) -> None:
        """The loop has ended at a bound: end the items that it planned and still waits for."""


def planner(step: Step, node: Node) -> Planner:
    if node.language != "case":
        raise IncidentError("AGENT_NOT_IN_CASE", "an agent with caseMode runs only on a task of a CMMN case")
    return cast(Planner, step.language(node))


def case_tools(step: Step, node: Node, agent: Agent, allowed: list[Tool]) -> list[Tool]:
    by_address = {tool.address: tool for tool in allowed}
    tools: dict[str, Tool] = {}
    for offer in planner(step, node).offers(step, node):
        if tool := tool_of(offer, agent, by_address):
            name = fit_name(tool.name, offer.item) if tool.name in tools else tool.name
            tools[name] = structs.replace(tool, name=name, item=offer.item)
    return list(tools.values())


def _fixed(work: JobWork) -> dict[str, str | None]:
    return {binding.name: binding.expression.literal for binding in work.inputs}


def address_of(offer: Offer) -> str | None:
    """What the allowlist knows the item by."""
    work = offer.work
    if isinstance(work, HumanWork):
        return f"human:{offer.item}"
    if isinstance(work, DecisionWork):
        return f"decision:{work.decision}"
    if isinstance(work, JobWork):
        (namespace, _, verb), fixed = work.type.partition(":"), _fixed(work)
        if "connection" in fixed:
            return f"{namespace}:{fixed['connection']}:{fixed.get('tool')}"
        return f"{namespace}:{verb if namespace == 'worker' else fixed.get('agentRef') or offer.item}"
    return f"{offer.called.kind}:{offer.called.key}" if offer.called else None


def tool_of(offer: Offer, agent: Agent, allowed: dict[str, Tool]) -> Tool | None:
    name, work, address = fit_name(offer.item), offer.work, address_of(offer)
    description = ". ".join(text for text in (offer.name, offer.description) if text)
    if address is None:
        return None
    if isinstance(work, HumanWork):
        return Tool(name, address, f"Ask a person: {description}", text_arguments("question"))
    if isinstance(work, DecisionWork):
        return Tool(name, address, description, ANY_ARGUMENTS)
    if isinstance(work, JobWork) and "connection" in (fixed := _fixed(work)):
        tool = allowed.get(address)
        if tool is None:
            return None
        schema = ANY_ARGUMENTS if "arguments" in fixed else tool.schema
        return Tool(tool.name, tool.address, f"{description}. {tool.description}".strip(". "), schema)
    covered = covers(agent.allowed_tool_namespaces, address)
    return Tool(name, address, description, offer.schema or ANY_ARGUMENTS) if covered else None
