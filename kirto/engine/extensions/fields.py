"""What lists show of variables: `kirto:field` inside `kirto:caseSettings`, and a task's title."""

import re
from typing import get_args

from kirto.engine.documents import Field, FieldType
from kirto.engine.expressions import Expression
from kirto.engine.expressions.juel import OPENING
from kirto.engine.extensions.findings import Findings
from kirto.engine.extensions.lookup import attribute
from kirto.engine.feel import tree
from kirto.engine.fields import MAX_FIELDS
from kirto.engine.xml import KIRTO, Element

NAME = re.compile(r"[^\W\d]\w{0,59}")
TYPES: tuple[FieldType, ...] = get_args(FieldType)


def read_fields(settings: Element, findings: Findings) -> tuple[Field, ...]:
    found: dict[str, Field] = {}
    for element in settings.iterchildren(f"{{{KIRTO}}}field"):
        before = len(findings.problems)
        field = _field(element, findings)
        if field.name in found:
            findings.error(element, f"there are two fields named '{field.name}'")
        if not findings.errors_since(before):
            found[field.name] = field
    if len(found) > MAX_FIELDS:
        findings.error(settings, f"a model has at most {MAX_FIELDS} fields; found {len(found)}")
    return tuple(found.values())


def _field(element: Element, findings: Findings) -> Field:
    name, currency = attribute(element, "name") or "", attribute(element, "currency")
    if not NAME.fullmatch(name):
        rule = "up to 60 letters, digits and underscores, and starts with a letter"
        findings.error(element, f"a field's name has {rule}; found '{name[:80]}'")
    asked = attribute(element, "type") or (currency and "money")
    type = next((each for each in TYPES if each == asked), None)
    if asked and not type:
        findings.error(
            element, f"the type of the field '{name}' is one of {', '.join(TYPES)}; found '{asked}'"
        )
    value = attribute(element, "value") or f"={name if NAME.fullmatch(name) else 'null'}"
    if (expression := _expression(element, "a field", value, findings)) and expression.literal is not None:
        advice = f"write an expression, such as '={name}'"
        findings.error(element, f"the field '{name}' would be '{value}' for every case; {advice}")
    if type == "money" and not currency:
        findings.error(element, f"the field '{name}' needs a currency, such as 'EUR' or '=currency'")
    if currency and type and type != "money":
        findings.error(element, f"the field '{name}' has a currency, so its type must be money")
    code = _expression(element, "a field", currency, findings) if currency else None
    if code and code.literal is not None and not re.fullmatch("[A-Za-z]{3}", code.literal):
        expected = "a code of three letters, such as 'EUR', or an expression, such as '=currency'"
        findings.error(element, f"the currency of the field '{name}' is {expected}; found '{currency}'")
    return Field(name, attribute(element, "label") or name, value, type, currency)


def read_title(element: Element, written: str | None, name: str, findings: Findings) -> str | None:
    """As in Camunda 7 and Flowable, a name with `${…}` in it is a title too. A fault in it is no error."""
    if not (written := written or (name if OPENING.search(name) else None)):
        return None
    own = Findings() if written == name else findings
    before = len(own.problems)
    title = _expression(element, "a title", written, own)
    if title is None or own.errors_since(before):
        return None
    findings.in_titles |= title.names
    return written


def _expression(element: Element, what: str, text: str, findings: Findings) -> Expression | None:
    expression = findings.value(element, text)
    if expression and _reads_more_than_variables(expression):
        advice = "set a variable in a step, and name that"
        findings.error(element, f"{what} can read only variables, not the clock or the engine; {advice}")
    return expression


def _reads_more_than_variables(expression: Expression) -> bool:
    calls = (part for part, _ in tree.walk(expression.tree) if isinstance(part, tree.Call))
    called = {call.target.name for call in calls if isinstance(call.target, tree.Name)}
    return expression.needs_host or bool(called & {"now", "today"})
