"""What `document:read` and `document:render` give, and what a template needs."""

from collections.abc import Iterator

from jinja2 import TemplateSyntaxError

from kirto.documents.data import invoices
from kirto.documents.rendering.templates import names_in
from modeler.checker.findings import Word, slip_for
from modeler.checker.operators import Fault
from modeler.checker.shapes import BOOLEAN, FILE, STRING, Shape, context, list_of


def _terms(table: dict[str, invoices.Term]) -> dict[str, Shape]:
    return {name: Shape(invoices.KINDS[term.read]) for name, term in table.items()}


PARTS = {
    "file": FILE,
    "invoice": context(
        _terms(invoices.TERMS)
        | dict.fromkeys(invoices.PARTIES, context(_terms(invoices.PARTY_TERMS)))
        | {"isCreditNote": BOOLEAN, "lines": list_of(context(_terms(invoices.LINE_TERMS)))}
    ),
    "format": STRING,
    "root": STRING,
    "columns": list_of(STRING),
    "sheets": list_of(STRING),
}


def template_faults(template: str, data: Shape | None) -> Iterator[Fault]:
    try:
        names = names_in(template)
    except TemplateSyntaxError as error:
        yield Fault(f"the template has a mistake in line {error.lineno}: {error.message}")
        return
    except RecursionError:
        yield Fault("the template is nested too deeply")
        return
    data = data or context({})
    for name in names if (data.kind, data.others) == ("context", "never") else ():
        if name not in data.fields:
            near = slip_for(name, data.fields.keys() - set(names))
            yield Fault(
                f"the template reads '{name}', which the input 'data' does not give", Word(name), near
            )
    if "${" in template:
        yield Fault("the template prints ${…} as it stands; write {{ name }} for a value", severity="warning")
