"""Reading which agent step a task reviews, and when it may be passed without a person."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal

from msgspec.structs import replace

from kirto.engine import semantics
from kirto.engine.expressions import Expression
from kirto.engine.extensions.findings import Findings
from kirto.engine.extensions.lookup import attribute
from kirto.engine.mappings import Mappings
from kirto.engine.reviews.rule import DEFAULT_AGREEMENT, DEFAULT_SAMPLE, WINDOW, Autonomy, wilson
from kirto.engine.semantics import Change
from kirto.engine.unknown_names import advice
from kirto.engine.work import HumanWork, JobWork, UnrunnableWork, Work
from kirto.engine.xml import KIRTO, Element

_SHARE = re.compile(r"[01]|[01]?\.[0-9]{1,6}")


def reviewing(work: HumanWork, settings: Element | None, findings: Findings) -> HumanWork:
    """Autonomy with a fault in any of its settings is none at all."""
    if settings is None or not semantics.has(Change.REVIEWS):
        return work
    reviews, before = attribute(settings, "reviews") or "", len(findings.problems)
    written = list(settings.iterchildren(f"{{{KIRTO}}}autonomy"))
    if written and not reviews:
        findings.error(settings, "a task with autonomy must name the agent step that it reviews")
    if len(written) > 1:
        findings.error(settings, "a task takes one kirto:autonomy")
    autonomy = _autonomy(written[0], findings) if written else None
    return replace(work, reviews=reviews, autonomy=None if findings.errors_since(before) else autonomy)


def _autonomy(xml: Element, findings: Findings) -> Autonomy:
    agreement = _share(xml, "agreement", DEFAULT_AGREEMENT, findings)
    sample = _share(xml, "sample", DEFAULT_SAMPLE, findings)
    if not agreement:
        findings.error(xml, "an agreement of 0 would pass an agent that nobody has reviewed")
    elif agreement > (best := wilson(WINDOW, WINDOW).low):
        reach = f"{WINDOW} agreements in a row, which are all that count, show {best:.3f}"
        findings.warning(xml, f"an agreement of {agreement} can never be earned: {reach}")
    if not sample:
        findings.warning(xml, "with a sample of 0, nobody would notice if the agent got worse")
    return Autonomy(agreement, sample, _formula(xml, "segment", findings), _formula(xml, "when", findings))


def _share(xml: Element, name: str, default: Decimal, findings: Findings) -> Decimal:
    text = attribute(xml, name)
    if text is not None and not (_SHARE.fullmatch(text) and Decimal(text) <= 1):
        findings.error(
            xml, f"expected {name} to be a number from 0 to 1, such as {default}; found '{text[:80]}'"
        )
        return default
    return default if text is None else Decimal(text)


def _formula(xml: Element, name: str, findings: Findings) -> Expression | None:
    """Text with no marker is FEEL too, since a constant would make no sense here."""
    return findings.formula(xml, attribute(xml, name))


def faults(task: HumanWork, steps: Mapping[str, tuple[Work, Mappings | None]]) -> Iterator[str]:
    """`steps` are all those of the task's model, by id."""
    from kirto.engine.reviews.answers import fields_of

    agents = [id for id, (work, _) in steps.items() if isinstance(work, JobWork) and work.type == "agent:run"]
    if task.reviews not in agents:
        if not isinstance(steps.get(task.reviews, (None,))[0], UnrunnableWork):
            hint = advice(task.reviews, agents) if agents else "this model has none"
            yield f"reviews names '{task.reviews}', which is not the id of an agent step; {hint}"
    elif not fields_of(*steps[task.reviews]):
        yield (
            f"'{task.reviews}' takes no variable from the agent's typed output, so nothing can be reviewed;"
            " give it an output with a source such as output.amount"
        )
    others = (
        work for work, _ in steps.values() if isinstance(work, HumanWork) and work.reviews == task.reviews
    )
    if task.autonomy and len({_segment_of(work.autonomy) for work in others if work.autonomy}) > 1:
        yield f"the tasks that review '{task.reviews}' share one scorecard, so they need the same segment"


def _segment_of(autonomy: Autonomy) -> str:
    return autonomy.segment.text if autonomy.segment else ""
