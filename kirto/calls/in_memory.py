"""All the attempts of a call whose case runs in memory, and so has no job row to count them in."""

import time

from kirto.calls.addressing import addressed
from kirto.calls.outcomes import (
    MAY_HAVE_HAPPENED,
    Again,
    Answer,
    Attempts,
    every_attempt,
    too_late_to_repeat,
    what_next,
)
from kirto.calls.send import Authority, Stopped, send_in_turn
from kirto.connectors.calls import Call
from kirto.engine.inputs import OUTCOME_UNKNOWN

FIRST_BACKOFF_SECONDS = 0.5
# Somebody is waiting for the answer.
MAX_WAIT_SECONDS = 30


def send_with_retries(
    call: Call, authority: Authority, retries: int, patience: float = MAX_WAIT_SECONDS
) -> Answer | Stopped:
    """`patience` is how long each attempt waits for a rate limit."""
    if call.writes:
        # Its idempotency key means nothing to another receiver.
        call = addressed(call, authority.environment)
    attempts = Attempts(
        retries=retries, writes=call.writes, repeatable=call.idempotent, fails_step=call.fails_step
    )
    forgotten_at = time.monotonic() + call.idempotent_for.total_seconds()
    while isinstance(following := what_next(send_in_turn(call, authority, patience), attempts), Again):
        attempts = following.attempts
        time.sleep(min(following.seconds(FIRST_BACKOFF_SECONDS), MAX_WAIT_SECONDS))
        error = every_attempt(attempts.errors, following.error)
        if attempts.in_doubt and time.monotonic() > forgotten_at:
            return too_late_to_repeat(error)
    if isinstance(following, Stopped) and attempts.in_doubt:
        return Answer("failure", code=OUTCOME_UNKNOWN, message=f"{MAY_HAVE_HAPPENED} {error}")
    return following
