"""The agent loop. Each model turn and each tool call is its own command and its own later input.

    start ─▶ discover ─▶ turn ─▶ reply ─▶ calls (calls.py) ─▶ approval ─▶ turn …
                                   └─▶ answer ─▶ its citations (citing.py), or one more turn to mend it

Invariants
- A turn is asked for only once every call of the last one is answered.
- The conversation only grows, until it no longer fits (context.py).
- Bounds are checked in this order: deadline, token budget, iterations. Tools are not run for a reply
  after which no turn could read their results.
- However the run ends, its waits are withdrawn, so a late reply is refused.
"""

from collections import ChainMap
from datetime import timedelta
from decimal import Decimal
from typing import Any

import msgspec

from kirto.engine.agent import calls, citing, context, fallback, files
from kirto.engine.agent.answers import NotAnAnswer, read_answer, schema_instruction
from kirto.engine.agent.case_mode import planner
from kirto.engine.agent.definitions import Agent
from kirto.engine.agent.entries import (
    AgentStarted,
    Message,
    ReplyRefused,
    Tool,
    ToolsDiscovered,
    TurnCompleted,
    TurnRequested,
    TurnReviewed,
)
from kirto.engine.agent.namespaces import covers
from kirto.engine.agent.runs import Running, job_work, on_answer, while_running, withdraw
from kirto.engine.agent.tools import allowed_names, unpinned
from kirto.engine.approvals.standing import demand
from kirto.engine.entries import Answer, Fault, TimerSet
from kirto.engine.expressions import value_expression
from kirto.engine.semantics import Change
from kirto.engine.state import Node
from kirto.engine.step import Step, action
from kirto.engine.values import Value, dumps, plain


def _text(value: Value) -> str:
    flat = plain(value)
    return flat if isinstance(flat, str) else dumps(value).decode()


@action("agent.start")
def _start(step: Step, node: Node) -> None:
    inputs = job_work(step, node).evaluate_inputs(step, node)
    demand(step, node)
    agent: Agent = step.models.model("agent", str(inputs.get("agentRef")))
    if agent.case_mode:
        planner(step, node)
    variables: Any = step.variables(node)
    instruction = _text(step.evaluate(node, value_expression(agent.instruction), ChainMap(inputs, variables)))
    given = files.given(agent, inputs) if step.has(Change.AGENT_FILES) else ()
    parts = (instruction, files.INSTRUCTION if given else "", schema_instruction(agent))
    instruction = "\n\n".join(filter(None, parts))
    prompt = "" if inputs.get("prompt") is None else _text(inputs["prompt"])
    deadline = step.now + timedelta(seconds=agent.deadline_seconds) if agent.deadline_seconds else None
    step.weigh(instruction)

    withdraw(step, node)
    step.emit(AgentStarted(node.id, node.element, agent.name, instruction, prompt, deadline, given))
    if deadline:
        step.emit(TimerSet(step.next_id(), node.id, node.element, "agent.deadline", "", deadline))
    step.schedule("agent.open", node)


@while_running("agent.open")
def _open(running: Running) -> None:
    for connection in unpinned(running.agent, running.step.models):
        if connection not in running.run.discovered:
            names = allowed_names(running.agent, running.step.models.model("connection", connection))
            inputs = {"connection": connection, "tools": names}
            running.send("agent.discovered", connection, "agent:tools", inputs, retries=1)
            return
    # Providers refuse an empty message, and an agent may well have nothing but its instruction.
    prompt = running.start.prompt if running.start.prompt.strip() else "Begin."
    _turn(running, Message("user", prompt, files=running.start.files))


@on_answer("agent.discovered")
def _discovered(running: Running, answer: Answer) -> None:
    """A server that is down does not hold up the step: its tools are offered without their schemas."""
    try:
        tools = () if answer.fault else msgspec.convert(answer.result, tuple[Tool, ...])
        error = (answer.fault.message or answer.fault.code) if answer.fault else None
    except msgspec.ValidationError:
        tools, error = (), "the result is not a list of tools"
    running.step.emit(ToolsDiscovered(*running.at, answer.ref, tools, error))
    running.then("agent.open")


def _turn(running: Running, *messages: Message) -> None:
    if running.overdue():
        return
    run, tools = running.run, running.tools()
    changed = tuple(tool for tool in tools if run.tools.get(tool.name) != tool)
    offered = tuple(tool.name for tool in tools)
    running.step.emit(TurnRequested(*running.at, run.turn + 1, messages, offered, changed))
    running.then("agent.ask_model")


@while_running("agent.ask_model")
def _ask_model(running: Running) -> None:
    agent, run = running.agent, running.run
    other = {"model": agent.models[run.fallback]} if run.fallback else {}
    running.send("agent.replied", "", "agent:turn", {"agent": agent.name, "turn": Decimal(run.turn), **other})


@on_answer("agent.replied")
def _replied(running: Running, answer: Answer) -> None:
    if answer.fault and answer.fault.business:
        running.stop(answer.fault.code, f"was stopped: {answer.fault.message}")
    elif answer.fault:
        if not running.overdue():
            _unanswered(running, answer.fault)
    elif reply := _reply(running, answer):
        running.step.emit(reply)
        running.then("agent.read_reply")
    else:
        running.step.incident(
            running.node, "INVALID_REPLY", "the job's result is not a model's reply", "agent.ask_model"
        )


def _unanswered(running: Running, fault: Fault) -> None:
    if fault.code == context.CONTEXT_EXCEEDED and running.step.has(Change.KNOWN_ENDINGS):
        if context.shorten(running, running.run.turn):
            running.then("agent.ask_model")
        else:
            context.give_up(running, fault.message)
    elif fault.code in files.UNREADABLE and running.run.files:
        running.stop(fault.code, f"cannot read its files. {fault.message}")
    elif fallback.switch(running, fault):
        running.then("agent.ask_model")
    else:
        retry = fallback.START_OVER if running.run.fallback else "agent.ask_model"
        running.step.incident(running.node, fault.code, fault.message, retry)


def _reply(running: Running, answer: Answer) -> TurnCompleted | None:
    node, run = running.node, running.run
    own = {"node": node.id, "element": node.element, "turn": run.turn, "offered": run.offered}
    try:
        counts = {name: int(answer.result[name]) for name in ("input_tokens", "output_tokens")}
        return msgspec.convert({**answer.result, **counts, **own, "notes": answer.notes}, TurnCompleted)
    except (KeyError, TypeError, ValueError, msgspec.ValidationError):
        return None


@while_running("agent.read_reply")
def _read_reply(running: Running) -> None:
    agent, run, reply = running.agent, running.run, running.run.reply
    assert reply is not None
    unfinished = reply.finish in ("cut_off", "context_full") and running.step.has(Change.KNOWN_ENDINGS)
    if running.overdue() or _over_budget(running, another_turn=unfinished):
        return
    if reply.finish == "refusal":
        running.stop("AGENT_OUTPUT_INVALID", f"got a refusal from its model: {reply.text[:500]}".rstrip(": "))
    elif reply.finish == "context_full":
        if run.turn < agent.max_iterations and context.shorten(running, run.turn + 1):
            running.then("agent.same_again")
        else:
            context.give_up(running, "The reply was cut off because the context window was full.")
    elif reply.finish == "tool_calls":
        if _over_budget(running, another_turn=True):
            return
        if run.turn >= agent.max_iterations:
            running.stop("AGENT_MAX_ITERATIONS", f"had no answer after {_turns(run.turn)}")
        else:
            calls.request_all(running)
    else:
        try:
            answer = read_answer(agent, reply)
        except NotAnAnswer as reason:
            _mend(running, str(reason))
        else:
            _conclude(running, answer)


def _conclude(running: Running, answer: dict[str, Value]) -> None:
    if not running.agent.citations:
        running.finish(answer)
    elif (claims := citing.Claims(answer, running.run.files)).quotations:
        running.send("agent.cited", "", citing.JOB, {"quotations": claims.quotations})
    else:
        citing.finish(running, claims, claims.judged([]))


@on_answer("agent.cited")
def _cited(running: Running, answer: Answer) -> None:
    assert running.run.reply is not None
    if running.overdue():
        return
    fault = answer.fault
    try:
        claims = citing.Claims(read_answer(running.agent, running.run.reply), running.run.files)
        citations = () if fault else claims.judged(answer.result)
    except (NotAnAnswer, KeyError):
        # A migration has changed the agent meanwhile.
        running.then("agent.read_reply")
        return
    except ValueError:
        fault = Fault("INVALID_REPLY", "the job's result is not a finding for each quotation")
    if fault:
        running.step.incident(running.node, fault.code, fault.message, "agent.read_reply")
    else:
        citing.finish(running, claims, citations)


@while_running("agent.same_again")
def _same_again(running: Running) -> None:
    _turn(running)


def _mend(running: Running, reason: str) -> None:
    agent, run = running.agent, running.run
    running.step.emit(ReplyRefused(*running.at, run.turn, reason))
    if run.refused > agent.output_retries or run.turn >= agent.max_iterations:
        running.stop("AGENT_OUTPUT_INVALID", f"gave no usable answer in {_turns(run.turn)}. {reason}")
    elif not _over_budget(running, another_turn=True):
        running.then("agent.mend", reason)


@on_answer("agent.mend")
def _ask_again(running: Running, answer: Answer) -> None:
    _turn(running, Message("user", f"{answer.ref} Answer again."))


def _turns(count: int) -> str:
    return "1 turn" if count == 1 else f"{count} turns"


def _over_budget(running: Running, another_turn: bool) -> bool:
    budget, used = running.agent.token_budget, running.run.tokens
    if budget is None or used < budget or (used == budget and not another_turn):
        return False
    running.stop("AGENT_TOKEN_BUDGET_EXCEEDED", f"used {used:,} tokens of a budget of {budget:,}")
    return True


@while_running("agent.calls_answered")
def _calls_answered(running: Running) -> None:
    agent, run = running.agent, running.run
    gated = [
        {**calls.describe(request), "result": answer.text, "error": answer.error}
        for index, request in sorted(run.requests.items())
        if (answer := run.answers[index]).ran and covers(agent.approval_namespaces, request.address)
    ]
    if not gated:
        running.then("agent.next_turn")
    elif not running.overdue():
        names = ", ".join(dict.fromkeys(call["tool"] for call in gated))
        running.ask(
            "agent.approved", "", f"Let {agent.name} go on after {names}", "approval", {"calls": gated}
        )


@on_answer("agent.approved")
def _approved(running: Running, answer: Answer) -> None:
    approved, reason = calls.verdict(answer)
    running.step.emit(TurnReviewed(*running.at, running.run.turn, approved, answer.by, reason))
    if approved:
        running.then("agent.next_turn")
    else:
        who = f" by {answer.by}" if answer.by else ""
        running.stop("AGENT_REJECTED", f"was stopped{who}" + (f": {reason}" if reason else ""))


@while_running("agent.next_turn")
def _next_turn(running: Running) -> None:
    run = running.run
    assert run.reply is not None
    answers = ((call, run.answers[index]) for index, call in enumerate(run.reply.calls))
    results = [
        Message("tool", each.text, call.id, each.error is not None, each.files) for call, each in answers
    ]
    _turn(running, *results)


@on_answer("agent.deadline")
def _deadline(running: Running, answer: Answer) -> None:
    running.overdue()
