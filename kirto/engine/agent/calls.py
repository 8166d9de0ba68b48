"""The tool calls of one turn. Each is checked, perhaps confirmed, dispatched and answered on its own.

A call is dispatched with the arguments of its `ToolRequested` entry, which are those that a person saw.
A write whose outcome is unknown never arrives here: its job stays open, held by an incident.
"""

from msgspec import structs

from kirto.engine.agent import files
from kirto.engine.agent.attachments import with_attachments
from kirto.engine.agent.case_mode import planner
from kirto.engine.agent.definitions import Connection
from kirto.engine.agent.entries import Proposal, Run, ToolAnswered, ToolRequested, ToolReviewed
from kirto.engine.agent.namespaces import covers
from kirto.engine.agent.parameters import with_own_names
from kirto.engine.agent.runs import Running, on_answer
from kirto.engine.agent.schemas import violations
from kirto.engine.agent.tools import ASK_PERSON
from kirto.engine.approvals.standing import APPROVAL_MISSING
from kirto.engine.entries import Answer, Fault
from kirto.engine.semantics import Change
from kirto.engine.values import Value, dumps, loads
from kirto.engine.values.files import File

MAX_CALLS_PER_TURN = 32
MAX_RESULT_CHARACTERS = 100_000
REJECTED = "REJECTED"


def request_all(running: Running) -> None:
    """Each call is dispatched by an action of its own, so retrying one that failed repeats no other."""
    assert running.run.reply is not None
    for index, proposal in enumerate(running.run.reply.calls):
        if fault := _request(running, index, proposal):
            _answer(running, index, fault=fault)


def _request(running: Running, index: int, proposal: Proposal) -> Fault | None:
    run = running.run
    if proposal.name not in run.offered:
        return _not_allowed(proposal.name)
    if index >= MAX_CALLS_PER_TURN:
        return Fault(
            "TOO_MANY_CALLS", f"One turn may make {MAX_CALLS_PER_TURN} calls. This one was not made."
        )
    tool = run.tools[proposal.name]
    try:
        arguments = loads(proposal.arguments.strip() or "{}")
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        return Fault("INVALID_ARGUMENTS", "The arguments must be one JSON object.")
    if running.step.has(Change.FITTED_TOOLS):
        try:
            arguments = with_own_names(arguments, tool.schema)
        except ValueError as error:
            return Fault("INVALID_ARGUMENTS", str(error))
    found = violations(arguments, tool.schema)
    if running.step.has(Change.AGENT_FILES):
        # A schema may describe a file as text, which its id is, or as an object, which its value is.
        arguments = files.with_values(run, arguments)
        found = found and violations(arguments, tool.schema, files_fit=True)
        if files.unseen(run, arguments):
            return Fault(
                "INVALID_ARGUMENTS", "A tool can be given only a file that you were given, by its id."
            )
    if found:
        return Fault("INVALID_ARGUMENTS", f"The arguments do not satisfy the schema: {'; '.join(found)}.")
    for earlier, reason in run.rejected:
        if (earlier.name, earlier.arguments) == (tool.name, arguments):
            return _rejection(reason)

    running.step.emit(ToolRequested(*running.at, run.turn, index, tool.name, tool.address, arguments))
    if not covers(running.agent.confirm_namespaces, tool.address):
        running.then("agent.dispatch", _ref(run, index))
        return None
    details = {**describe(run.requests[index]), "description": tool.description}
    title = f"Allow {running.agent.name} to call {details['tool']}"
    running.ask("agent.confirmed", _ref(run, index), title, "confirmation", details)
    return None


@on_answer("agent.dispatch")
def _dispatch(running: Running, answer: Answer) -> None:
    step, node, run = running.step, running.node, running.run
    if (index := _index(run, answer)) is None or running.overdue():
        return
    request = run.requests[index]
    if item := run.tools[request.name].item:
        cases = planner(step, node)
        if all(offer.item != item for offer in cases.offers(step, node)):
            _answer(running, index, fault=_not_allowed(request.name))
        else:
            cases.plan_call(step, node, item, request.arguments, answer.ref)
    elif request.address == ASK_PERSON:
        title = f"Answer a question from {running.agent.name}"
        running.ask("agent.person_answered", answer.ref, title, "question", request.arguments)
    else:
        _, key, tool = request.address.split(":", 2)
        connection: Connection = step.models.model("connection", key)
        inputs = {"connection": key, "tool": tool, "arguments": request.arguments}
        running.send("agent.tool_done", answer.ref, connection.task_type, inputs)


def describe(request: ToolRequested) -> dict[str, Value]:
    """A call as a person's task shows it."""
    type, *where, tool = request.address.split(":", 2)
    return {"tool": tool, "type": type, "connection": next(iter(where), None), "arguments": request.arguments}


@on_answer("agent.confirmed")
def _confirmed(running: Running, answer: Answer) -> None:
    if (index := _index(running.run, answer)) is None:
        return
    approved, reason = verdict(answer)
    _review(running, index, approved, answer.by, reason)
    if approved:
        running.then("agent.dispatch", answer.ref)
    else:
        _answer(running, index, fault=_rejection(reason))


@on_answer("agent.tool_done")
def _tool_done(running: Running, answer: Answer) -> None:
    if (index := _index(running.run, answer)) is None:
        return
    fault = answer.fault
    planned = running.run.tools[running.run.requests[index].name].item is not None
    if fault and fault.code == APPROVAL_MISSING and not (planned or fault.business):
        again = Answer(0, running.node.element, answer.ref)
        running.step.incident(running.node, fault.code, fault.message, "agent.dispatch", again)
    elif planned and fault and fault.code == REJECTED:
        _review(running, index, False, answer.by, fault.message)
        _answer(running, index, fault=_rejection(fault.message))
    else:
        result = answer.variables if answer.result is None else answer.result
        request = running.run.requests[index]
        if running.step.has(Change.TOOL_ATTACHMENTS):
            result = with_attachments(request.address.partition(":")[0], result)
        brought = files.returned(running.run, result) if running.step.has(Change.AGENT_FILES) else ()
        _answer(running, index, _wording(request, result), fault, answer, () if fault else brought)


@on_answer("agent.person_answered")
def _person_answered(running: Running, answer: Answer) -> None:
    if (index := _index(running.run, answer)) is not None:
        text = _wording(running.run.requests[index], answer.variables.get("answer"))
        _answer(running, index, text, answer.fault, structs.replace(answer, notes={"by": answer.by}))


def verdict(answer: Answer) -> tuple[bool, str]:
    """A task that ends in any way but an approval is a rejection."""
    reason = answer.fault.message if answer.fault else answer.variables.get("reason") or ""
    approved = answer.fault is None and answer.variables.get("approved") is True
    return approved, reason if isinstance(reason, str) else dumps(reason).decode()


def _review(running: Running, index: int, approved: bool, by: str, reason: str) -> None:
    name = running.run.requests[index].name
    running.step.emit(ToolReviewed(*running.at, running.run.turn, index, name, approved, by, reason))


def _wording(request: ToolRequested, result: Value) -> str:
    """A result without what is repeated in it or is of no use to a model."""
    if isinstance(result, dict):
        type = request.address.partition(":")[0]
        if type == "mcp" and "text" in result:
            result = _mcp_wording(result["text"], result.get("structuredContent"))
        elif type in ("http", "openapi"):
            result = {name: value for name, value in result.items() if name != "headers"}
        elif type == "jq" and isinstance(results := result.get("results"), list):
            result = results[0] if len(results) == 1 else results
    text = result if isinstance(result, str) and result else dumps(result).decode()
    if len(text) > MAX_RESULT_CHARACTERS:
        return f"{text[:MAX_RESULT_CHARACTERS]}\n[Cut short: the whole result has {len(text):,} characters.]"
    return text


def _mcp_wording(text: Value, structured: Value) -> Value:
    """Most servers repeat their structured content as text; some only sum it up there."""
    if not isinstance(text, str) or not text:
        return structured
    repeated = structured in (None, {"result": text}) or text.lstrip().startswith(("{", "["))
    return text if repeated else f"{text}\n{dumps(structured).decode()}"


def _answer(
    running: Running,
    index: int,
    text: str = "",
    fault: Fault | None = None,
    ran: Answer | None = None,
    brought: tuple[File, ...] = (),
) -> None:
    run = running.run
    assert run.reply is not None
    if fault:
        text = dumps({"error": fault.code, "message": fault.message}).decode()
    code, notes = fault.code if fault else None, ran.notes if ran else {}
    name = run.reply.calls[index].name
    running.step.emit(
        ToolAnswered(*running.at, run.turn, index, name, text, code, ran is not None, notes, brought)
    )
    if len(run.answers) == len(run.reply.calls):
        running.then("agent.calls_answered")


def _not_allowed(name: str) -> Fault:
    return Fault("TOOL_NOT_ALLOWED", f"'{name[:200]}' is not a tool that you may call now.")


def _rejection(reason: str) -> Fault:
    why = f" Their reason: {reason}" if reason else ""
    return Fault("TOOL_REJECTED", f"A person rejected this call, and it was not made. Do not repeat it.{why}")


def _ref(run: Run, index: int) -> str:
    return f"{run.number}.{run.turn}.{index}"


def _index(run: Run, answer: Answer) -> int | None:
    """The call that an answer is for, or None if the loop no longer waits for it."""
    return next((i for i in run.requests if i not in run.answers and _ref(run, i) == answer.ref), None)
