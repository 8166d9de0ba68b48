"""The parts of a model file: where they are, what people call them, and what goes when one is removed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy

from lxml import etree

from kirto.engine.xml import Element, local_name

# The place of an element among its parent's elements, and so on from the root.
Path = tuple[int, ...]

# An element with one of these attributes, or with one of these names, means nothing without what it names.
_NEEDS = (
    *("bpmnElement", "cmmnElementRef", "dmnElementRef", "sourceCMMNElementRef", "targetCMMNElementRef"),
    *("sourceRef", "targetRef", "attachedToRef", "definitionRef", "sentryRef", "href"),
)
_MENTIONS = ("incoming", "outgoing", "flowNodeRef")
_HOLDERS = ("extensionElements", "itemControl", "defaultControl")
_NAMES = {"inputEntry": "input cell", "outputEntry": "output cell", "ioMapping": "mapping"}


def path_of(element: Element) -> Path:
    parent = element.getparent()
    return () if parent is None else (*path_of(parent), parent.index(element))


def at(root: Element, path: Path) -> Element:
    for index in path:
        root = root[index]
    return root


def label_of(element: Element) -> str:
    name, parent = local_name(element), element.getparent()
    words = _NAMES.get(name) or re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()
    variable = element.find("{*}variable")
    if called := element.get("name") or (variable is not None and variable.get("name")):
        return f"{words} '{' '.join(called.split())}'"
    twins = [] if parent is None else parent.findall(str(element.tag))
    return f"{words} {twins.index(element) + 1}" if len(twins) > 1 else words


def place_of(element: Element) -> str:
    """The way to it from the nearest element that has an id and a name."""
    labels = []
    for each in (element, *element.iterancestors()):
        if local_name(each) not in (*_HOLDERS, "text"):
            labels.append(label_of(each))
        if (each.get("id") and each.get("name")) or len(path_of(each)) < 2:
            break
    return " › ".join(dict.fromkeys(reversed(labels)))


def id_in(reference: str | None) -> str:
    return re.split("[#:]", (reference or "").strip())[-1]


class Parts:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.wholes = [*root.iterchildren("{*}process", "{*}case"), *root.iter("{*}casePlanModel")]
        self.by_id: dict[str, list[Element]] = defaultdict(list)
        self._needing: dict[str, list[Element]] = defaultdict(list)
        for element in root.iter("*"):
            if id := element.get("id"):
                self.by_id[id].append(element)
            needed = [element.text] if local_name(element) in _MENTIONS else map(element.get, _NEEDS)
            for reference in filter(None, needed):
                self._needing[id_in(reference)].append(element)

    def with_dependents(self, elements: Sequence[Element]) -> list[Element]:
        """These, and the flows, shapes and requirements that would be left naming nothing."""
        found = dict.fromkeys(elements)
        for element in (queue := list(elements)):
            for each in self._dependents(element):
                if each not in found:
                    found[each] = None
                    queue.append(each)
        return [each for each in found if not any(outer in found for outer in each.iterancestors())]

    def _dependents(self, element: Element) -> Iterator[Element]:
        for id in filter(None, (inner.get("id") for inner in element.iter("*"))):
            for each in self._needing.get(id, ()) if len(self.by_id[id]) == 1 else ():
                parent = each.getparent()
                yield parent if parent is not None and local_name(parent).endswith("Requirement") else each

    def without(self, elements: Sequence[Element]) -> bytes:
        copy = deepcopy(self.root)
        for element in [at(copy, path_of(each)) for each in self.with_dependents(elements)]:
            if (parent := element.getparent()) is not None:
                parent.remove(element)
        return etree.tostring(copy)

    def with_setting(self, element: Element, attribute: str | None, value: str | None) -> bytes:
        """With no `attribute`, the element's text is set."""
        changed = at(copy := deepcopy(self.root), path_of(element))
        if attribute is None:
            changed.text = value
        elif value is None:
            del changed.attrib[attribute]
        else:
            changed.set(attribute, value)
        return etree.tostring(copy)
