"""Reading entry and exit criteria, and the case file that their on-parts may listen to."""

from typing import Literal

from kirto.engine.cmmn.lifecycle import CASE_FILE_EVENTS
from kirto.engine.cmmn.model import Criterion, FileItem, OnPart
from kirto.engine.cmmn.reading.index import ITEMS, Index, name_of
from kirto.engine.extensions import extensions, setting
from kirto.engine.xml import Element, local_name

EXIT_TYPES = {
    "activeInstances": frozenset({"active"}),
    "activeAndEnabledInstances": frozenset({"active", "enabled"}),
}
OUTCOMES: dict[str | None, Literal["exit", "complete", "forceComplete"]] = {
    "complete": "complete",
    "forceComplete": "forceComplete",
}
MANY = ("ZeroOrMore", "OneOrMore")


class Criteria:
    """Reads the criteria of one case, and notes each on-part so that its source can be checked later."""

    def __init__(self, index: Index, case: Element) -> None:
        self.index = index
        self.file = _case_file(index, case)
        self.plan_item_parts: list[tuple[Element, OnPart]] = []

    def of(self, owner: Element, item: str, *, exit: bool, stage: bool = False) -> tuple[Criterion, ...]:
        side = "exit" if exit else "entry"
        uses = [(each, each.get("sentryRef")) for each in owner.iterchildren(f"{{*}}{side}Criterion")]
        uses += [(owner, reference) for reference in owner.get(f"{side}CriteriaRefs", "").split()]
        criteria = []
        for number, (element, reference) in enumerate(uses, 1):
            sentry = self.index.find(reference, "sentry")
            if sentry is None:
                found = f"refers to the sentry '{reference}', which does not exist"
                self.index.findings.error(
                    element, f"the {side} criterion {found if reference else 'has no sentry'}"
                )
                continue
            parts, condition = self._parts(sentry), self.index.condition(sentry.find("{*}ifPart"))
            if not parts and condition is None:
                message = f"the {side} criterion has no on-part and no condition, so it is satisfied at once"
                self.index.findings.warning(element, message)
            criteria.append(
                Criterion(
                    (element is not owner and element.get("id")) or f"{item}.{side}{number}",
                    item,
                    exit,
                    parts,
                    condition,
                    remembers=setting(sentry, "triggerMode") != "onEvent",
                    states=EXIT_TYPES.get(setting(element, "exitType") or "") if exit else None,
                    outcome=OUTCOMES.get(setting(element, "exitEventType"), "exit") if stage else "exit",
                )
            )
        return tuple(criteria)

    def _parts(self, sentry: Element) -> tuple[OnPart, ...]:
        parts = [
            self.part(each) for each in sentry.iterchildren("{*}planItemOnPart", "{*}caseFileItemOnPart")
        ]
        for each in extensions(sentry, "variableOnPart"):
            event = each.findtext("{*}variableEvent", "").strip()
            parts.append(self.variable_part(each.get("variableName", ""), event))
            self._check_file_event(each, event)
        return tuple(parts)

    def part(self, element: Element) -> OnPart:
        """An on-part, or a timer's start trigger. One that cannot be read never occurs."""
        findings, reference = self.index.findings, element.get("sourceRef", "").strip()
        event = element.findtext("{*}standardEvent", "").strip()
        if local_name(element).startswith("caseFileItem"):
            if reference not in self.file:
                findings.error(element, f"the on-part listens to '{reference}', which is no case file item")
            self._check_file_event(element, event)
            return OnPart(reference, event)
        through = element.get("exitCriterionRef")
        criterion = self.index.find(through, "exitCriterion")
        if through and criterion is None:
            findings.error(element, f"the on-part refers to '{through}', which is no exit criterion")
        if criterion is not None:
            reference, event = reference or str(criterion.xpath("string(../@id)")), event or "exit"
        part = OnPart(reference, event, through)
        if self.index.find(reference, *ITEMS, "casePlanModel") is None:
            findings.error(element, f"the on-part listens to '{reference}', which is no plan item")
        else:
            self.plan_item_parts.append((element, part))
        return part

    def variable_part(self, name: str, event: str) -> OnPart:
        self.file.setdefault(f"${name}", FileItem(f"${name}", name, (name,), declared=False))
        return OnPart(f"${name}", event)

    def _check_file_event(self, element: Element, event: str) -> None:
        if event not in CASE_FILE_EVENTS:
            expected = ", ".join(sorted(CASE_FILE_EVENTS))
            self.index.findings.error(element, f"expected an event among {expected}; found '{event}'")


def _case_file(index: Index, case: Element) -> dict[str, FileItem]:
    elements = [each for each in case.iterfind("{*}caseFileModel//{*}caseFileItem") if each.get("id")]
    referrers: dict[str, list[str]] = {}
    for element in elements:
        id = element.get("id", "")
        edges = [(id, target) for target in element.get("targetRefs", "").split()]
        for source, target in edges + [(source, id) for source in element.get("sourceRef", "").split()]:
            if source not in referrers.setdefault(target, []):
                referrers[target].append(source)
    file: dict[str, FileItem] = {}
    paths: set[tuple[str, ...]] = set()
    for element in elements:
        id, definition = (
            element.get("id", ""),
            index.find(element.get("definitionRef"), "caseFileItemDefinition"),
        )
        # cmmn-js keeps the name that is typed on the shape in the item's definition.
        name = name_of(element) or (definition is not None and name_of(definition)) or id
        above = next(element.iterancestors("{*}caseFileItem"), None)
        parent = None if above is None else file.get(above.get("id", ""))
        path = (*parent.path, name) if parent else (name,)
        if path in paths:
            index.findings.error(element, f"two case file items are named '{name}', and so share a variable")
        paths.add(path)
        file[id] = FileItem(
            id,
            name,
            path,
            many=element.get("multiplicity") in MANY,
            in_list=parent is not None and (parent.many or parent.in_list),
            parent=parent.id if parent else None,
            children=tuple(own for child in element.iterfind("{*}children/*") if (own := child.get("id"))),
            referrers=tuple(referrers.get(id, ())),
        )
    return file
