"""The tools that an agent could be offered among a set of definitions, and what each one really calls."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from msgspec import Struct

from kirto.engine import Definition, Reference
from kirto.engine.agent import Agent, Connection
from kirto.engine.agent.addresses import server_and_path
from kirto.engine.agent.case_mode import tool_of
from kirto.engine.agent.definitions import ToolSpec
from kirto.engine.agent.entries import Tool
from kirto.engine.agent.namespaces import covers
from kirto.engine.agent.openapi import operations
from kirto.engine.cmmn.case_mode import offer_of


class KnownTool(Struct, frozen=True):
    """A connection's tool or a case's discretionary item. Guards and the allowlist go by `address`."""

    owner: Reference
    name: str
    address: str
    # What is called and where, whatever the tool is named: "POST /orders/{}" at "https://shop.example".
    call: str
    server: str = ""
    writes: bool = True

    @property
    def place(self) -> tuple[Reference, str]:
        return self.owner, self.name

    @property
    def operation(self) -> tuple[str, str]:
        return self.server, self.call


class AgentTools:
    def __init__(self, definitions: Mapping[Reference, Definition]) -> None:
        self.definitions = definitions

    @cached_property
    def listed(self) -> list[KnownTool]:
        """Every connection's tools, whichever agent may call them."""
        connections = (each for each in self.definitions.values() if each.reference.kind == "connection")
        return [tool for each in connections for tool in _tools_of(each.reference, each.model)]

    def cases_using(self, agent: Reference) -> list[Reference]:
        return [
            reference
            for reference, definition in self.definitions.items()
            if reference.kind == "case" and any(use.target == agent for use in definition.uses)
        ]

    def offered(self, agent: Agent, cases: list[Reference]) -> list[KnownTool]:
        """What the agent may call: the listed tools on its allowlist, and in case mode these cases' items."""
        tools = [tool for tool in self.listed if covers(agent.allowed_tool_namespaces, tool.address)]
        if not agent.case_mode:
            return tools
        return tools + [item for case in cases for item in self._items(agent, case, tools)]

    def _items(self, agent: Agent, case: Reference, allowed: list[KnownTool]) -> Iterator[KnownTool]:
        if case not in self.definitions:
            return
        model, known = self.definitions[case].model, {tool.address: tool for tool in allowed}
        bound = {address: Tool(tool.name, address, "", {}) for address, tool in known.items()}
        for choice in (choice for table in model.tables.values() for choice in table):
            item = model.items.get(choice.id)
            offer = offer_of(item) if item and item.kind == "task" else None
            if tool := offer and tool_of(offer, agent, bound):
                same = known.get(tool.address) or KnownTool(case, "", tool.address, tool.address)
                yield KnownTool(case, choice.id, tool.address, same.call, same.server, same.writes)


def _tools_of(reference: Reference, connection: Connection) -> Iterator[KnownTool]:
    described = operations(connection.document or {}) if connection.type == "openapi" else {}
    base = server_and_path(connection.endpoint or "")[1].rstrip("/")
    for name in connection.tool_names:
        spec = connection.spec(name) or ToolSpec(name=name)
        server, writes = (connection.origin or "") + base, name not in connection.read_only_tools
        if connection.type in ("http", "openapi"):
            request = described.get(name) or spec
            method, path = (request.method or "GET").upper(), f"{base}/{(request.path or '').lstrip('/')}"
            call = f"{method} {re.sub(r'{[^{}/]*}', '{}', path).rstrip('/')}"
            server, writes = connection.origin or "", writes and method not in ("GET", "HEAD")
        else:
            fixed = {"a2a": "", "email": sorted(spec.recipients), "script": spec.code, "jq": spec.program}
            call = f"{connection.type} {fixed.get(connection.type, name)}"
        yield KnownTool(reference, name, f"{connection.type}:{connection.name}:{name}", call, server, writes)
