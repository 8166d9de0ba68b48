"""The mistakes in a form's own expressions, and the names that it takes from a case.

The browser has a FEEL of its own, which knows a few more functions. So a mistake is an error only in the
settings by which the server judges an answer. Neither of them has a calendar at hand.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from kirto.engine.expressions import ExpressionSyntaxError, feel_expression
from kirto.engine.feel.functions import working_time
from kirto.engine.forms import components_of
from kirto.forms.expressions import expressions_in
from modeler.checker.findings import Finding, Source, Word, slip_for
from modeler.checker.forms import Field, variables_of
from modeler.checker.inference import Inference
from modeler.checker.shapes import ANY, Shape

_JUDGED_BY = ("expression", "readonly", "disabled", "validate")
_CONDITIONS = ("conditional", "readonly", "disabled")
_OF_A_ROW = {spelt: ANY for name in ("this", "parent", "i") for spelt in (name, f"_{name}_")}


def mistakes_in(form: Field) -> list[Finding]:
    return _Form(form).findings


def names_read_by(form: Field) -> list[str]:
    """Those that it shows or reads, and has no field to set."""
    editable = variables_of(form)
    shown = (name for name in variables_of(form, locked=True) if name not in editable)
    return list(dict.fromkeys((*shown, *_Form(form).others)))


class _Form(Inference):
    def __init__(self, form: Field) -> None:
        super().__init__()
        self.own, self.bound = variables_of(form, locked=True), dict(_OF_A_ROW)
        self.others: list[str] = []
        for field in _every_field(form):
            for setting in (each for each in field if each != "components"):
                for text, code in expressions_in(field[setting]):
                    if code.strip():
                        self._read(field, setting, text, code)

    def _read(self, field: Field, setting: str, text: str, code: str) -> None:
        name, before = field.get("label") or field.get("key") or field.get("type"), len(self.findings)
        counts_working_time = False
        self.source = Source(str(field.get("id") or field.get("key") or ""), None, f"={code}", f"'{name}'")
        try:
            node = feel_expression(f"={code}").tree
        except ExpressionSyntaxError as error:
            self.say("error", f"the expression '{code.strip()[:120]}' does not parse: {error.reason}")
        else:
            counts_working_time = working_time.is_used_in(node)
            # In a template's loop, a name may be a field of the items.
            with self.binding({}, filtering="#loop" in text):
                (self.condition if setting in _CONDITIONS else self.shape)(node)
        if setting not in _JUDGED_BY:
            self.findings[before:] = [replace(each, severity="warning") for each in self.findings[before:]]
        if counts_working_time:
            advice = "work it out in a step before the task, and read that variable here"
            self.say("error", f"a form cannot count working time; {advice}")

    def variable(self, name: str) -> Shape | None:
        return self.own.get(name)

    def unknown(self, name: str) -> None:
        if meant := slip_for(name, self.own):
            self.say("warning", f"the form has no field '{name}'", Word(name), meant)
        else:
            self.others.append(name)


def _every_field(parent: Field, depth: int = 0) -> Iterator[Field]:
    for field in components_of(parent) if depth < 64 else ():
        yield field
        yield from _every_field(field, depth + 1)
