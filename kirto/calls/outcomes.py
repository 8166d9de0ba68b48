"""What follows from an attempt's outcome: an answer to the case, another attempt, or a wait.

Invariants
- A write whose outcome is unknown is sent again only if it is repeatable, and then under the same key
  and to the same address.
- Once a write is in doubt, only a success ends the doubt. No later refusal is believed or mapped to a
  business error, since it says nothing about the earlier attempt.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from itertools import groupby
from textwrap import shorten
from typing import Literal

from kirto.calls.send import Stopped
from kirto.connectors.calls import Failed, Outcome, Succeeded
from kirto.engine.abandoned_writes import DoubtWrite, SettleWrite
from kirto.engine.agent.definitions import origin_of
from kirto.engine.inputs import OUTCOME_UNKNOWN, CompleteJob, FailJob, Input, ThrowError
from kirto.engine.values import Value, normalize

MAX_BACKOFF_SECONDS = 300
MAX_RETRY_AFTER_SECONDS = 3600
# A busy model is asked again this often, at most a minute apart: about ten minutes in all.
BUSY_RETRIES = 15
MAX_BUSY_BACKOFF_SECONDS = 60
# A job that takes its worker down this often is not tried again without an operator.
MAX_LOSSES = 10
# The characters of one attempt's error, in a message that tells of several.
MAX_TOLD = 300
MAY_HAVE_HAPPENED = "The call may or may not have taken effect."


@dataclass(frozen=True)
class Lost:
    """The worker stopped before it reported the outcome."""


@dataclass(frozen=True, kw_only=True)
class Attempts:
    """What a call allows, and how its earlier attempts went."""

    retries: int
    writes: bool
    repeatable: bool
    # Its last failure is a business error, where another call's would be an incident.
    fails_step: bool = False
    failures: int = 0
    losses: int = 0
    in_doubt: bool = False
    # How each attempt of a write ended, oldest first.
    errors: tuple[str, ...] = field(default=(), compare=False)

    @property
    def made(self) -> int:
        return self.failures + self.losses

    def and_error(self, error: str) -> tuple[str, ...]:
        return (*self.errors, " ".join(error.split())) if self.writes else ()


def every_attempt(errors: Sequence[str], last: str = "") -> str:
    """How the attempts ended, with a run of like ones told once. Without any, it is `last`."""
    if len(errors) < 2:
        return errors[0] if errors else last
    told: list[str] = []
    first = 1
    for error, run in groupby(errors):
        end = first + len(list(run)) - 1
        which = f"Attempt {first}" if end == first else f"Attempts {first} to {end}"
        told.append(f"{which}: {shorten(error, MAX_TOLD, placeholder='…').rstrip('.')}.")
        first = end + 1
    return " ".join(told)


@dataclass(frozen=True)
class Answer:
    """What the case is told."""

    kind: Literal["result", "business error", "failure"]
    result: Value = None
    code: str = ""
    message: str = ""
    notes: dict[str, Value] = field(default_factory=dict)
    # For a write that stays in doubt, and so may be sent again.
    errors: tuple[str, ...] = field(default=(), compare=False)

    def input(self, job: int, at: datetime, by: str = "", variables: dict[str, Value] | None = None) -> Input:
        if self.kind == "result":
            return CompleteJob(job, self.result, variables or {}, self.notes, at=at, by=by)
        if self.kind == "business error":
            return ThrowError(job, self.code, self.message, variables or {}, self.notes, at=at, by=by)
        return FailJob(job, self.code, self.message, self.notes, at=at, by=by)


@dataclass(frozen=True)
class Again:
    """Another attempt is due. `after` is what the far end asked for; without it, attempts back off."""

    attempts: Attempts
    error: str
    after: float | None
    busy: bool = False

    def seconds(self, first_backoff: float) -> float:
        longest = MAX_BUSY_BACKOFF_SECONDS if self.busy else MAX_BACKOFF_SECONDS
        backoff = min(first_backoff * 2.0 ** min(self.attempts.failures - 1, 20), longest)
        if self.after is None:
            return backoff
        # A model that keeps asking for one more second must not use up the wait in a few of them.
        least = backoff if self.busy and self.attempts.failures > self.attempts.retries else 0
        return max(min(self.after, MAX_RETRY_AFTER_SECONDS), least)


Next = Answer | Again | Stopped


def what_next(outcome: Outcome | Stopped | Lost, before: Attempts) -> Next:
    if isinstance(outcome, Stopped):
        return outcome
    if isinstance(outcome, Lost):
        return _after_loss(before)
    notes: dict[str, Value] = normalize(outcome.notes)
    if before.made:
        notes = {**notes, "attempt": Decimal(before.made + 1)}
    if isinstance(outcome, Succeeded):
        return Answer("result", outcome.result, notes=notes)
    return _after_failure(outcome, before, notes)


def late_input(job: int, following: Next, at: datetime, earlier_doubt: str | None = None) -> Input:
    """What the case is told instead, if the write's element has ended meanwhile. Nothing is tried again."""
    if isinstance(following, Answer) and following.kind == "result":
        return SettleWrite(job, True, following.result, notes=following.notes, at=at)
    if isinstance(following, Answer) and following.code == OUTCOME_UNKNOWN:
        return DoubtWrite(job, following.message, following.notes, at=at)
    if isinstance(following, Answer):
        return SettleWrite(job, False, None, f"{following.code}: {following.message}", following.notes, at=at)
    if isinstance(following, Again):
        reason, doubt = following.error, None
        if following.attempts.in_doubt:
            doubt = every_attempt(following.attempts.errors, reason)
    else:
        reason, doubt = f"It was not sent, because {following.reason}.", earlier_doubt
    if doubt is None:
        return SettleWrite(job, False, message=reason, at=at)
    return DoubtWrite(job, f"{MAY_HAVE_HAPPENED} {doubt}", at=at)


def too_late_to_repeat(last_error: str) -> Answer:
    """For a write in doubt whose next attempt would come after its receiver has forgotten its key."""
    forgotten = "It was not sent again, because the far end may have forgotten its idempotency key by now."
    return Answer("failure", None, OUTCOME_UNKNOWN, f"{MAY_HAVE_HAPPENED} {forgotten} {last_error}".strip())


def moved_since(sent_to: str, last_error: str) -> Answer:
    """For a write in doubt whose next attempt would reach another receiver, which does not know its key."""
    moved = f"It went to {sent_to}, and was not sent again, because its address has changed since."
    message = f"{MAY_HAVE_HAPPENED} {moved} {last_error}".strip()
    return Answer("failure", None, OUTCOME_UNKNOWN, message, {"origin": origin_of(sent_to)})


def _after_failure(failure: Failed, before: Attempts, notes: dict[str, Value]) -> Next:
    now = replace(before, failures=before.failures + 1, in_doubt=before.in_doubt or failure.outcome_unknown)
    if failure.business and not now.in_doubt:
        return Answer("business error", None, failure.code, failure.message, notes)
    failure = failure.unmapped or failure
    now = replace(now, errors=before.and_error(f"{failure.code}: {failure.message}"))
    # To a repeated key, 409 says that the first request is still running.
    retryable = failure.retryable or (before.in_doubt and failure.code == "HTTP_409")
    retries = max(now.retries, BUSY_RETRIES) if failure.busy and now.retries else now.retries
    if retryable and now.failures <= retries and (now.repeatable or not now.in_doubt):
        return Again(now, f"{failure.code}: {failure.message}", failure.retry_after, failure.busy)
    return _give_up(now, failure.code, failure.message, notes)


def _after_loss(before: Attempts) -> Next:
    now = replace(before, losses=before.losses + 1, in_doubt=before.in_doubt or before.writes)
    message = "The worker stopped before it reported the outcome."
    now = replace(now, errors=before.and_error(f"WORKER_LOST: {message}"))
    if now.losses < MAX_LOSSES and (now.repeatable or not now.in_doubt):
        return Again(now, message, 0)
    return _give_up(now, "WORKER_LOST", message, {})


def _give_up(attempts: Attempts, code: str, message: str, notes: dict[str, Value]) -> Answer:
    if attempts.in_doubt:
        told = every_attempt(attempts.errors, f"{code}: {message}")
        return Answer("failure", None, OUTCOME_UNKNOWN, f"{MAY_HAVE_HAPPENED} {told}", notes, attempts.errors)
    return Answer("business error" if attempts.fails_step else "failure", None, code, message, notes)
