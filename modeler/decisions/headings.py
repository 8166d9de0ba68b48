"""What the headings of a sheet make of its columns.

A heading reads `Hit policy: UNIQUE`, `Input: amount (number)`, `Output: limit` or `Note`. Plain headings do
too: one that a column of the table already has is that column, and of the rest the last is the output.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from kirto.engine.dmn.source import child, children, name_of, text_of
from kirto.engine.dmn.table import AGGREGATIONS, POLICIES
from kirto.engine.feel import ExpressionSyntaxError, tree
from kirto.engine.feel.functions import FUNCTIONS
from kirto.engine.feel.parser import parse
from kirto.engine.xml import Element, local_name
from modeler.decisions.cells import MARKER, Place, type_shown
from modeler.decisions.grid import SheetError, address

TYPES = (
    *("string", "number", "boolean", "date", "time", "dateTime", "dayTimeDuration", "yearMonthDuration"),
    *("date and time", "integer", "long", "double"),
)
_HEADING = re.compile(rf"(?:(in|out)(?:put)? *: *)?(.*?)(?: \(({'|'.join(TYPES)})\))?", re.IGNORECASE)
_NOTES = re.compile(r"(note|comment|description|annotation|remark)s?", re.IGNORECASE)
_NUMBERING = ("", "#", "no", "no.", "nr", "nr.", "rule", "rule #", "rule no", "rule no.")
_BOUND = re.compile(r"\b(?:(min|minimum|from)|max|maximum|up to|to)\b\.?", re.IGNORECASE)
_POLICIES = {
    **{spelling: (policy, "") for policy in POLICIES for spelling in (policy, policy[0])},
    **{f"COLLECT {name}": ("COLLECT", name) for name in AGGREGATIONS},
    **{f"C{sign}": ("COLLECT", name) for sign, name in zip("+#<>", AGGREGATIONS, strict=True)},
}

Role = Literal["input", "output", "note", "skip"]


@dataclass
class Column:
    """`told` says that its heading, the table or the person who imports gave its role."""

    index: int
    name: str
    role: Role = "input"
    type: str = ""
    told: bool = False
    old: Element | None = None


def typed_part(column: Element) -> Element:
    """What carries a column's typeRef."""
    expression = child(column, "inputExpression")
    return column if expression is None else expression


def type_of(column: Element) -> str:
    name = typed_part(column).get("typeRef", "").rpartition(":")[2]
    return name if name in TYPES else ""


def title_of(column: Element) -> str:
    return " ".join((text_of(typed_part(column)) or name_of(column) or column.get("label", "")).split())


def heading_of(column: Element, type: str) -> str:
    """The heading that reads back as this column."""
    title = title_of(column)
    if local_name(column) == "input" and text_of(typed_part(column)) and expression_of(title, True) != title:
        title = f"{MARKER} {title}"
    return f"{local_name(column).title()}: {title} ({type})".removesuffix(" ()")


def expression_of(name: str, told: bool) -> str:
    """`Age (years)` and `Customer-type` name a variable. After `Input:`, `count(items)` is FEEL."""
    if name.startswith(MARKER):
        return name.removeprefix(MARKER).strip()
    try:
        node: tree.Node | None = parse(name)
    except ExpressionSyntaxError:
        node = None
    match node:
        case tree.Name():
            return name
        case tree.Path() if re.fullmatch(r"\w+(\.\w+)+", name):
            return name
        case tree.Call(tree.Name(function)) if told and function in FUNCTIONS and f"{function}(" in name:
            return name
        case tree.Operation(operator) if told and not operator.isalpha() and f" {operator} " in name:
            return name
    return f"`{name.replace('`', '')}`"


def unclear_heading(row: int, index: int, message: str) -> SheetError:
    return SheetError("A heading is not clear.", [f"{address(row, index)}: {message}."])


def _spellings(column: Element) -> tuple[str, ...]:
    title = title_of(column).casefold()
    return title, title.strip("`"), f"{MARKER} {title}", column.get("label", title).casefold()


def take_first_heading(table: Element, row: int, headings: dict[int, str], numbered: bool) -> bool:
    """Removes a first column that is no part of the rules, and says so. It may set the hit policy.

    `numbered` says that the column counts the rules, so a heading `U` is a hit policy.
    """
    first = min(headings)
    heading = headings[first]
    policy = re.sub(r"^HIT POLICY *:? *", "", heading.upper())
    old = children(table, "input") + children(table, "output")
    known = heading and any(heading.casefold() in _spellings(column) for column in old)
    spelled_out = heading.upper().startswith("HIT POLICY")
    if policy in _POLICIES and (spelled_out or (numbered and len(headings) > 2 and not known)):
        table.set("hitPolicy", _POLICIES[policy][0])
        table.attrib.pop("aggregation", "")
        if _POLICIES[policy][1]:
            table.set("aggregation", _POLICIES[policy][1])
    elif spelled_out:
        raise unclear_heading(row, first, f"expected a hit policy of {', '.join(POLICIES)}")
    elif known or heading.lower() not in (*_NUMBERING, *("id", "rule id", "row") * (len(headings) > 2)):
        return False
    elif not numbered:
        headings[first] = heading if heading.lower() == "id" else "Note"
        return False
    del headings[first]
    return True


def columns_of(
    table: Element, row: int, headings: dict[int, str], roles: Sequence[Role], types: Sequence[str]
) -> list[Column]:
    """`roles` and `types`, if given, have an item for each column, and come before what its heading says."""
    if {len(roles), len(types)} - {0, len(headings)}:
        raise SheetError(f"Expected a role or a type for each of the sheet's {len(headings)} columns.")
    old, columns = children(table, "input") + children(table, "output"), []
    for place, (index, heading) in enumerate(headings.items()):
        if not heading or not (found := _HEADING.fullmatch(heading)):
            raise unclear_heading(row, index, "the column has cells but no heading")
        kind = next((name for name in TYPES if name.lower() == (found[3] or "").lower()), "")
        column = Column(index, found[2].strip(), type=(types[place] if types else "") or kind)
        if roles or found[1]:
            column.role = roles[place] if roles else "input" if found[1].lower() == "in" else "output"
            column.told = True
        elif type_shown(heading, Place(True, "")) in ("number", "date"):
            raise unclear_heading(row, index, f"expected a heading, found the value '{heading}'")
        for each in old:
            if column.name.casefold() in _spellings(each) and (
                not column.told or column.role == local_name(each)
            ):
                column.old, column.told = each, True
                column.role = "input" if local_name(each) == "input" else "output"
                old.remove(each)
                break
        if not column.told and _NOTES.fullmatch(column.name):
            column.role, column.told = "note", True
        if column.role == "input" and column.old is None and found[1]:
            column.name = _marked(column.name)
        columns.append(column)
    plain = [column for column in columns if not column.told]
    if plain and len(columns) == 1:
        raise unclear_heading(
            row, plain[0].index, f"expected the headings of a table, found only '{plain[0].name}'"
        )
    if plain and not any(column.role == "output" for column in columns):
        plain[-1].role = "output"
    return columns


def _marked(name: str) -> str:
    """A heading after `Input:`, such that it needs that prefix no longer."""
    expression = expression_of(name, told=True)
    return name if expression == expression_of(name, told=False) else f"{MARKER} {expression}"


def check_roles(columns: list[Column], row: int) -> None:
    outputs = [column for column in columns if column.role == "output"]
    if not outputs:
        raise unclear_heading(
            row, columns[0].index, "no column is an output; start one's heading with 'Output:'"
        )
    for place, column in enumerate(outputs):
        if column.name in (each.name for each in outputs[:place]):
            raise unclear_heading(row, column.index, f"two outputs are named '{column.name}'")
    lower: dict[str, str] = {}
    for column in (each for each in columns if each.role == "input" and not each.told):
        if column.index > outputs[0].index:
            message = f"start '{column.name}' with 'Input:' or 'Output:', or call it 'Note'"
            raise unclear_heading(row, column.index, message)
        if (bound := _BOUND.search(column.name)) and column.type not in ("string", "boolean"):
            subject = _BOUND.sub("", column.name).strip().casefold()
            if bound[1]:
                lower[subject] = column.name
            elif subject in lower:
                both = f"'{lower[subject]}' and '{column.name}' may be the two ends of a range"
                message = f"{both}; write it in one column, as [100..500), or start each with 'Input:'"
                raise unclear_heading(row, column.index, message)
