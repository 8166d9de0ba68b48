"""The places in a file where a name can stand."""

import re
from collections.abc import Callable, Collection
from typing import Literal

from msgspec import Struct

from kirto.engine import Reference
from modeler.renaming.expressions import Renamer, Spelling

# "sets" gives a variable its name, and "path" and "paths" read variables with no expression around them.
# "logic name" is what a decision is called within its file. The last four name another definition.
Holds = (
    Spelling
    | Literal["sets", "path", "paths", "notBy", "code", "logic name", "form", "decision", "process", "case"]
)


class Site(Struct):
    holds: Holds
    text: str
    write: Callable[[str], None]
    # The id and the name of the element or field that it is in.
    owner: str
    label: str
    # The called model, if it is that one's variable that is meant.
    callee: Reference | None = None
    # Names that mean something else here.
    shadowed: Collection[str] = ()
    # The beginnings of its path that are written at another site.
    fixed: Collection[str] = ()

    def renamed(self, renamer: Renamer) -> str:
        if renamer.old in self.fixed or renamer.old.partition(".")[0] in self.shadowed:
            return self.text
        match self.holds:
            case "sets" | "path" | "logic name":
                return renamer.path(self.text)
            case "paths":
                return ",".join(map(renamer.path, self.text.split(",")))
            case "notBy":
                split = re.search(r"(?:^|(?<=,))(?=\s*=)|$", self.text)
                at = split.start() if split else 0
                return "".join(renamer.expression(part, "value") for part in (self.text[:at], self.text[at:]))
            case "code":
                renamer.doubts += bool(renamer.pattern.search(self.text))
            case "value" | "condition" | "logic" | "tests" | "template":
                return renamer.expression(self.text, self.holds)
        return self.text


class Element(Struct, frozen=True):
    """Something that others know by its id. A scenario may also know it by its name."""

    kind: Literal["element", "decision", "form"]
    id: str
    name: str
    type: str


class Table(Struct, frozen=True):
    decision: str
    outputs: tuple[str, ...]
    gives_list: bool


class File(Struct):
    """A file taken apart. `written` puts it together again, with what was written to its sites."""

    sites: list[Site]
    elements: list[Element]
    written: Callable[[], bytes]
    # The called models that take or give all variables, and so share their names.
    sharing: Collection[Reference] = ()
    # The decisions that it calls, each with the variable that keeps the result, if one is named.
    results: Collection[tuple[str, str | None]] = ()
    # By the name of a decision, the table that it is.
    tables: dict[str, Table] = {}
