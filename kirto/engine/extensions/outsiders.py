"""Reading what a model opens to people with no account."""

from contextlib import suppress
from datetime import timedelta

from msgspec.structs import replace

from kirto.engine import semantics
from kirto.engine.extensions.findings import Findings
from kirto.engine.extensions.lookup import attribute
from kirto.engine.semantics import Change
from kirto.engine.values.durations import fixed_length
from kirto.engine.work import HumanWork
from kirto.engine.xml import Element

LONGEST_LINK = timedelta(days=90)


def with_link(work: HumanWork, settings: Element | None, findings: Findings) -> HumanWork:
    text = attribute(settings, "link")
    if settings is None or not text or not semantics.has(Change.TASK_LINKS):
        return work
    lasts = timedelta()
    with suppress(ValueError):
        lasts = fixed_length(text)
    if not timedelta() < lasts <= LONGEST_LINK:
        expected = f"how long a link lasts, such as P7D, up to {LONGEST_LINK.days} days"
        findings.error(settings, f"expected link to be {expected}; found '{text[:80]}'")
    elif work.approves or work.overrules:
        findings.error(settings, "a link can never give an approval, so a task that approves can have none")
    elif work.reviews:
        findings.error(settings, "an outsider cannot vouch for an agent, so a review can have no link")
    elif not work.form:
        findings.error(settings, "a task with a link needs a form, which is all that the outsider sees")
    else:
        return replace(work, link=lasts)
    return work


def is_public(element: Element, settings: Element, findings: Findings) -> bool:
    text = (attribute(settings, "public") or "false").lower()
    if text not in ("true", "false"):
        findings.error(element, f"expected public to be true or false; found '{text[:80]}'")
    return text == "true"
