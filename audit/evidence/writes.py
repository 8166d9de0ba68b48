"""Writes in doubt, in an auditor's words: those that are still unsettled, and who settled the others."""

from collections.abc import Iterator

from cases.operations.resending import DID_NOT_HAPPEN
from kirto.engine import entries as e
from kirto.engine.abandoned_writes import LOOKUP, DoubtRaised, WriteAbandoned, WriteSettled
from kirto.engine.inputs import CompleteJob
from kirto.record import Record, RecordedStep


def unsettled(record: Record) -> Iterator[str]:
    """A sentence for each write of which the record does not say whether it took effect."""
    asked = [each.opening for each in record.incidents.values() if each.opening.job and not each.closed]
    for entry in (*asked, *record.abandoned.values()):
        if not isinstance(entry, WriteSettled):
            name = record.name_of(entry, record.steps[-1])
            yield f"Open question: it is not known whether the request of “{name}” took effect."


def told(entry: e.Entry, step: RecordedStep, name: str) -> tuple[str, str, str] | None:
    """An event's title, kind and text."""
    input = step.input
    match entry:
        case WriteAbandoned() if len(step.entries) == 1:
            return f"{name} ended while its request was under way", "trouble", ""
        case DoubtRaised():
            return f"{name} has ended, and its request is in doubt", "trouble", entry.message
        case WriteSettled() if not entry.by and entry.happened:
            return f"The request of {name} took effect, though the step had ended", "trouble", ""
        case WriteSettled() if not entry.by:
            return f"The request of {name} did not take effect", "", entry.message
        case WriteSettled():
            return _answered(step, name, entry.happened)
        case e.JobRetried():
            return _answered(step, name, False)
        case e.WorkFailed() if entry.code == DID_NOT_HAPPEN and input.why:
            return _answered(step, name, False)
        # Only an answer to "did it happen?" gives a reason.
        case e.JobCompleted() if input.why:
            return _answered(step, name, True)
        case e.JobCompleted() if isinstance(input, CompleteJob) and "same_as" in input.notes:
            return f"{name} was not sent again, and took the result of the same earlier request", "", ""
    return None


def _answered(step: RecordedStep, name: str, happened: bool) -> tuple[str, str, str]:
    by, what = step.input.by, f"the request of {name} {'took' if happened else 'did not take'} effect"
    if by == LOOKUP:
        return f"The lookup found that {what}", "", step.input.why
    return f"{by} said that {what}", "person", step.input.why
