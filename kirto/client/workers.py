"""Runs a function for each job of a topic, and keeps the job's lease until its outcome is reported."""

import asyncio
import inspect
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event, Thread
from typing import Any

from msgspec import Struct

from kirto.client.errors import Failure, KirtoError, Unreachable
from kirto.client.shapes import Done, Job
from kirto.client.transport import Transport, encode, read

IDLE_SECONDS = 1.0
MAX_MESSAGE = 2000

log = logging.getLogger("kirto.client")


class _Leased(Struct):
    results: list[Job]


@dataclass(frozen=True)
class Worker:
    transport: Transport
    topic: str
    handle: Callable[[Job], Any]
    idempotent: bool
    lease_seconds: int

    def run(self, stop: Event) -> None:
        """Takes one job after another. Raises `KirtoError` if the server will lease it none."""
        asked = {"topics": [self.topic], "seconds": self.lease_seconds, "idempotent": self.idempotent}
        while not stop.is_set():
            try:
                jobs = read(self.transport.post("/jobs/lease", asked), _Leased).results
            except Unreachable as error:
                log.warning("The worker for '%s' waits for the server: %s", self.topic, error)
                jobs = []
            for job in jobs:
                self._do(job)
            if not jobs:
                stop.wait(IDLE_SECONDS)

    def _do(self, job: Job) -> None:
        over = Event()
        Thread(target=self._renew, args=(job, over), daemon=True).start()
        try:
            refusal = self._report(job, *self._outcome(job))
            if refusal and refusal.status != 409:
                message = f"The worker ran, but its report was refused: {refusal}"
                refusal = self._report(job, "fail", _unknown("WORKER_REPORT_REFUSED", message))
            if refusal:
                log.warning("The report on job %s was not taken: %s", job.id, refusal)
        finally:
            over.set()

    def _outcome(self, job: Job) -> tuple[str, dict[str, Any]]:
        """An exception that says nothing else may have come after the work was done."""
        try:
            try:
                result = self.handle(job)
                result = asyncio.run(result) if inspect.iscoroutine(result) else result
                done = result if isinstance(result, Done) else Done(result)
                outcome = "complete", {"result": done.result, "variables": done.variables}
            except Failure as failure:
                outcome = "fail", failure.report | {"message": str(failure)[:MAX_MESSAGE]}
            encode(outcome)
        except Exception as error:
            log.exception("Job %s of '%s' failed.", job.id, self.topic)
            return "fail", _unknown("WORKER_FAILED", f"{type(error).__name__}: {error}")
        return outcome

    def _report(self, job: Job, verb: str, body: dict[str, Any]) -> KirtoError | None:
        """Gives the server's refusal, if any. A report is taken once, so it is repeated until it is heard."""
        while True:
            try:
                self.transport.post(f"/jobs/{job.id}/{verb}", body | {"lease": job.lease})
            except Unreachable as error:
                log.warning("The report on job %s waits for the server: %s", job.id, error)
                time.sleep(IDLE_SECONDS)
            except KirtoError as refusal:
                return refusal
            else:
                return None

    def _renew(self, job: Job, over: Event) -> None:
        while not over.wait(self.lease_seconds / 4):
            try:
                self.transport.post(
                    f"/jobs/{job.id}/extend", {"lease": job.lease, "seconds": self.lease_seconds}
                )
            except Unreachable as error:
                log.warning("The lease of job %s was not renewed: %s", job.id, error)
            except KirtoError:
                job.ended.set()
                return


def _unknown(code: str, message: str) -> dict[str, Any]:
    text = message[:MAX_MESSAGE].encode(errors="replace").decode()
    return {"code": code, "message": text, "outcome_unknown": True}
