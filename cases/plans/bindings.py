"""Bindings say what each `agent_role` does. With the definitions at hand, they give performers."""

import re
from collections.abc import Callable, Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from cases.plans.documents import Closed, Finding, Id, Invalid, Text, shaped
from kirto.engine.agent.definitions import Agent, Connection, Name, Schema
from kirto.engine.agent.tools import connection_tools
from kirto.engine.documents import Kind, Reference
from kirto.engine.expressions import ExpressionSyntaxError, value_expression
from kirto.engine.models import Models
from kirto.engine.values import Value, normalize, plain

DEFAULT_AGENT = "plan-agent"
MAX_BYTES = 2**20
Method = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]
Arguments = dict[str, Value]

HTTP, JQ, AGENT, PERSON = "http:request", "jq:run", "agent:run", "person"
# The part of a connector's result that is the step's result. For any other it is the whole.
RESULT_PATHS = {HTTP: "body", "openapi:call": "body", JQ: "result", "script:run": "result"}
DIRECT_ARGUMENTS = {HTTP: ("method", "path", "query", "headers", "body"), JQ: ("program", "input")}


class People(Closed, omit_defaults=True):
    users: list[Text] = []
    groups: list[Text] = []


class Confirmers(People, rename="camel"):
    not_by_starter: bool = False


class Role(People, omit_defaults=True):
    agent: Name | None = None
    connection: Name | None = None
    tool: Text | None = None
    connector: Literal["jq"] | None = None
    # The methods that an agent may choose among when it writes an HTTP step's arguments.
    methods: Annotated[list[Method], Meta(min_length=1)] | None = None
    arguments: Arguments | None = None
    description: str = ""


class Bindings(Closed, omit_defaults=True):
    """A role that is null is not bound, whatever the defaults say."""

    roles: dict[Text, Role | None] = {}
    steps: dict[Id, Arguments] = {}
    planner: Name | None = None
    confirm: Literal["agent"] | Confirmers | None = None
    rounds: Annotated[int, Meta(ge=1, le=20)] = 3


DEFAULT_ROLES = {
    "agent": Role(agent=DEFAULT_AGENT),
    "llm_claude": Role(agent="plan-claude"),
    "llm_gpt": Role(agent="plan-gpt"),
    "curl_executor": Role(connection="plan-http"),
    "jq_processor": Role(connector="jq"),
}


class Performer(Struct, frozen=True, omit_defaults=True):
    """A bound role. `writer` is the agent that writes the arguments which the bindings leave out."""

    type: str
    role: Role
    description: str
    result: str = ""
    schema: Schema | None = None
    writer: str | None = None

    @property
    def is_tool(self) -> bool:
        return self.type not in (AGENT, PERSON)

    @property
    def uses(self) -> Reference | None:
        if self.role.agent:
            return Reference("agent", self.role.agent)
        return Reference("connection", self.role.connection) if self.role.connection else None


class Unbound(Exception):
    """What a role is bound to is missing, or cannot do the work."""


def checked_bindings(value: Value) -> Bindings:
    bindings = shaped("bindings", value, Bindings, MAX_BYTES)
    findings = []
    for name, role in bindings.roles.items():
        if role is not None:
            findings += [(f"$.roles.{name}{path}", message) for path, message in _role_faults(role)]
    for id, arguments in bindings.steps.items():
        findings += _expression_faults(f"$.steps.{id}", arguments)
    if findings:
        raise Invalid(*(Finding("bindings", *finding) for finding in findings))
    return bindings


def _role_faults(role: Role) -> Iterator[tuple[str, str]]:
    if sum(map(bool, (role.agent, role.connection, role.connector, role.users or role.groups))) != 1:
        yield "", "expected exactly one of agent, connection, connector, and users or groups"
    for name in ("tool", "methods"):
        if getattr(role, name) and not role.connection:
            yield f".{name}", "only a role that is bound to a connection has this"
    if role.arguments is not None and not (role.connection or role.connector):
        yield ".arguments", "only a tool takes arguments"
    yield from _expression_faults(".arguments", role.arguments or {})


def _expression_faults(path: str, value: Value) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            if name != "program":
                yield from _expression_faults(f"{path}.{name}", inner)
    elif isinstance(value, str):
        try:
            value_expression(value)
        except ExpressionSyntaxError as error:
            yield path, f"the expression does not parse: {error}"


def over(base: Bindings, given: Value) -> Bindings:
    """The given bindings, with what they do not mention taken from `base`."""
    own = checked_bindings(given)
    return replace(base, **{name: getattr(own, name) for name in given} | {"roles": base.roles | own.roles})


def roles_of(bindings: Bindings) -> dict[str, Role]:
    return {name: role for name, role in (DEFAULT_ROLES | bindings.roles).items() if role is not None}


def planner_of(bindings: Bindings) -> str:
    default = roles_of(bindings).get("agent")
    return bindings.planner or (default and default.agent) or DEFAULT_AGENT


def cast(bindings: Bindings, models: Models, lenient: bool) -> tuple[dict[str, Performer], dict[str, str]]:
    """The performers, and why each other role has none. If `lenient`, a definition may be missing."""

    def find(kind: Kind, key: str) -> Agent | Connection | None:
        found: Agent | Connection | None = models.model(kind, key) if key in models.keys(kind) else None
        if found is None and not lenient:
            raise Unbound(f"there is no {kind} '{key}'")
        return found

    performers, unbound = {}, {}
    for name, role in roles_of(bindings).items():
        try:
            performer = _performer(role, find, models)
            performers[name] = replace(performer, description=role.description or performer.description)
        except Unbound as reason:
            unbound[name] = str(reason)
    return performers, unbound


def _performer(
    role: Role, find: Callable[[Kind, str], Agent | Connection | None], models: Models
) -> Performer:
    if role.connector:
        schema = _object({"program": {"type": "string", "minLength": 1}}, "program")
        return Performer(JQ, role, "Runs one jq program over the step's input.", "result", schema)
    if role.agent:
        agent = find("agent", role.agent)
        if not isinstance(agent, Agent):
            return Performer(AGENT, role, "An agent.", "text")
        if agent.case_mode:
            raise Unbound(f"the agent '{agent.name}' is in case mode, which needs a CMMN case")
        result = "text" if agent.output_schema is None else "output"
        return Performer(AGENT, role, agent.description or "An agent that reads and writes text.", result)
    if not role.connection:
        return Performer(PERSON, role, f"A person: {', '.join(role.users + role.groups)}.")
    connection = find("connection", role.connection)
    if not isinstance(connection, Connection):
        return Performer(HTTP, role, "Sends one HTTP request.", "body", _request_schema(role))
    type = connection.task_type
    if role.tool:
        description, schema = _tool(connection, role.tool, models)
        return Performer(type, role, description, RESULT_PATHS.get(type, ""), schema)
    if type != HTTP:
        raise Unbound(f"'{connection.name}' is of type {connection.type}, so the binding must name a tool")
    description = f"Sends one HTTP request to '{connection.name}'. {connection.description}".strip()
    return Performer(HTTP, role, description, "body", _request_schema(role))


def _tool(connection: Connection, name: str, models: Models) -> tuple[str, Schema]:
    address = f"{connection.type}:{connection.name}:{name}"
    limited = Agent(
        name="a", provider="openai", model="m", max_iterations=1, allowed_tool_namespaces=(address,)
    )
    for tool in connection_tools(limited, models, {}):
        return f"Calls {name}. {tool.description}".strip(), plain(tool.schema)
    raise Unbound(f"the connection '{connection.name}' lists no tool '{name}'")


def _object(properties: Schema, *required: str) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }


def _request_schema(role: Role) -> Schema:
    path = {"type": "string", "description": "Under the connection's endpoint, such as /users/7."}
    properties = {"method": {"enum": role.methods or ["GET"]}, "path": path, "query": {"type": "object"}}
    writes = set(role.methods or ()) - {"GET", "HEAD"}
    return _object(properties | ({"body": {}} if writes else {}), "method", "path")


def arguments_of(performer: Performer, bindings_of_step: Arguments | None) -> Arguments | None:
    """The step's own over its role's. None leaves them to an agent."""
    if bindings_of_step is None and performer.role.arguments is None:
        return None
    arguments: Arguments = normalize({**(performer.role.arguments or {}), **(bindings_of_step or {})})
    return arguments


def argument_faults(performer: Performer, arguments: Arguments) -> Iterator[str]:
    known = None if performer.role.tool else DIRECT_ARGUMENTS.get(performer.type, ())
    for name in arguments:
        if known is not None and name not in known:
            yield f"this step takes {', '.join(known) or 'no arguments'}; found '{name}'"
    if known and performer.type == JQ and not isinstance(arguments.get("program"), str):
        yield "a jq step needs 'program', as text"


def slug(text: str, length: int, joint: str) -> str:
    return joint.join(re.findall(r"[a-z0-9]+", text.lower()))[:length].strip(joint)
