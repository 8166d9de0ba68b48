"""Reading the settings that say by when a task or a case should be done, and what follows if it is not."""

from datetime import UTC, datetime

from msgspec.structs import replace

from kirto.engine import timers
from kirto.engine.deadlines import Escalation
from kirto.engine.documents import CaseSettings
from kirto.engine.expressions import Expression
from kirto.engine.extensions.findings import Findings
from kirto.engine.extensions.lookup import attribute, extension
from kirto.engine.semantics import Change, has
from kirto.engine.timers import Timer
from kirto.engine.work import HumanWork
from kirto.engine.xml import Element


def with_deadlines(work: HumanWork, element: Element, findings: Findings) -> HumanWork:
    if not has(Change.WORKING_TIME):
        return work
    written = extension(element, "userTask")
    named = attribute(written, "calendar")
    calendar, _ = findings.calendar(element, named)
    at_risk = _moment(element, written, "atRiskAfter", findings)
    if at_risk and not work.due:
        findings.error(element, "atRiskAfter needs a dueIn")
    reminder = escalation = None
    if text := attribute(written, "remindAfter"):
        reminder = findings.timer(element, text, named)
    users, groups = (
        findings.value(element, attribute(written, name)) for name in ("escalateToUsers", "escalateToGroups")
    )
    if after := _moment(element, written, "escalateAfter", findings):
        escalation = Escalation(Timer(after, calendar=calendar), users, groups)
    elif users or groups:
        findings.error(element, "it names whom to escalate to, but has no escalateAfter that says when")
    counts = work.due or reminder or escalation
    return replace(
        work, calendar=calendar if counts else None, at_risk=at_risk, reminder=reminder, escalation=escalation
    )


def with_target(settings: CaseSettings, element: Element, findings: Findings) -> CaseSettings:
    if not has(Change.WORKING_TIME):
        return settings
    written = extension(element, "caseSettings")
    calendar, _ = findings.calendar(element, attribute(written, "calendar"))
    due, at_risk = (_moment(element, written, name, findings) for name in ("dueIn", "atRiskAfter"))
    if at_risk and not attribute(written, "dueIn"):
        findings.error(element, "atRiskAfter needs a dueIn")
    return replace(
        settings,
        due_in=due.text if due else None,
        at_risk_after=at_risk.text if at_risk else None,
        calendar=calendar,
    )


def _moment(element: Element, written: Element | None, name: str, findings: Findings) -> Expression | None:
    found = findings.value(element, attribute(written, name))
    try:
        if found and found.literal:
            timers.moment(found.literal, datetime(2000, 1, 1, tzinfo=UTC))
    except timers.TimerError:
        expected = "a duration such as P2D or PT4H, or a date and time"
        findings.error(element, f"{name} takes {expected}; found '{attribute(written, name)}'")
    return found
