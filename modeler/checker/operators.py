"""Which operands an operator can never work on, and what it gives for the others."""

from typing import NamedTuple

from kirto.engine.feel import tree
from kirto.engine.feel.scanner import NUMBER as DIGITS
from modeler.checker.findings import Severity, Word, listed, slip_for, written
from modeler.checker.shapes import ANY, NUMBER, STRING, Shape

ORDERINGS = ("<", "<=", ">", ">=")
_TEMPORAL = ("date", "time", "date and time", "duration")
# FEEL reads `a >> 5` as `a > (> 5)`, a comparison with a range.
_DOUBLED = {">>": ">", "<<": "<", "=>": ">=", "=<": "<=", "><": "!="}


class Operand(NamedTuple):
    node: tree.Node
    shape: Shape

    @property
    def word(self) -> Word | None:
        match self.node:
            case tree.Name(name) if name != "?":
                return Word(name)
            case tree.Path(_, name):
                return Word(name, "field")
            case tree.Call(tree.Name(name)):
                return Word(name, "function")
            case tree.Literal(value):
                return Word(value, "text") if isinstance(value, str) else Word(written(value), "symbol")
        return None

    @property
    def text(self) -> str | None:
        """The text that it is, if it is written out."""
        return (
            self.node.value
            if isinstance(self.node, tree.Literal) and isinstance(self.node.value, str)
            else None
        )

    @property
    def label(self) -> str:
        if isinstance(self.node, tree.Literal):
            return written(self.node.value)[:60]
        if (word := self.word) is None:
            return "the value"
        return f"{word.spelling}(…)" if word.role == "function" else f"'{word.spelling}'"

    def __str__(self) -> str:
        return f"{self.label} is {self.shape.words}"

    def written_as(self, kind: str) -> str | None:
        """The literal with its quotes taken off or put on, if that makes it one of this kind."""
        if (text := self.text) is None:
            quotable = kind == "string" and isinstance(self.node, tree.Literal)
            return f'"{self.label}"' if quotable else None
        fits = {"number": DIGITS.fullmatch(text.removeprefix("-")), "boolean": text in ("true", "false")}
        return text if fits.get(kind) else None


class Fault(NamedTuple):
    message: str
    word: Word | None = None
    replacement: str | None = None
    severity: Severity = "error"


def doubled(node: tree.Operation, left: Shape) -> Fault | None:
    if not isinstance(node.right, tree.Comparison) or left.kind == "range":
        return None
    symbol = node.operator + node.right.operator
    return Fault(f"FEEL has no operator '{symbol}'", Word(symbol, "symbol"), _DOUBLED.get(symbol))


def comparison(left: Operand, right: Operand, orders: bool = False, coerced: bool = False) -> Fault | None:
    """`coerced`: as in `${…}`, which converts text to the other side's type if it can."""
    if isinstance(left.node, tree.Literal):
        left, right = right, left
    if not (left.shape.is_known and right.shape.is_known):
        return None
    if left.shape.kind == right.shape.kind:
        if orders and not coerced and left.shape.kind in ("boolean", "list", "context"):
            return Fault(f"{left}, which has no order", left.word)
        return None if orders else _never_equal(left, right)
    meant = right.written_as(left.shape.kind)
    if coerced and (meant or not right.text or left.shape.kind != "number"):
        return None
    # Quotes around a number would order it as text, in which "9" comes after "10".
    meant = None if orders and left.shape.kind == "string" else meant
    return Fault(f"{left} and {right}, so they cannot be compared", right.word, meant)


def _never_equal(left: Operand, right: Operand) -> Fault | None:
    choices, text = left.shape.choices, right.text
    if not choices or not text or text in choices or left.text is not None:
        return None
    near = slip_for(text, choices)
    message = f"{left.label} is never {right.label}, only {listed(map(written, choices))}"
    return Fault(message, right.word, near and written(near), "warning")


def stray_quotes(then: Operand, otherwise: Operand) -> Fault | None:
    """As in `if rush then "10" else 0`."""
    for one, other in ((then, otherwise), (otherwise, then)):
        if one.text and (meant := one.written_as(other.shape.kind)):
            return Fault(f"{one}, but the other branch gives {other.shape.words}", one.word, meant, "warning")
    return None


def arithmetic(operator: str, left: Operand, right: Operand) -> Shape | Fault:
    for one, other in ((left, right), (right, left)):
        kind = one.shape.kind
        joins = kind == "string" and operator == "+"
        if joins and other.shape.is_known and other.shape.kind != "string":
            message = f"{left} and {right}, so '+' cannot join them"
            if meant := one.written_as(other.shape.kind):
                return Fault(message, one.word, meant)
            return Fault(f"{message}; string(…) makes text of a value", other.word)
        if one.shape.is_known and not joins and kind not in ("number", *_TEMPORAL):
            return Fault(f"{one}, which '{operator}' cannot work on", one.word, one.written_as("number"))
    kinds = {left.shape.kind, right.shape.kind}
    if operator in "+-" and "number" in kinds and not kinds.isdisjoint(_TEMPORAL):
        advice = 'write a duration, such as duration("P3D")'
        return Fault(f"{left} and {right}, so '{operator}' cannot work on them; {advice}", right.word)
    if kinds == {"number"} or ("number" in kinds and operator in ("+", "-", "**")):
        return NUMBER
    return STRING if "string" in kinds else ANY


def coerced_arithmetic(operator: str, left: Operand, right: Operand) -> Shape:
    """`${…}` reads text as a number, but it also joins texts and works on dates and durations."""
    kinds = {left.shape.kind, right.shape.kind}
    is_numeric = kinds <= {"number", "string"} and (operator != "+" or "number" in kinds)
    return NUMBER if is_numeric or (operator in "+-" and "number" in kinds) else ANY
