"""What a connector or an agent is given and gives back, from its schemas."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, get_args

from kirto.connectors.calls import Call, CallError
from kirto.connectors.doubt import business_errors
from kirto.connectors.preparing import bind
from kirto.connectors.registry import BUILT_IN, catalogue
from kirto.connectors.registry import find as find_connector
from kirto.engine import Definition, Reference
from kirto.engine.agent import Agent, Connection
from kirto.engine.agent.openapi import operation_of, operations
from kirto.engine.agent.openapi_schemas import follow, named
from kirto.engine.citations import Verdict
from kirto.engine.expressions import Expression
from kirto.engine.feel import tree
from kirto.engine.values import Value
from kirto.engine.work import JobWork
from modeler.checker import documents
from modeler.checker.findings import Word, listed, slip_for
from modeler.checker.operators import Fault
from modeler.checker.shapes import (
    ANY,
    FILE,
    NUMBER,
    PLAIN,
    STRING,
    Shape,
    context,
    either,
    list_of,
    of_schema,
)

Find = Callable[[Reference], Definition | None]

_USAGE = context(dict.fromkeys(("input_tokens", "output_tokens", "total_tokens", "turns"), NUMBER), "maybe")
_PARTS = {"status": NUMBER, "text": STRING, "printed": STRING, "usage": _USAGE, **documents.PARTS}
_VERDICT = Shape("string", choices=get_args(Verdict))
_CITATION = context({"field": STRING, "verdict": _VERDICT, "file": FILE, "page": NUMBER, "words": STRING})
_PARTS |= {"citations": list_of(_CITATION), "unverified": list_of(STRING)}


@cache
def _result_fields() -> dict[str, list[str]]:
    return {entry["type"]: entry["result"] for entry in catalogue()}


class Job:
    def __init__(self, work: JobWork, find: Find) -> None:
        self.work = work
        self.inputs = {binding.name: binding.expression for binding in work.inputs}
        self.tool = self._literal("tool")
        is_agent, is_worker = work.type == "agent:run", work.type.startswith("worker:")
        agent = find(Reference("agent", self._literal("agentRef"))) if is_agent else None
        connection = (
            None if is_agent or is_worker else find(Reference("connection", self._literal("connection")))
        )
        self.agent: Agent | None = agent.model if agent else None
        self.connection: Connection | None = connection.model if connection else None
        self.result = self._result()

    def _literal(self, name: str) -> str:
        return (self.inputs[name].literal or "").strip() if name in self.inputs else ""

    def _result(self) -> Shape:
        """A lookup may stand in for a write's reply with a result of its own making."""
        names, namespace = _result_fields().get(self.work.type), self.work.type.partition(":")[0]
        if not names:
            return ANY
        is_ours = namespace in (*BUILT_IN, "agent", "document")
        fields = {name: _PARTS.get(name, ANY) if is_ours else ANY for name in names}
        if self.agent and not self.agent.citations:
            del fields["citations"], fields["unverified"]
        if self.agent and self.agent.output_schema is None:
            del fields["output"]
        elif self.agent:
            # The model is asked for these fields and no others.
            fields["output"] = of_schema(self.agent.output_schema, others="never")
        elif self.connection and namespace == "openapi":
            fields["body"] = self._reply(self.connection)
        elif self.connection and namespace == "mcp" and (spec := self.connection.spec(self.tool)):
            fields["structuredContent"] = of_schema(spec.output_schema)
        return context(
            fields, "never" if is_ours and not (self.connection and self.connection.lookup) else "rarely"
        )

    def _reply(self, connection: Connection) -> Shape:
        document = connection.document or {}
        with suppress(AttributeError, KeyError, TypeError, ValueError, RecursionError):
            if operation := operation_of(connection, self.tool):
                written = follow(document, document["paths"][operation.path])[operation.method.lower()]
                replies = [
                    each for status, each in named(written, "responses").items() if str(status)[0] == "2"
                ]
                shapes = [
                    of_schema(media.get("schema"), document) if "json" in kind else ANY
                    for reply in replies
                    for kind, media in named(follow(document, reply), "content").items()
                    if "xml" not in kind
                ]
                return either(shapes) if shapes else ANY
        return ANY

    def unknown_tool(self) -> Fault | None:
        if not (self.connection and self.tool):
            return None
        known = [*self.connection.tool_names, *(each.name for each in self.connection.tool_definitions)]
        message = f"connection '{self.connection.name}' has no tool '{self.tool}'"
        if self.connection.type == "openapi":
            with suppress(ValueError):
                if operation_of(self.connection, self.tool) is None:
                    return Fault(
                        message,
                        Word(self.tool),
                        slip_for(self.tool, operations(self.connection.document or {})),
                    )
            return None
        # An MCP server may have tools that the connection does not list.
        near = slip_for(self.tool, known)
        if self.tool in known or not (near or self.connection.type != "mcp"):
            return None
        return Fault(message, Word(self.tool), near, "warning")

    def unfit_files(self, files: Shape | None) -> Fault | None:
        """What is wrong with an agent's input `files`, or with its absence."""
        if self.agent is None or not (self.agent.files or self.agent.citations):
            return None
        if files is None:
            has_tools = self.agent.allowed_tool_namespaces or self.agent.case_mode
            message = f"agent '{self.agent.name}' reads files, but this task gives it none under Files"
            return None if has_tools else Fault(message, severity="warning")
        each = files.each if files.kind == "list" else files
        if each.kind in PLAIN:
            return Fault(f"'files' takes a file or a list of files, such as =invoice; found {each.words}")
        return None

    def misfits(self, arguments: Shape) -> Iterator[Fault]:
        """How the `arguments` input departs from the tool's schema."""
        schema = self._arguments_schema()
        if not schema or arguments.kind != "context":
            return
        taken = of_schema(schema)
        meant = set()
        for name, given in arguments.fields.items():
            if (wanted := taken.fields.get(name)) is None:
                meant.add(near := slip_for(name, taken.fields.keys() - arguments.fields.keys()))
                if near or taken.others == "never":
                    message = f"{self.tool} has no argument '{name}'" + (
                        "" if near else f"; it takes {listed(taken.fields)}"
                    )
                    yield Fault(
                        message, Word(name, "symbol"), near, "error" if taken.others == "never" else "warning"
                    )
            elif given.kind != wanted.kind and given.kind in PLAIN and wanted.kind in PLAIN:
                message = f"{self.tool} takes {wanted.words} for '{name}'; found {given.words}"
                yield Fault(message, Word(name, "symbol"), severity="warning")
        required = schema.get("required")
        for name in required if isinstance(required, list) and arguments.others == "never" else ():
            if str(name) not in arguments.fields and name not in meant:
                yield Fault(f"{self.tool} needs the argument '{name}'", severity="warning")

    def _arguments_schema(self) -> dict[str, Any] | None:
        if self.connection and self.connection.type == "openapi":
            with suppress(ValueError):
                operation = operation_of(self.connection, self.tool)
                return operation.schema if operation else None
        spec = self.connection.spec(self.tool) if self.connection else None
        return spec.input_schema if spec else None

    def error_codes(self) -> set[str] | None:
        """The business errors that it can end with, if those can be told."""
        is_ours = self.connection is not None and self.connection.type in BUILT_IN
        if not (is_ours or self.work.type.startswith("document:")):
            return None
        own = _table_in(self.inputs["errors"]) if "errors" in self.inputs else {}
        if own is None:
            return None
        call = Call(self.work.type, {"errors": own}, connection=self.connection, writes=self._surely_writes())
        return set(business_errors(call).values())

    def _surely_writes(self) -> bool:
        """Told as for a real call, from the inputs that are written out."""
        connector, deciding = find_connector(self.work.type), self.inputs.keys() & {"method", "tool"}
        if connector is None or not deciding or not all(map(self._literal, deciding)):
            return False
        with suppress(CallError):
            call = Call(self.work.type, {name: self._literal(name) for name in deciding})
            return bind(call, connector, self.connection).writes
        return False


def _table_in(table: Expression) -> dict[str, Value] | None:
    if not table.text.strip():
        return {}
    if not isinstance(table.tree, tree.ContextOf):
        return None
    codes = [each.value if isinstance(each, tree.Literal) else None for each in table.tree.values]
    is_written_out = all(isinstance(each, str) for each in codes)
    return dict(zip(table.tree.keys, codes, strict=True)) if is_written_out else None
