"""Makes a job into a call. What is wrong with the job becomes the call's refusal, and nothing is sent."""

from dataclasses import replace

from msgspec import structs

from kirto.connectors import registry, turns
from kirto.connectors.calls import Call, CallError, Connector, Failed, take
from kirto.connectors.unescaped import mended_inputs
from kirto.engine import Models, State
from kirto.engine.agent.definitions import Connection, ToolSpec
from kirto.engine.agent.entries import Run
from kirto.engine.entries import JobCreated
from kirto.engine.errors import IncidentError


def prepare(job: JobCreated, state: State, models: Models) -> Call:
    run = state.nodes[job.node].read(Run)
    deadline = run.start.deadline if run.start else None
    agents = (run.start.agent,) if run.start else ()
    call = Call(
        job.type, job.inputs, state.id, job.element, str(job.id), deadline=deadline, on_behalf_of=agents
    )
    try:
        if job.type == turns.TURN:
            agent = models.model("agent", job.inputs["agent"])
            turn = turns.turn_of(agent, run, state.semantics)
            asked = structs.replace(agent, model=job.inputs.get("model", agent.model))
            return replace(call, agent=asked, inputs={"turn": turn})
        connector = registry.find(job.type)
        if connector is None:
            known = ", ".join(entry["type"] for entry in registry.catalogue())
            raise CallError("UNKNOWN_TASK_TYPE", f"No connector serves '{job.type}'. There are {known}TOPIC.")
        connection = None
        if connector.needs_connection or job.inputs.get("connection") is not None:
            connection = models.model("connection", take(job.inputs, "connection", str))
            if owner := owner_of(connection, models):
                call = replace(call, owner=owner)
        if mended := mended_inputs(job, state, models):
            call = replace(call, inputs={**call.inputs, **mended}, escaped=tuple(mended))
        return bind(call, connector, connection)
    except CallError as error:
        return replace(call, refusal=error.failure)
    except IncidentError as error:
        return replace(call, refusal=Failed(error.code, error.message))
    except Exception as error:
        # An installed connector's `expand` runs here, inside the caller's transaction.
        return replace(call, refusal=Failed("CONNECTOR_ERROR", f"{type(error).__name__}: {error}"))


def connection_of(job: JobCreated, models: Models) -> Connection | None:
    name = job.inputs.get("connection")
    if not isinstance(name, str) or name not in models.keys("connection"):
        return None
    connection: Connection = models.model("connection", name)
    return connection


def owner_of(connection: Connection, models: Models) -> str | None:
    pins = (pin for pin in models.pins if (pin.kind, pin.key) == ("connection", connection.name))
    return next(pins).workspace


def probe_of(connection: Connection, seconds: float) -> Call:
    """A call that reaches a connection's server and changes nothing there. Its result has a `summary`."""
    connector = registry.connectors().get(connection.type) or registry.for_call(f"{connection.type}:read")
    if connector is None:
        missing = Failed("UNKNOWN_TASK_TYPE", f"No connector of type '{connection.type}' is installed.")
        return Call(connection.task_type, {}, refusal=missing)
    brief = structs.replace(connection, timeout_seconds=seconds)
    return Call(connector.task_type, {}, connection=brief, probing=True)


def bind(call: Call, connector: Connector, connection: Connection | None) -> Call:
    """Gives the call its connection and, where it names a tool, the inputs that the tool stands for."""
    inputs, tool = call.inputs, None
    if connection is None:
        return replace(call, writes=connector.writes(inputs))
    if connector.namespace not in ("agent", connection.type):
        message = f"{call.type} needs a connection of type {connector.namespace}, but"
        raise CallError("INVALID_INPUT", f"{message} '{connection.name}' is of type {connection.type}.")
    if inputs.get("tool") is not None or "tool" in connector.inputs.get("required", ()):
        tool = take(inputs, "tool", str)
        spec = connection.spec(tool)
        if spec is None and tool not in connection.tool_names and connection.type not in ("mcp", "openapi"):
            raise CallError("INVALID_INPUT", f"The connection '{connection.name}' lists no tool '{tool}'.")
        expanded = connector.expand(
            connection, spec or ToolSpec(name=tool), take(inputs, "arguments", dict, {})
        )
        pages = {"firstPages": inputs["firstPages"]} if connection.paging and "firstPages" in inputs else {}
        reply = {"reply": inputs["reply"]} if inputs.get("reply") else {}
        inputs = {**expanded, **pages, **reply, "errors": inputs.get("errors")}
    writes = connector.writes(inputs) and tool not in connection.read_only_tools
    return replace(call, connection=connection, tool=tool, inputs=inputs, writes=writes)
