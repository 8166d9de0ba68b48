"""What a reader collects beside the model: problems, and the other definitions that the model names."""

from collections.abc import Callable

from kirto.engine import semantics, timers
from kirto.engine.calendars import NO_CALENDAR
from kirto.engine.documents import Kind, Problem, Reference, Use
from kirto.engine.expressions import (
    Expression,
    ExpressionSyntaxError,
    LenientExpression,
    condition_expression,
    value_expression,
)
from kirto.engine.expressions.doubts import java_doubts
from kirto.engine.expressions.juel import OPENING
from kirto.engine.extensions.lookup import ZEEBE, attribute, extension, is_camunda_8, is_in, setting
from kirto.engine.feel.functions import working_time
from kirto.engine.semantics import Change, has
from kirto.engine.xml import KIRTO, Element, local_name

_CALENDAR = f"{{{KIRTO}}}calendar"
# The elements that a diagram shows are the ones that a problem is marked on.
_UNSHOWN = ("EventDefinition", "Characteristics", "Expression", "Condition", "condition", "Cardinality")


def owner_of(element: Element) -> str | None:
    """The id of the model element that a setting or an expression belongs to."""
    for candidate in (element, *element.iterancestors()):
        name = local_name(candidate)
        if candidate.get("id") and not name.endswith(_UNSHOWN) and not name.startswith("time"):
            return candidate.get("id")
        if name == "timerEventListener":
            return candidate.get("id")
    return None


class Findings:
    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.uses: list[Use] = []
        self.in_titles: set[str] = set()

    def error(self, element: Element, message: str) -> None:
        self.problems.append(Problem("error", owner_of(element), element.sourceline, message))

    def warning(self, element: Element, message: str) -> None:
        self.problems.append(Problem("warning", owner_of(element), element.sourceline, message))

    def errors_since(self, count: int) -> str | None:
        """The first error after the first `count` problems."""
        return next((each.message for each in self.problems[count:] if each.severity == "error"), None)

    def use(self, element: Element, kind: Kind, key: str, optional: bool = False) -> None:
        """Note a definition to pin. It is pinned when the case starts, so its name cannot be computed."""
        if key.startswith("=") or "${" in key or "#{" in key:
            self.error(element, f"expected the {kind}'s name; found the expression '{key}'")
        else:
            self.uses.append(Use(Reference(kind, key), owner_of(element), element.sourceline, optional))

    def value(self, element: Element, text: str | None) -> Expression | None:
        """`=FEEL`, `${…}` or literal text. None if there is no text or it does not parse."""
        return self._parsed(element, text, value_expression)

    def computed(self, element: Element, text: str | None) -> Expression | None:
        """The expression that stands in the place of a code, a job type or a count, if one does."""
        marked = text and (text.startswith("=") or "${" in text or "#{" in text)
        return (
            self.value(element, text) if marked and semantics.has(semantics.Change.COMPUTED_CODES) else None
        )

    def condition(self, element: Element, text: str | None) -> Expression | None:
        """The same, except that text with no marker is FEEL."""
        return self._parsed(element, (text or "").strip() or None, condition_expression)

    def formula(self, element: Element, text: str | None) -> Expression | None:
        """As `condition`, for a result that may well be null."""
        found = self.condition(element, text)
        return LenientExpression(found, is_condition=False) if isinstance(found, LenientExpression) else found

    def calendar(self, element: Element, named: str | None = None) -> tuple[str | None, bool]:
        """The calendar that an element counts in, and whether it is named there and not only the default."""
        if not has(Change.WORKING_TIME):
            return None, False
        around = (element, *element.iterancestors())
        own = named or next(filter(None, (attribute(each, _CALENDAR) for each in around)), None)
        defaults = (attribute(extension(each, "caseSettings"), "calendar") for each in around)
        name = own or next(filter(None, defaults), None)
        if name in (None, NO_CALENDAR):
            return None, False
        if own:
            self.use(element, "calendar", own)
        return name, own is not None

    def timer(self, element: Element, text: str, calendar: str | None = None) -> timers.Timer | None:
        """A timer, in the zone and the calendar of the element or of the nearest one around it."""
        expression = self.value(element, text.strip())
        if expression is None:
            return None
        zone = next(filter(None, (setting(e, "timeZone") for e in (element, *element.iterancestors()))), None)
        spring = has(Change.CRON_DIALECTS) and is_camunda_8(element)
        if problem := timers.check(
            "PT1S" if expression.literal is None else expression.literal, zone, spring
        ):
            self.error(element, f"the timer cannot be read: {problem}")
        return timers.Timer(expression, zone, spring, *self.calendar(element, calendar))

    def _parsed(
        self, element: Element, text: str | None, parse: Callable[[str], Expression]
    ) -> Expression | None:
        if text is None:
            return None
        try:
            expression = parse(text)
        except ExpressionSyntaxError as error:
            self.error(element, f"the expression '{text[:120]}' does not parse: {error}")
            return None
        if expression.literal is not None:
            return expression
        for name in working_time.calendars_in(expression.tree) if expression.needs_host else ():
            if name is None:
                self.error(element, working_time.UNNAMED)
            else:
                self.use(element, "calendar", name)
        is_feel = text.lstrip().startswith("=") or not OPENING.search(text)
        for doubt in dict.fromkeys(() if is_feel else java_doubts(expression.tree)):
            self.warning(element, f"in the expression '{text[:120]}', {doubt}")
        is_condition = parse is condition_expression
        if (
            is_feel
            and has(Change.UNSET_IS_NULL)
            and (is_in(element, ZEEBE) or (is_condition and is_camunda_8(element)))
        ):
            return LenientExpression(expression, is_condition)
        return expression
