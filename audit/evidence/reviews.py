"""Reviews of an agent's answers, and tasks that were passed without a person, in an auditor's words."""

from decimal import ROUND_FLOOR, Decimal

from kirto.engine.entries import Entry
from kirto.engine.reviews.entries import AnswerReviewed, AutonomyDecided, MistakeReported
from kirto.engine.reviews.inputs import GiveTrackRecord
from kirto.engine.values import Value, number_text
from kirto.record import RecordedStep

DOUBTS = {
    "sampled": "the case was drawn for a spot check",
    "stopped": "a stop switch had returned the agent to full review",
    "when": "the agent may not act alone on such a case",
    "segment": "the case's segment was not known",
    "changed": "the values were no longer those that the agent gave",
    "rejected": "someone had already said no in this case",
    "no_answer": "the agent gave no answer",
    "again": "the case had come back to this task",
}


def told(entry: Entry, step: RecordedStep, name: str) -> tuple[str, str, str, dict[str, Value]] | None:
    """An event's title, kind, text and facts."""
    match entry:
        case AutonomyDecided(reason="earned"):
            text = f"{_why(entry).capitalize()}. This is no approval."
            return f"“{name}” was passed without a person", "alone", text, _figures(entry, step)
        case AutonomyDecided():
            return f"“{name}” needed a person", "", f"{_why(entry).capitalize()}.", _figures(entry, step)
        case AnswerReviewed():
            changed: dict[str, Value] = {
                each.name: {"Proposed": each.proposed, "Left": each.left}
                for each in entry.fields
                if not each.agreed
            }
            verb = "corrected" if changed else "rejected" if entry.rejected else "agreed with"
            return f"The review {verb} the agent's answer", "", "", changed
        case MistakeReported():
            title = f"{entry.by} reported a mistake in the answer of “{name}”"
            return (
                title,
                "person",
                entry.why,
                {"Right values": entry.corrections} if entry.corrections else {},
            )
    return None


def _percent(share: Decimal) -> str:
    """Rounded down, so that a figure that falls short never reads as one that is enough."""
    return f"{number_text((share * 100).quantize(Decimal('0.1'), ROUND_FLOOR))}%"


def _why(decided: AutonomyDecided) -> str:
    if decided.reason in DOUBTS:
        return DOUBTS[decided.reason]
    return (
        f"people had agreed in {decided.agreed} of the last {decided.reviewed} reviews of this agent "
        f"version, which shows an agreement of at least {_percent(decided.low or Decimal(0))}, "
        f"and {number_text(decided.agreement * 100)}% is required"
    )


def _figures(decided: AutonomyDecided, step: RecordedStep) -> dict[str, Value]:
    facts: dict[str, Value] = {"Segment": decided.segment} if decided.segment else {}
    if isinstance(step.input, GiveTrackRecord) and decided.reason in ("earned", "sampled"):
        facts["Draw for the spot check"] = step.input.draw
    return facts
