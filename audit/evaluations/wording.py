"""A comparison in sentences, for a proposal and for `kirto eval`. Nothing here needs Django."""

from collections.abc import Iterator, Mapping
from typing import Any

from modeler.proposals.evidence import plural

ENDINGS = {
    "capped": "It stopped at its token cap.",
    "failed": "It stopped because its calls kept failing.",
    "cancelled": "It was stopped.",
}


def share(counts: Mapping[str, Any]) -> str:
    """Rounded down, so that a figure that falls short never reads as one that is enough."""
    agreed, reviewed = counts["agreed"], counts["reviewed"]
    return f"{agreed:,} of {reviewed:,} ({1000 * agreed // reviewed / 10:g}%)" if reviewed else "none"


def sentences(run: Mapping[str, Any]) -> Iterator[str]:
    """`run` is an evaluation as the API gives it."""
    found, progress = run["comparison"], run["progress"]
    draft, today = found["draft"], found["today"]
    yield f"'{run['name']}' of {run['definition']}, with {run['agent']} on {run['model']}:"
    if draft["reviewed"]:
        interval = f"{float(draft['low']):.1%} to {float(draft['high']):.1%}"
        yield f"Agreement: {share(draft)}, with a 95% interval of {interval}. Today: {share(today)}."
        for field in found["fields"]:
            yield f"Field {field['name']}: {share(field['draft'])}. Today: {share(field['today'])}."
        yield f"An answer costs {_cost(draft, run['currency'])}. Today: {_cost(today, run['currency'])}."
        yield f"Newly wrong: {plural(found['newly_wrong'], 'case')}. Newly right: {found['newly_right']:,}."
    if draft["failed"]:
        yield f"It gave no answer in {plural(draft['failed'], 'case')}, counted as wrong."
    if draft["undetermined"]:
        lacking = plural(draft["undetermined"], "case")
        yield f"It needed a tool result that the record lacks in {lacking}, counted as wrong."
    if unanswered := today["failed"] + today["undetermined"]:
        yield f"Today's version came to no answer in {plural(unanswered, 'case')} that an earlier one had."
    if found["unchecked"]:
        yield f"No review has checked {', '.join(found['unchecked'])}."
    if progress["errors"]:
        yield f"{plural(progress['errors'], 'case')} could not be run."
    if progress["pending"]:
        ending = ENDINGS.get(run["status"], "It is running.")
        yield f"{ending} {progress['pending']:,} of {plural(progress['total'], 'case')} did not run yet."


def _cost(side: Mapping[str, Any], currency: str) -> str:
    tokens = plural(round(side["tokens"]), "token")
    return tokens if side["cost"] is None else f"{side['cost']:.6f} {currency} and {tokens}"
