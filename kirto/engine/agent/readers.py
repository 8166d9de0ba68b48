"""Reads `.agent.json` and `.connection.json` files, and says what is wrong with them."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import TypeVar

from kirto.engine import not_by, semantics
from kirto.engine.agent import addresses, connection_access, inbound, model_settings, namespaces
from kirto.engine.agent.definitions import (
    PROVIDER_URLS,
    TASK_TYPES,
    Agent,
    Connection,
    Schema,
    ToolSpec,
    length_of,
)
from kirto.engine.agent.openapi import METHODS, operations
from kirto.engine.agent.schemas import schema_fault
from kirto.engine.documents import Definition, Document, Problem, Reference, Use
from kirto.engine.expressions import ExpressionSyntaxError, condition_expression, value_expression
from kirto.engine.json_files import JsonFile
from kirto.engine.semantics import Change
from kirto.engine.unknown_names import advice, unknown_fields

T = TypeVar("T", bound=Agent | Connection)
# The field that a finding is about, and the finding.
Findings = Iterator[tuple[str, str]]

# What the built-in connectors read in a connection's `settings`.
SETTINGS = {"a2a": ("protocolVersion",), "email": ("helo",)}
FIXED_PART = {"http": "path", "email": "recipients", "script": "code", "jq": "program"}


class _File(JsonFile):
    def explain(self, path: str, message: str) -> str:
        if path == "provider":
            found = message.removeprefix("Invalid enum value ")
            message = f"expected one of {', '.join(PROVIDER_URLS)}; found {found}"
        if path == "verify.scheme":
            message = "expected hmac-sha256, standard-webhooks or stripe"
        if path == "files":
            message = "expected native or text"
        if path == "reasoningEffort":
            message = f"expected one of {', '.join(model_settings.EFFORTS)}"
        return message


def _unknown_fields(content: bytes, kind: type[T]) -> tuple[Problem, ...]:
    """They stop a file from being published, and are no part of reading one that was."""
    file = _File(content)
    for unknown in unknown_fields(file.data, kind):
        if not unknown.name.startswith(("$", "x-")) or unknown.within[:1] not in ((), ("tools",)):
            file.report(str(unknown.within[0]) if unknown.within else unknown.name, str(unknown))
    return tuple(file.problems)


def _with(document: Document, unknown: tuple[Problem, ...]) -> Document:
    others = (each for each in document.problems if "contains unknown field" not in each.message)
    return Document(document.definitions, (*unknown, *others))


def read_agent(content: bytes) -> Document:
    return _with(_read_agent(content), _unknown_fields(content, Agent))


def _read_agent(content: bytes) -> Document:
    file = _File(content)
    if not semantics.has(Change.MODEL_SETTINGS):
        file.data = {name: value for name, value in file.data.items() if name not in model_settings.FIELDS}
    if not semantics.has(Change.AGENT_FILES):
        file.data = {name: value for name, value in file.data.items() if name not in ("files", "citations")}
    agent = file.convert(Agent)
    if agent is None:
        return Document(problems=tuple(file.problems))
    for field, message in _agent_faults(agent):
        file.report(field, message)
    allowed = agent.allowed_tool_namespaces
    gates = {"approvalNamespaces": agent.approval_namespaces, "confirmNamespaces": agent.confirm_namespaces}
    for field, entries in gates.items():
        for entry in entries:
            if not namespaces.covers(allowed, entry) and not any(
                namespaces.covers([entry], one) for one in allowed
            ):
                file.report(field, f"'{entry}' covers no tool that allowedToolNamespaces allows", "warning")
    keys = [
        parts[1] if len(parts) > 1 else f"{parts[0]}:*"
        for parts in map(namespaces.parts, allowed)
        if parts[0] not in namespaces.UNCONNECTED
    ]
    uses = tuple(Use(Reference("connection", key), optional=key.endswith("*")) for key in dict.fromkeys(keys))
    return Document(
        (Definition(Reference("agent", agent.name), agent.name, agent, uses),), tuple(file.problems)
    )


def _agent_faults(agent: Agent) -> Findings:
    if agent.base_url is not None:
        yield from _url_faults("baseURL", agent.base_url, addresses.WEB)
    try:
        value_expression(agent.instruction)
    except ExpressionSyntaxError as error:
        yield "instruction", f"instruction: {error}"
    for field, entries in (
        ("allowedToolNamespaces", agent.allowed_tool_namespaces),
        ("approvalNamespaces", agent.approval_namespaces),
        ("confirmNamespaces", agent.confirm_namespaces),
    ):
        for entry in entries:
            if not re.fullmatch(r"[a-z][\w-]*(:[\w.-]+(:[^*]+)?)?", ":".join(namespaces.parts(entry))):
                yield (
                    field,
                    f"{field}: expected TYPE, TYPE:CONNECTION or TYPE:CONNECTION:TOOL; found '{entry}'",
                )
    # Whether a task of that id exists is for publishing to say, which sees the models around the agent.
    for message in not_by.faults(agent.approvers.not_by, _may_be_a_task):
        yield "approvers", f"approvers: {message}"
    for message in not_by.faults(agent.asks.not_by if agent.asks else (), _may_be_a_task):
        yield "asks", f"asks: {message}"
    yield from model_settings.faults(agent)
    yield from _schema_faults("outputSchema", "outputSchema", agent.output_schema)
    if agent.citations and (agent.output_schema or {}).get("type") != "object":
        yield (
            "citations",
            "citations are given for the fields of an answer, so outputSchema must be an object",
        )


def _may_be_a_task(entry: str) -> bool:
    return re.fullmatch(r"[\w.-]+", entry) is not None and not not_by.is_nearly_starter(entry)


def _url_faults(field: str, url: str, schemes: tuple[str, ...]) -> Findings:
    if fault := addresses.fault_of(field, url, schemes):
        yield field, fault


def _schema_faults(field: str, what: str, schema: Schema | None) -> Findings:
    if schema is not None and (fault := schema_fault(schema)):
        yield field, f"{what} is not a JSON Schema: {fault}"


def read_connection(content: bytes) -> Document:
    type = _File(content).data.get("type")
    if isinstance(type, str) and type in inbound.TYPES:
        return _read_inbound(content, inbound.TYPES[type])
    document = _read_connection(content)
    if document.errors and semantics.has(Change.CONNECTION_ACCESS):
        # It cannot be published now. A version that was, when these fields were ignored, still runs that way.
        earlier = _read_connection(content, ignoring_access=True)
        if not earlier.errors:
            document = Document(earlier.definitions, document.problems)
    return _with(document, _unknown_fields(content, Connection))


def _read_inbound(content: bytes, kind: type[inbound.Inbound]) -> Document:
    file = _File(content)
    if (connection := file.convert(kind)) is None:
        # A version that was published for an installed connector of this name still runs.
        definitions = _read_connection(content, ignoring_access=True).definitions
    else:
        definitions = (Definition(Reference("connection", connection.name), connection.name, connection),)
        for field, message in inbound.faults(connection):
            file.report(field, message)
    if isinstance(connection, inbound.Mailbox) and connection.endpoint:
        for field, message in (*_connection_faults(connection), *connection_access.faults(connection)):
            file.report(field, message)
    return _with(Document(definitions, tuple(file.problems)), _unknown_fields(content, kind))


def _read_connection(content: bytes, ignoring_access: bool = False) -> Document:
    file = _File(content)
    if ignoring_access or not semantics.has(Change.CONNECTION_ACCESS):
        file.data = {name: one for name, one in file.data.items() if name not in connection_access.FIELDS}
    connection = file.convert(Connection)
    if connection is None:
        return Document(problems=tuple(file.problems))
    for field, message in (
        *_connection_faults(connection),
        *_tool_faults(connection),
        *_doubt_faults(connection),
        *connection_access.faults(connection),
    ):
        file.report(field, message)
    for name in connection.settings if connection.type in TASK_TYPES else ():
        if name not in (known := SETTINGS.get(connection.type, ())):
            file.report("settings", f"there is no field '{name}' in settings; {advice(name, known)}")
    if connection.type not in TASK_TYPES:
        message = (
            f"'{connection.type}' is not one of {', '.join(TASK_TYPES)}; its connector must be installed"
        )
        file.report("type", message, "warning")
    reference = Reference("connection", connection.name)
    return Document((Definition(reference, connection.name, connection),), tuple(file.problems))


def _connection_faults(connection: Connection) -> Findings:
    if connection.endpoint is not None:
        yield from _url_faults("endpoint", connection.endpoint, addresses.schemes_of(connection.type))
    elif connection.type in TASK_TYPES and connection.type not in ("script", "jq"):
        yield "endpoint", f"'endpoint' is required in a connection of type {connection.type}"
    elif connection.secret_ref:
        yield "secretRef", "a secret needs an endpoint to be paired with"
    if connection.oauth2:
        for _, message in _url_faults("oauth2.tokenUrl", connection.oauth2.token_url, addresses.WEB):
            yield "oauth2", message
    if connection.type == "email" and "@" not in (connection.sender or ""):
        yield "from", "'from' must be the sender's email address"
    for name, value in connection.headers.items():
        if name.lower() in ("authorization", "proxy-authorization", "host"):
            yield "headers", f"'{name}' cannot be a fixed header; a credential belongs in secretRef"
        elif not (re.fullmatch(r"[A-Za-z0-9_-]+", name) and re.fullmatch(r"([!-~]([ -~]*[!-~])?)?", value)):
            yield "headers", f"the header '{name}' must be one line of ASCII, with no space at either end"


def _doubt_faults(connection: Connection) -> Findings:
    yield from _length_faults("idempotentFor", "idempotentFor", connection.idempotent_for)
    if (lookup := connection.lookup) is None:
        return
    yield from _length_faults("lookup", "lookup.absentAfter", lookup.absent_after)
    asked, answered = {"key", "request"}, {"key", "request", "reply", "error"}
    for name, text, read, known in (
        *((f"read.{name}", text, value_expression, asked) for name, text in lookup.read.items()),
        ("when", lookup.when, condition_expression, asked),
        ("happened", lookup.happened, condition_expression, answered),
        ("absent", lookup.absent, condition_expression, answered),
        ("result", lookup.result, value_expression, answered),
    ):
        try:
            names = read(text).names if text else frozenset()
        except ExpressionSyntaxError as error:
            yield "lookup", f"lookup.{name}: {error}"
            continue
        if names and not names & known:
            yield "lookup", f"lookup.{name} reads '{min(names)}'; it can read {', '.join(sorted(known))}"
        elif name.startswith("read.") and "request" in names and not str(text).lstrip().startswith("="):
            yield (
                "lookup",
                f"lookup.{name}: only ${{key}} can be put into text; use FEEL for the request's values",
            )
    if connection.type == "http" and lookup.read.get("method", "GET").upper() not in ("GET", "HEAD"):
        yield "lookup", "lookup.read must be a read: its method is GET or HEAD"
    if connection.type == "mcp" and lookup.read.get("tool") not in connection.read_only_tools:
        yield "lookup", "lookup.read must be a read: its tool is one of readOnlyTools"


def _length_faults(field: str, what: str, length: float | str) -> Findings:
    try:
        if length_of(length) < timedelta():
            yield field, f"{what} cannot be negative"
    except ValueError as error:
        yield field, f"{what}: {error}"


def _tool_faults(connection: Connection) -> Findings:
    names = connection.tool_names
    if len(set(names)) < len(names):
        yield "tools", f"the tool '{next(name for name in names if names.count(name) > 1)}' is listed twice"
    for tool in (*connection.tools, *connection.tool_definitions):
        if isinstance(tool, ToolSpec):
            yield from _schema_faults("tools", f"the inputSchema of '{tool.name}'", tool.input_schema)
    if connection.type == "openapi":
        yield from _operation_faults(connection)
    if needed := FIXED_PART.get(connection.type):
        for name in names:
            spec = connection.spec(name)
            if spec is None or not getattr(spec, needed):
                yield "tools", f"the {connection.type} tool '{name}' needs '{needed}'"
            elif (spec.method or "get").lower() not in METHODS:
                yield "tools", f"the tool '{name}' has the method '{spec.method}', which is not one of HTTP's"


def _operation_faults(connection: Connection) -> Findings:
    if connection.document is None:
        yield "document", "'document' must hold the OpenAPI document"
        return
    try:
        found = operations(connection.document)
    except ValueError as error:
        yield "document", f"document: {error}"
        return
    for name in connection.tool_names:
        if name not in found:
            yield "tools", f"the document has no operation '{name}'; it has {', '.join(list(found)[:20])}"
        else:
            yield from _schema_faults("document", f"the schema of '{name}'", found[name].schema)
