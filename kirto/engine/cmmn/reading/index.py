"""A file's elements by id, and the small readings that every part of the reader needs."""

from kirto.engine.cmmn.model import Rule
from kirto.engine.expressions import Expression, condition_expression
from kirto.engine.extensions import Findings
from kirto.engine.xml import Element, local_name

ITEMS = ("planItem", "discretionaryItem")
SHOWN = (*ITEMS, "casePlanModel", "case", "caseFileItem", "entryCriterion", "exitCriterion")


class Index:
    def __init__(self, root: Element) -> None:
        self.findings = Findings()
        self.namespace = str(root.tag).partition("}")[0] + "}"
        self.elements: dict[str, Element] = {}
        # For a definition or a sentry: the first item or criterion that uses it.
        self._users: dict[str, Element] = {}
        for element in root.iter(f"{self.namespace}*"):
            id = element.get("id", "").strip()
            if id and self.elements.setdefault(id, element) is not element:
                first = self.elements[id]
                # Flowable's files give a plan item and its definition one id, or reuse that of a part.
                same = local_name(first) == local_name(element) and local_name(first) in SHOWN
                report = self.findings.error if same else self.findings.warning
                report(element, f"the id '{id}' is already used on line {first.sourceline}")
            if used := element.get("definitionRef") or element.get("sentryRef"):
                self._users.setdefault(used, element)

    def find(self, reference: str | None, *names: str) -> Element | None:
        """The element that an id or a qualified name stands for, if it is one of these kinds."""
        reference = (reference or "").strip()
        found = self.elements.get(reference, self.elements.get(reference.rpartition(":")[2]))
        return found if found is not None and local_name(found) in names else None

    def shown(self, id: str | None) -> str | None:
        """The id under which a diagram shows this element, or the one that it is a part of."""
        element = self.elements.get(id or "")
        for candidate in () if element is None else (element, *element.iterancestors()):
            user = self._users.get(candidate.get("id", ""))
            if local_name(candidate) in SHOWN and candidate.get("id"):
                return candidate.get("id")
            if user is not None and (shown := user.get("id") or user.xpath("string(../@id)")):
                return str(shown)
        return id

    def condition(self, holder: Element | None) -> Expression | None:
        """One that does not parse is a problem, and never holds in a scenario that goes on regardless."""
        condition = None if holder is None else holder.find("{*}condition")
        if condition is None or not (text := expression_text(condition)):
            return None
        return self.findings.condition(condition, text) or condition_expression("false")

    def rule(self, element: Element | None) -> Rule:
        """Absent means false; present without a condition means true."""
        return element is not None and (self.condition(element) or True)

    def roles(self, element: Element, attribute: str = "authorizedRoleRefs") -> tuple[str, ...]:
        """A role goes by its name, which is that of a group of users."""
        names = []
        for reference in element.get(attribute, "").split():
            role = self.find(reference, "role", "caseRoles")
            if role is None:
                self.findings.error(element, f"the case has no role '{reference}'")
            names.append(reference if role is None else name_of(role) or reference)
        return tuple(names)


def expression_text(element: Element | None) -> str:
    """CMMN 1.0 wraps the text in a `body`."""
    if element is None:
        return ""
    body = element.find("{*}body")
    own = "".join([element.text or "", *(child.tail or "" for child in element)])
    return (own if body is None else body.text or "").strip()


def name_of(element: Element) -> str:
    return " ".join(element.get("name", "").split())


def description_of(*elements: Element) -> str:
    texts = (
        text
        for element in elements
        for text in (
            "".join(element.xpath("*[local-name()='documentation']//text()")),
            element.get("description"),
        )
    )
    return next((text.strip() for text in texts if text and text.strip()), "")
