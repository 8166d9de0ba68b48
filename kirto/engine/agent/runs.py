"""One run of an agent as a step sees it: its bounds, its waits and its end."""

from collections.abc import Callable
from decimal import Decimal
from typing import Literal

from kirto.engine import assignment, work
from kirto.engine.agent.case_mode import case_tools, planner
from kirto.engine.agent.definitions import Agent
from kirto.engine.agent.entries import AgentEnded, AgentStarted, Run, Tool
from kirto.engine.agent.tools import connection_tools, with_ask_person
from kirto.engine.entries import Answer, Fault, IncidentResolved, JobCreated, TaskOpened, WaitWithdrawn
from kirto.engine.state import Node
from kirto.engine.step import Step, action, receiver, reviews
from kirto.engine.values import Value

Purpose = Literal["approval", "confirmation", "question"]


def job_work(step: Step, node: Node) -> work.JobWork:
    found = step.language(node).work_of(step, node)
    assert isinstance(found, work.JobWork)
    return found


class Running:
    """A view for the length of one action; `run` changes as entries are emitted."""

    def __init__(self, step: Step, node: Node) -> None:
        self.step = step
        self.node = node
        self.run = node.read(Run)
        assert self.run.start is not None
        self.start: AgentStarted = self.run.start
        self.agent: Agent = step.models.model("agent", self.start.agent)
        # The fields with which each of the loop's entries begins.
        self.at = (node.id, node.element)

    def then(self, name: str, ref: str | None = None) -> None:
        self.step.schedule(name, self.node, None if ref is None else Answer(0, self.node.element, ref))

    def tools(self) -> list[Tool]:
        """What may be called at this moment."""
        allowed = connection_tools(self.agent, self.step.models, self.run.discovered)
        tools = case_tools(self.step, self.node, self.agent, allowed) if self.agent.case_mode else allowed
        return tools if self.agent.asks is None else with_ask_person(tools)

    def send(
        self, then: str, ref: str, type: str, inputs: dict[str, Value], retries: int | None = None
    ) -> None:
        retries = job_work(self.step, self.node).retries if retries is None else retries
        job = JobCreated(self.step.next_id(), *self.at, then, ref, type, inputs, retries)
        if then == "agent.tool_done":
            job_work(self.step, self.node).send(self.step, job)
        else:
            self.step.emit(job)

    def ask(self, then: str, ref: str, name: str, purpose: Purpose, details: dict[str, Value]) -> None:
        said = self.run.reply.text if self.run.reply else ""
        task = TaskOpened(
            self.step.next_id(),
            *self.at,
            then,
            ref,
            name,
            purpose=purpose,
            due=self.start.deadline,
            details={"agent": self.agent.name, "said": said, **details},
        )
        assignment.open_task(self.step, assignment.for_approvers(self.step, task))

    def overdue(self) -> bool:
        """Ends the run if its deadline has passed: an answer may arrive before a late timer does."""
        if self.start.deadline is None or self.step.now < self.start.deadline:
            return False
        seconds = f"{self.agent.deadline_seconds:.10g}"
        calls = [
            request.name for index, request in self.run.requests.items() if index not in self.run.answers
        ]
        unanswered = f"; it had no outcome of {', '.join(calls)}" if calls else ""
        self.stop("AGENT_DEADLINE_EXCEEDED", f"did not finish within {seconds} seconds{unanswered}")
        return True

    def stop(self, code: str, what: str) -> None:
        message = f"the agent '{self.agent.name}' {what}"
        self._end(code, message)
        if self.agent.case_mode:
            planner(self.step, self.node).abandon_calls(self.step, self.node)
        self._hand_over(fault=Fault(code, message, business=True))

    def finish(self, answer: dict[str, Value]) -> None:
        run = self.run
        usage = {
            "input_tokens": Decimal(run.input_tokens),
            "output_tokens": Decimal(run.output_tokens),
            "total_tokens": Decimal(run.tokens),
            "turns": Decimal(run.turn),
        }
        result = {**answer, "usage": usage}
        reviews("answers").propose(self.step, self.node, result, {})
        self._end()
        self._hand_over(result=result)

    def _hand_over(self, result: Value = None, fault: Fault | None = None) -> None:
        """An action of its own, so that if the task's outputs fail, a retry does not return to the loop."""
        self.step.schedule("work.done", self.node, Answer(0, self.node.element, result=result, fault=fault))

    def _end(self, code: str | None = None, message: str = "") -> None:
        withdraw(self.step, self.node)
        run = self.run
        self.step.emit(AgentEnded(*self.at, run.turn, run.input_tokens, run.output_tokens, code, message))


def while_running(name: str) -> Callable[[Callable[[Running], None]], object]:
    """Registers an action that is dropped if the run has ended earlier in the same step."""

    def register(function: Callable[[Running], None]) -> object:
        return action(name)(
            lambda step, node: function(Running(step, node)) if node.read(Run).start else None
        )

    return register


def on_answer(name: str) -> Callable[[Callable[[Running, Answer], None]], object]:
    """The same for a receiver."""

    def register(function: Callable[[Running, Answer], None]) -> object:
        return receiver(name)(
            lambda step, node, answer: function(Running(step, node), answer) if node.read(Run).start else None
        )

    return register


def withdraw(step: Step, node: Node) -> None:
    """Close the loop's own waits and incidents, but not a boundary event's on the same node."""
    state = step.state
    for id in list(node.pending):
        if id in state.waits:
            if state.waits[id].then.startswith("agent."):
                step.emit(WaitWithdrawn(id, node.element))
        elif state.incidents[id].job is not None or state.incidents[id].action.startswith(
            ("agent.", assignment.READDRESS)
        ):
            step.emit(IncidentResolved(id, node.element))
