"""What the parts of the reader share while one process is compiled."""

from functools import cached_property

from kirto.engine.bpmn.model import Element
from kirto.engine.extensions import Findings
from kirto.engine.xml import Element as Xml

BPMN = "{http://www.omg.org/spec/BPMN/20100524/MODEL}"


def child(xml: Xml, name: str) -> Xml | None:
    return next(xml.iterchildren(BPMN + name), None)


def name_of(xml: Xml) -> str:
    """A label on one line."""
    return " ".join(xml.get("name", "").split())


class Reading(Findings):
    def __init__(self, by_id: dict[str, Xml]) -> None:
        super().__init__()
        self.by_id = by_id
        self.sources: dict[Element, Xml] = {}

    def id_in(self, reference: str | None) -> str:
        """References are qualified names, so one may carry a prefix that the id does not."""
        reference = (reference or "").strip()
        return reference if reference in self.by_id else reference.rpartition(":")[2]

    def find(self, reference: str | None) -> Xml | None:
        return self.by_id.get(self.id_in(reference))

    def refuse(self, element: Element, reason: str, at: Xml | None = None) -> None:
        """The element cannot run."""
        self.error(self.sources[element] if at is None else at, reason)
        element.defect = element.defect or reason

    def associated(self, id: str) -> list[str]:
        """The ids at the other end of an element's associations."""
        return self._associations.get(id, [])

    @cached_property
    def _associations(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for xml in next(iter(self.sources.values())).getroottree().iter(BPMN + "association"):
            source, target = self.id_in(xml.get("sourceRef")), self.id_in(xml.get("targetRef"))
            found.setdefault(source, []).append(target)
            found.setdefault(target, []).append(source)
        return found
