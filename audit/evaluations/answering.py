"""Getting one agent version's answer to the case behind a review."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from audit.backtest.exports import Unusable, recorded_steps
from audit.backtest.live import OWN_FAULTS, send_apart, tokens_of
from audit.evaluations.models import TriedAnswer
from audit.evaluations.recording import Recording
from audit.evaluations.rerun import rerun
from audit.scorecards.models import Review
from audit.scorecards.scoring import MAX_TOKENS
from audit.stored_exports import export_of
from cases import clock
from kirto.calls.authority import ServerAuthority
from kirto.calls.send import Stopped
from kirto.connectors import Call
from kirto.engine import Case, Models
from kirto.engine.entries import JobCreated
from kirto.engine.inputs import Input
from kirto.engine.reviews.entries import AnswerProposed
from kirto.engine.values import dumps
from kirto.ledger.links import Broken
from kirto.ledger.store import chains

RETRIES = 2


class Interrupted(Exception):
    """No further call may be made: the cap is spent, or the case is no longer this worker's."""


class _NotSent(Exception):
    pass


@dataclass(frozen=True, kw_only=True)
class _Holding(ServerAuthority):
    """It is asked before every try, so a model that is busy is not waited for once the run has ended."""

    hold: Callable[[timedelta], None]

    def stop_reason(self, call: Call) -> str | None:
        self.hold(timedelta(seconds=call.agent.timeout_seconds if call.agent else 60))
        return super().stop_reason(call)


class Caller:
    """`hold` hears how long the next call may take, and may raise `Interrupted`. `spend` hears its tokens."""

    def __init__(self, hold: Callable[[timedelta], None], spend: Callable[[int], object]) -> None:
        self.hold, self.spend = hold, spend
        # Why the last call failed, if that was none of the agent's doing.
        self.error = ""

    def __call__(self, job: JobCreated, case: Case) -> Input:
        answer = send_apart(job, case, _Holding(hold=self.hold), RETRIES)
        if isinstance(answer, Stopped):
            raise _NotSent(f"Nothing was sent, because {answer.reason}.")
        if answer.kind == "result" and job.type == "agent:turn":
            self.spend(min(tokens_of(answer), MAX_TOKENS))
        self.error = f"{answer.code}: {answer.message}" if answer.code not in ("", *OWN_FAULTS) else ""
        return answer.input(job.id, clock.now())


def of_live(review: Review) -> TriedAnswer:
    score = review.scores.get(live=True)
    copied = {name: getattr(score, name) for name in ("version", "proposed", "model", "tokens", "calls")}
    return TriedAnswer(case_id=review.case_id, review=review, live=True, outcome="answered", **copied)


def first_of(review: Review, version: str) -> TriedAnswer | None:
    """The first answer stands, so that running a version again cannot improve its figures."""
    kept = TriedAnswer.objects.filter(review=review, version=version).exclude(outcome="error")
    if review.scores.filter(live=True, version=version).exists():
        return kept.filter(live=True).first() or of_live(review)
    return kept.order_by("id").first()


def error(review: Review, version: str, reason: str) -> TriedAnswer:
    return TriedAnswer(
        case_id=review.case_id, review=review, version=version, outcome="error", reason=reason[:1000]
    )


def ask(
    review: Review, version: str, models: Models, caller: Caller
) -> tuple[TriedAnswer, AnswerProposed | None]:
    """Nothing is stored. Raises `Interrupted`."""
    try:
        steps = recorded_steps(export_of(review.case_id), chains.keyring().verifier())
        result = rerun(Recording(steps, review.answer), review.element, models, caller)
    except (Broken, Unusable) as reason:
        return error(review, version, f"The record cannot be used: {reason}."), None
    except _NotSent as reason:
        return error(review, version, str(reason)), None
    if result.outcome == "failed" and caller.error:
        return error(review, version, caller.error), None
    tried = TriedAnswer(
        case_id=review.case_id,
        review=review,
        version=version,
        outcome=result.outcome,
        proposed=dumps(result.answer.values if result.answer else {}).decode(),
        model=" + ".join(sorted({turn.model for turn in result.turns})),
        tokens=min(max(sum(turn.input_tokens + turn.output_tokens for turn in result.turns), 0), MAX_TOKENS),
        calls=" ".join(str(turn.notes["trail"]) for turn in result.turns if turn.notes.get("trail")),
        reason=result.reason[:1000],
    )
    return tried, result.answer
