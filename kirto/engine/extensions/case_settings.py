"""`kirto:caseSettings`, on a process or a case. Only the target time and the calendar reach a step."""

from typing import Literal

from kirto.engine.documents import CaseSettings, Start
from kirto.engine.expressions import Expression, ExpressionSyntaxError
from kirto.engine.expressions.juel import OPENING
from kirto.engine.extensions.deadlines import with_target
from kirto.engine.extensions.fields import read_fields
from kirto.engine.extensions.findings import Findings
from kirto.engine.extensions.lookup import attribute, extension
from kirto.engine.extensions.outsiders import is_public
from kirto.engine.feel.functions import working_time
from kirto.engine.feel.parser import BUILT_IN_NAMES, parse_type
from kirto.engine.feel.types import BUILT_IN, ContextType, Type
from kirto.engine.unknown_names import advice
from kirto.engine.work import names_in
from kirto.engine.xml import KIRTO, Element

UNIQUE: tuple[Literal["running", "always"], ...] = ("running", "always")


def case_settings(element: Element, findings: Findings, starts: tuple[Start, ...] = ()) -> CaseSettings:
    written = extension(element, "caseSettings")
    if written is None:
        return CaseSettings(in_titles=frozenset(findings.in_titles))
    groups, participants = (
        attribute(written, "startableBy") or "",
        attribute(written, "participants") or "case",
    )
    if groups.startswith("=") or OPENING.search(groups):
        findings.error(element, "startableBy lists groups, and takes no expression")
    if participants not in ("case", "tasks"):
        findings.error(element, f"participants is 'case' or 'tasks'; found '{participants}'")
    key, asked = _key(element, attribute(written, "key"), findings), attribute(written, "unique")
    if key and working_time.is_used_in(key.tree):
        findings.error(
            element, "the key is made before the case has started, so it cannot count working time"
        )
    unique = next((each for each in UNIQUE if each == asked), None)
    if asked and not unique:
        findings.error(element, f"unique is 'running' or 'always'; found '{asked}'")
    for start in starts if unique else ():
        _check_start(element, start, key, findings)
    inputs = attribute(written, "inputs") or ""
    try:
        declared_inputs(inputs)
    except ExpressionSyntaxError as error:
        findings.error(
            element, f"the inputs cannot be read: {error.reason}; write them as 'amount: number, iban'"
        )
        inputs = ""
    settings = CaseSettings(
        names_in(groups),
        participants != "case",
        key.text if key else None,
        unique,
        in_notices=_in_notices(written, findings),
        inputs=inputs,
        fields=read_fields(written, findings),
        in_titles=frozenset(findings.in_titles),
        public=is_public(element, written, findings),
    )
    return with_target(settings, element, findings)


def declared_inputs(text: str) -> dict[str, Type]:
    """`amount: number, order: context<id: string>, note`. Raises ExpressionSyntaxError."""
    declared = parse_type(f"context<{text.strip().removesuffix(',')}>", BUILT_IN_NAMES, BUILT_IN)
    return declared.fields if isinstance(declared, ContextType) else {}


def _in_notices(settings: Element, findings: Findings) -> tuple[str, ...]:
    named = names_in(attribute(settings, "inNotices"))
    fields = [attribute(each, "name") or "" for each in settings.iterchildren(f"{{{KIRTO}}}field")]
    for name in named:
        if name not in fields:
            hint = advice(name, fields) if fields else "declare it as a field first"
            findings.error(settings, f"inNotices names '{name[:80]}', which is not a field; {hint}")
    return named


def _key(element: Element, text: str | None, findings: Findings) -> Expression | None:
    key = findings.value(element, text)
    if key and key.literal is not None:
        advice = "write an expression, such as '=invoiceNo'"
        findings.error(element, f"the key '{text}' would be the same for every case; {advice}")
        return None
    return key


def _check_start(element: Element, start: Start, key: Expression | None, findings: Findings) -> None:
    """With `unique`, a start event that can give no business key could never start a case."""
    if start.trigger == "signal" and key is None:
        findings.error(element, f"unique needs a key, because the signal at '{start.element}' brings none")
    if start.trigger == "timer" and (key is None or key.names):
        reason = f"the timer at '{start.element}' brings none"
        findings.error(element, f"unique needs a key that reads no variable, such as '=today()': {reason}")
