"""The one exception to "nothing is called": new model turns, when the user allows them, under a token cap."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from django.db.models import Q

from cases.jobs.registry import call_of
from kirto.accounts import sign_off
from kirto.calls.authority import ServerAuthority
from kirto.calls.in_memory import send_with_retries
from kirto.calls.outcomes import Answer
from kirto.calls.send import Authority, Stopped
from kirto.engine import Case
from kirto.engine.agent.context import CONTEXT_EXCEEDED
from kirto.engine.agent.files import UNREADABLE
from kirto.engine.codec import decode_step, encode_step
from kirto.engine.entries import JobCreated
from kirto.engine.inputs import CompleteJob, FailJob, Input
from kirto.files.custody import StoredFiles
from modeler.pinning import latest_definitions

# The failures of a turn that come from the agent and its case, and not from the provider.
OWN_FAULTS = (CONTEXT_EXCEEDED, *UNREADABLE)


def send_apart(job: JobCreated, case: Case, authority: Authority, retries: int) -> Answer | Stopped:
    """A rerun is no case, so Gate must not be told of one. The deadline is on the record's clock."""
    files = StoredFiles(Q(case=case.state.id))
    call = replace(call_of(job, case), case_id="", deadline=None, files=files)
    if call.agent and not _is_approved(call.agent.origin):
        return Stopped(
            f"cases go only where a signed-off agent sends them, and none uses {call.agent.origin}"
        )
    return send_with_retries(call, authority, retries)


def _is_approved(origin: str) -> bool:
    """Where changes need a second person, one person's draft must not take real cases to a new address."""
    published = (each.model.origin for each in latest_definitions("agent").values())
    return not sign_off.current().required or origin in published


def tokens_of(turn: Answer) -> int:
    """A server that reports no usage must not be free of the cap."""
    return max(int(turn.result["input_tokens"] + turn.result["output_tokens"]), 0) or len(turn.result["raw"])


class LiveModel:
    """An oracle. `may_call` is asked before each turn, and `spend` is told what it cost."""

    def __init__(self, may_call: Callable[[], bool], spend: Callable[[int], object]) -> None:
        self.may_call, self.spend = may_call, spend
        self.replies: list[Input] = []
        self.refusal: str | None = None

    def __call__(self, job: JobCreated, case: Case, now: datetime) -> Input | None:
        is_turn = job.type == "agent:turn"
        if is_turn and not self.may_call():
            self.refusal = "the token cap was reached"
            return None
        answer = send_apart(job, case, ServerAuthority(), retries=0)
        if isinstance(answer, Stopped):
            self.refusal = answer.reason
            return None
        if answer.code in OWN_FAULTS or (answer.kind == "result" and not is_turn):
            # The draft would meet this too, and the engine knows what to do.
            self.replies.append(answer.input(job.id, now))
            return self.replies[-1]
        if answer.kind != "result":
            self.refusal = f"the model's call failed: {answer.message}"
            return None
        self.spend(tokens_of(answer))
        self.replies.append(CompleteJob(job.id, answer.result, at=now))
        return self.replies[-1]

    def kept(self) -> bytes:
        return b"\n".join(encode_step(reply, []) for reply in self.replies)


class KeptReplies:
    """An oracle that gives the live replies of a finished rerun again."""

    def __init__(self, kept: bytes) -> None:
        replies = (decode_step(line)[0] for line in kept.splitlines())
        self.replies = {reply.job: reply for reply in replies if isinstance(reply, CompleteJob | FailJob)}

    def __call__(self, job: JobCreated, case: Case, now: datetime) -> Input | None:
        return self.replies.get(job.id)
