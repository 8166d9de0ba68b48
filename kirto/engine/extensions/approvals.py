"""Reading what a task approves, and how many approvals a step needs."""

import re

from msgspec.structs import replace

from kirto.engine import semantics
from kirto.engine.approvals.needs import MAX_APPROVALS, count_in
from kirto.engine.expressions import Expression
from kirto.engine.extensions.findings import Findings
from kirto.engine.extensions.lookup import attribute, is_true
from kirto.engine.not_by import STARTER
from kirto.engine.semantics import Change
from kirto.engine.work import HumanWork, names_in
from kirto.engine.xml import Element

_PATH = re.compile(r"[^\W\d][\w ]*(?<! )(\.[^\W\d][\w ]*(?<! ))*")


def approving(work: HumanWork, settings: Element | None, findings: Findings) -> HumanWork:
    """The work with its `approves`, which bars the starter unless the task allows self-approval."""
    if settings is None or not semantics.has(Change.APPROVALS_OF_VALUES):
        return work
    paths = tuple(dict.fromkeys(names_in(attribute(settings, "approves"))))
    signed, self_approval = (_flag(settings, name, findings) for name in ("signed", "selfApproval"))
    work = replace(work, one_by_one=_flag(settings, "oneByOne", findings))
    if not paths:
        if signed:
            findings.error(settings, "a signed task must list the variables that it approves")
        return work
    for path in paths:
        if not _PATH.fullmatch(path):
            expected = "approves lists variables, such as 'amount, invoice.iban'"
            findings.error(settings, f"{expected}; found '{path[:80]}'")
    not_by = work.not_by if self_approval or STARTER in work.not_by else (STARTER, *work.not_by)
    return replace(work, approves=paths, signed=signed, self_approval=self_approval, not_by=not_by)


def check_approvers(work: object, element: Element, findings: Findings) -> None:
    if isinstance(work, HumanWork) and work.approves and not work.people():
        findings.error(
            element, "a task with approves must name who may do it: an assignee, candidate users or groups"
        )


def _flag(settings: Element, name: str, findings: Findings) -> bool:
    text = attribute(settings, name)
    if text and text.lower() not in ("true", "false"):
        findings.error(settings, f"expected {name} to be true or false; found '{text[:80]}'")
    return is_true(text)


def approvals_needed(definition: Element, findings: Findings) -> Expression | None:
    if not semantics.has(Change.APPROVALS_OF_VALUES):
        return None
    needed = findings.value(definition, attribute(definition, "approvals"))
    if needed and needed.literal is not None and count_in(needed.literal) is None:
        expected = f"a whole number up to {MAX_APPROVALS}, or an expression that begins with ="
        findings.error(definition, f"expected approvals to be {expected}; found '{needed.text[:80]}'")
    return needed
