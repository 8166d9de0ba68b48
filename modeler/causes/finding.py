"""Finding an error's causes, by checking the file again without each of the parts near it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from lxml import etree
from msgspec import Struct

from kirto.engine import read_document
from kirto.engine.xml import Element, local_name, parse
from modeler.causes.parts import Parts, Path, id_in, label_of, path_of, place_of

MAX_TRIALS = 120
# All the trials together read about this much, so a large file gets fewer.
MAX_TRIED_BYTES = 24 * 1024 * 1024
MAX_FIELDS = 8

# An error is never caused by the settings of what a flow or an on-part leads to.
_ELSEWHERE = ("sourceRef", "targetRef", "attachedToRef", "planItemRef")
_LINKS = (*_ELSEWHERE, "definitionRef", "sentryRef")
_IDENTITY = ("id", "name")
_OTHER = "other1"


class Setting(Struct, frozen=True):
    """An attribute, or with none an element's text. `removable` says that the model is sounder without it."""

    place: str
    label: str
    path: Path
    namespace: str | None
    attribute: str | None
    value: str
    removable: bool


class Removal(Struct, frozen=True):
    """An element whose removal ends the error. `paths` has it and what depends on it."""

    label: str
    paths: list[Path]


class Causes(Struct, frozen=True):
    settings: list[Setting] = []
    removal: Removal | None = None


class Trial(NamedTuple):
    ends_it: bool
    is_clean: bool


def _counted(messages: Iterable[str]) -> Counter[str]:
    """A trial moves the lines, and renumbers the rules and rows."""
    return Counter(re.sub(r"\b(line|rule|row|column) [0-9]+", r"\1", each) for each in messages)


def causes_of(
    filename: str, content: bytes, element: str | None, message: str, check: Callable[[bytes], Iterable[str]]
) -> Causes:
    """`check` gives the messages of all a file's errors. Raises `Unreadable`."""

    def read(tried: bytes) -> list[str]:
        return [each.message for each in read_document(filename, tried).errors]

    # The checker waits until the reader finds no error, so mending the reader's last may bring out more.
    is_of_data = message not in read(content)
    search = _Search(content, message, check if is_of_data else read, is_of_data)
    return search.causes(element) if search.before[search.error] else Causes()


class _Search:
    def __init__(
        self, content: bytes, message: str, check: Callable[[bytes], Iterable[str]], is_of_data: bool
    ) -> None:
        self.is_of_data = is_of_data
        self.parts, self.message, self.check = Parts(parse(content)), message, check
        self.before, (self.error,) = _counted(check(content)), _counted([message])
        self.trials_left = min(MAX_TRIALS, MAX_TRIED_BYTES // len(content))
        # The settings that bear on the error, and whether each is likely to be the one at fault.
        self.settings: dict[Setting, bool] = {}
        # The elements whose removal ends the error, the innermost first, and whether it brings no other.
        self.removals: dict[Element, bool] = {}

    def causes(self, owner: str | None) -> Causes:
        root, near = self.parts.root, self._near(owner)
        for element in near:
            self._among([element])
        for outer in near[0].iterancestors() if near else ():
            self._try_settings(outer, only_named=True)
        if not self.settings and not self.removals:
            self._inside(root)
        for element in () if self.settings else near:
            self._try_other_values(element)
        likely = [each for each, is_likely in self.settings.items() if is_likely]
        settings = (likely or list(self.settings))[:MAX_FIELDS]
        is_enough = any(each.removable or each.attribute not in (*_LINKS, "id", "href") for each in settings)
        return Causes(settings, None if is_enough else self._removal())

    def _near(self, owner: str | None) -> list[Element]:
        """The element at fault, and what it refers to, such as a plan item's definition and sentries."""
        found = list(self.parts.by_id.get(owner or "", ()))
        for element in found:
            for inner in element.iter("*"):
                for name, value in inner.items():
                    if name.endswith("Ref") and name not in _ELSEWHERE:
                        named = self.parts.by_id.get(id_in(value), ())
                        found += (each for each in named if {each, *each.iterancestors()}.isdisjoint(found))
        return [each for each in found if each is not self.parts.root]

    def _try(self, content: Callable[[], bytes]) -> Trial:
        if self.trials_left <= 0:
            return Trial(False, False)
        self.trials_left -= 1
        after = _counted(self.check(content()))
        ends_it = after[self.error] < self.before[self.error]
        return Trial(ends_it, ends_it and not after - self.before)

    def _among(self, elements: Sequence[Element]) -> None:
        """By halves, since a table may have thousands of rules."""
        trial = self._try(lambda: self.parts.without(elements)) if elements else Trial(False, False)
        if trial.ends_it and len(elements) > 1:
            self._among(elements[: len(elements) // 2])
            self._among(elements[len(elements) // 2 :])
        elif trial.ends_it:
            self._inside(elements[0])
            self.removals[elements[0]] = trial.is_clean

    def _inside(self, element: Element) -> None:
        self._try_settings(element)
        children = list(element.iterchildren("*"))
        # Those that hold what the message quotes come first, in case the trials run out.
        quoting = [each for each in children if len(children) > 4 and self._holds_named(each)]
        self._among(quoting)
        if not any(self.removals.get(each) for each in quoting):
            tried = set(quoting)
            self._among([each for each in children if each not in tried])

    def _holds_named(self, element: Element) -> bool:
        return any(self._is_named("", text) for text in map(str, element.itertext()))

    def _is_named(self, label: str, value: str) -> bool:
        quoted = label not in _IDENTITY and value.strip() and f"'{value.strip()[:60]}" in self.message
        return bool(quoted or (label and re.search(rf"\b{re.escape(label)}\b", self.message)))

    def _try_settings(self, element: Element, only_named: bool = False) -> None:
        for key, value in self._settings_of(element).items():
            if not only_named or (key not in _IDENTITY and value in self.message):
                self._try_setting(element, key, value, _OTHER if key == "id" else None)

    def _try_other_values(self, element: Element) -> None:
        """For what is wrong by being empty, or by being the same as another."""
        for inner in element.iter("*"):
            if local_name(inner) == "text" and not (inner.text or "").strip():
                self._try_setting(inner, None, "", _OTHER)
            elif name := inner.get("name"):
                self._try_setting(inner, "name", name, _OTHER, only_clean=True)

    def _settings_of(self, element: Element) -> dict[str | None, str]:
        """Ids and links bear on most errors, and so are left out unless the error may be about them."""
        written: dict[str | None, str] = {key: value for key, value in element.items() if key != "id"}
        if self.is_of_data:
            written = {key: value for key, value in written.items() if key not in _LINKS}
        if not len(element) and (element.text or "").strip():
            written[None] = element.text or ""
        if re.search(r"\b(no|an|the) id\b", self.message):
            written["id"] = element.get("id", "")
        return written

    def _try_setting(
        self, element: Element, key: str | None, value: str, other: str | None, only_clean: bool = False
    ) -> None:
        trial = self._try(lambda: self.parts.with_setting(element, key, other))
        if trial.is_clean if only_clean else trial.ends_it:
            name = etree.QName(key) if key else None
            namespace, attribute = (name.namespace, name.localname) if name else (None, None)
            label, removable = attribute or "text", trial.is_clean and key not in (None, *_IDENTITY)
            setting = Setting(
                place_of(element), label, path_of(element), namespace, attribute, value, removable
            )
            self.settings[setting] = trial.is_clean or self._is_named(label, value)

    def _removal(self) -> Removal | None:
        """The innermost that brings no other error or, if there is no field either, the innermost."""
        parts = [
            each for each in self.removals if local_name(each) != "text" and each not in self.parts.wholes
        ]
        clean = [each for each in parts if self.removals[each]]
        for element in clean or ([] if self.settings else parts):
            return Removal(label_of(element), list(map(path_of, self.parts.with_dependents([element]))))
        return None
