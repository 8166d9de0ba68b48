"""The ways in which a waiting task can fail in a real case. Play offers these, and takes no others."""

from typing import Any, NamedTuple

from kirto.connectors.doubt import business_errors
from kirto.connectors.preparing import prepare
from kirto.engine.agent.files import UNREADABLE
from kirto.engine.entries import JobCreated, Wait
from kirto.engine.scenarios import Play, Run, StepFailed
from kirto.engine.values.files import files_in
from kirto.engine.work import text_of

# Their code is not Kirto's, so they may end with any error.
OUTSIDE = ("worker", "offer", "unsupported")
# How a task that calls no server breaks down.
BREAKDOWNS = {"script": "TOOL_ERROR", "jq": "TOOL_ERROR", "document": "FILE_NOT_AVAILABLE"}


class Failure(NamedTuple):
    """A technical failure is an incident, which no error path catches."""

    code: str
    technical: bool = False


def offered(run: Run, wait: Wait) -> dict[str, Any]:
    """As a part of Play's move for the task."""
    return {"failures": [each._asdict() for each in failures(run, wait)], "any_error": ends_freely(wait)}


def ends_freely(wait: Wait) -> bool:
    return isinstance(wait, JobCreated) and wait.type.partition(":")[0] in OUTSIDE


def failures(run: Run, wait: Wait) -> list[Failure]:
    if not isinstance(wait, JobCreated) or wait.then == "work.script":
        return []
    if ends_freely(wait):
        return [Failure("WORKER_FAILED", technical=True)]
    if wait.type == "agent:run":
        return [*map(Failure, _endings(run, wait)), Failure("CONNECTION_FAILED", technical=True)]
    named = business_errors(prepare(wait, run.case.state, run.case.models))
    found = [Failure(code) for code in dict.fromkeys(named.values())]
    breakdown = BREAKDOWNS.get(wait.type.partition(":")[0], "CONNECTION_FAILED")
    return found if breakdown in named else [*found, Failure(breakdown, technical=True)]


def _endings(run: Run, job: JobCreated) -> list[str]:
    name, models = text_of(job.inputs.get("agentRef")), run.case.models
    if name not in models.keys("agent"):
        return []
    agent = models.model("agent", name)
    possible = {
        "AGENT_MAX_ITERATIONS": True,
        "AGENT_OUTPUT_INVALID": True,
        "AGENT_CONTEXT_EXCEEDED": True,
        "AGENT_DEADLINE_EXCEEDED": agent.deadline_seconds,
        "AGENT_TOKEN_BUDGET_EXCEEDED": agent.token_budget,
        "AGENT_REJECTED": agent.approval_namespaces or agent.confirm_namespaces,
        **dict.fromkeys(UNREADABLE, agent.files or files_in(job.inputs.get("files"))),
    }
    return [code for code, can in possible.items() if can]


class RealisticPlay(Play):
    """It refuses a business error that the task could not end with in a real case."""

    def judges(self, run: Run, wait: Wait) -> bool:
        """A scenario need not list the agent or the connection that says how a task can end."""
        if not isinstance(wait, JobCreated):
            return True
        is_agent = wait.type == "agent:run"
        name = wait.inputs.get("agentRef" if is_agent else "connection")
        listed = run.case.models.keys("agent" if is_agent else "connection")
        return not ends_freely(wait) and (name is None or text_of(name) in listed)

    def do(self, step: dict[str, Any]) -> None:
        found = (
            self.oldest(text_of(step["fail"]), self.tasks()) if isinstance(step.get("fail"), str) else None
        )
        if found and step.get("code") and step.get("technical") is not True and self.judges(*found):
            code, codes = str(step["code"]), [each.code for each in failures(*found) if not each.technical]
            if code not in codes:
                only = f"; it can end with {', '.join(codes)}" if codes else ""
                task = found[0].label(found[1].node)
                raise StepFailed(f"in a real case, '{task}' cannot end with the error {code}{only}")
        super().do(step)


class WrittenPlay(RealisticPlay):
    """The scenario format lets a person's task or a script stand for any work, and so end with any error."""

    def judges(self, run: Run, wait: Wait) -> bool:
        return isinstance(wait, JobCreated) and wait.then != "work.script" and super().judges(run, wait)
