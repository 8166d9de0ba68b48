"""The outside calls of a case, as the case's own record tells them."""

from dataclasses import dataclass, field
from decimal import Decimal

from audit.replay import steps_of
from kirto.engine.entries import JobCreated, WaitClosed
from kirto.engine.inputs import CompleteJob, FailJob, ThrowError
from kirto.ledger.export import Export

Result = CompleteJob | ThrowError | FailJob


@dataclass
class Job:
    """A job has several results when it was held for an unknown outcome and sent again."""

    created: JobCreated
    results: list[Result] = field(default_factory=list)
    closed: bool = False

    def __str__(self) -> str:
        return f"call {self.created.id} ({self.created.type} at {self.created.element})"

    def by_trail(self) -> dict[str, Result]:
        return {str(result.notes["trail"]): result for result in self.results if result.notes.get("trail")}

    def unnamed_attempts(self) -> int:
        """Attempts that the case counted but whose trail ids it did not keep: it keeps the last only."""
        counted = (result.notes.get("attempt") for result in self.results)
        return sum(int(n) if isinstance(n, Decimal | int) else 1 for n in counted) - len(self.by_trail())


def jobs_in(export: Export) -> dict[str, Job]:
    """By the id that Flow sends as Kirto-Call."""
    jobs: dict[int, Job] = {}
    for input, entries in steps_of(export):
        if isinstance(input, Result) and (
            job := jobs.get(input.wait if isinstance(input, ThrowError) else input.job)
        ):
            job.results.append(input)
        for entry in entries:
            if isinstance(entry, JobCreated):
                jobs[entry.id] = Job(entry)
            elif isinstance(entry, WaitClosed) and entry.id in jobs:
                jobs[entry.id].closed = True
    return {str(id): job for id, job in jobs.items()}
