"""A decision table to and from the rows of a spreadsheet.

The first row names the columns: `Hit policy: UNIQUE`, `Input: amount (number)`, `Output: limit`, `Note`.
Plain headings do too: one that a column of the table already has is that column, and of the rest the
last is the output. Importing replaces the table's columns and rules, and leaves the rest of the file alone.
"""

from __future__ import annotations

import re
from copy import deepcopy
from dataclasses import dataclass
from itertools import count
from typing import Literal

from lxml import etree

from kirto.engine.dmn.files import File
from kirto.engine.dmn.graph import Decision
from kirto.engine.dmn.source import child, children, key_of, name_of, text_of
from kirto.engine.dmn.table import AGGREGATIONS, POLICIES
from kirto.engine.feel import ExpressionSyntaxError, tree
from kirto.engine.feel.parser import parse
from kirto.engine.xml import Element, local_name
from modeler.decisions.cells import Place, Unclear, read_cell, type_shown, write_cell
from modeler.decisions.grid import Grid, SheetError, address

MAX_MESSAGES = 20

_TYPES = (
    "string|number|boolean|date|time|dateTime|date and time|dayTimeDuration|yearMonthDuration"
    "|integer|long|double"
)
_HEADING = re.compile(rf"(?:(in|out)(?:put)? *: *)?(.*?)(?: \(({_TYPES})\))?", re.IGNORECASE | re.DOTALL)
_NOTES = ("note", "notes", "comment", "comments", "description", "annotation", "annotations")
_NUMBERING = ("", "#", "no", "no.", "nr", "nr.", "rule", "rule #", "rule no", "rule no.")
_POLICIES = {
    **{spelling: (policy, "") for policy in POLICIES for spelling in (policy, policy[0])},
    **{f"COLLECT {name}": ("COLLECT", name) for name in AGGREGATIONS},
    **{f"C{sign}": ("COLLECT", name) for sign, name in zip("+#<>", AGGREGATIONS, strict=True)},
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

Role = Literal["input", "output", "note"]


@dataclass
class _Column:
    index: int
    role: Role | None
    name: str
    type: str
    old: Element | None = None


def _table_in(file: File, decision: str) -> Element:
    for owner in file.root:
        if key_of(owner) == decision:
            logic = child(owner, "encapsulatedLogic")
            if (table := child(owner if logic is None else logic, "decisionTable")) is not None:
                return table
    raise SheetError(f"The file has no decision table '{decision}'.")


def _typed(column: Element) -> Element:
    """What carries a column's typeRef."""
    expression = child(column, "inputExpression")
    return column if expression is None else expression


def _type_of(column: Element) -> str:
    name = _typed(column).get("typeRef", "").rpartition(":")[2]
    return name if name in _TYPES.split("|") else ""


def _title(column: Element) -> str:
    return text_of(_typed(column)) or name_of(column) or column.get("label", "")


def _place(role: str | None, type: str) -> Place:
    return Place(role == "input", "number" if type in ("integer", "long", "double") else type)


def export_rows(file: File, decision: str) -> list[list[str]]:
    table = _table_in(file, decision)
    columns = children(table, "input") + children(table, "output")
    places = [_place(local_name(column), _type_of(column)) for column in columns]
    policy = f"Hit policy: {table.get('hitPolicy', 'UNIQUE')} {table.get('aggregation', '')}".strip()
    headings = [
        f"{local_name(column).title()}: {_title(column)} ({_type_of(column)})".removesuffix(" ()")
        for column in columns
    ]
    rows = [[policy, *headings, "Note"]]
    for number, rule in enumerate(children(table, "rule"), 1):
        entries = children(rule, "inputEntry") + children(rule, "outputEntry")
        if len(entries) != len(columns):
            raise SheetError(f"Rule {number} has {len(entries)} entries for {len(columns)} columns.")
        description = child(rule, "description")
        notes = [(description.text or "").strip() if description is not None else ""]
        notes += map(text_of, children(rule, "annotationEntry"))
        cells = map(write_cell, map(text_of, entries), places)
        rows.append([str(number), *cells, "; ".join(filter(None, notes))])
    return rows


def import_rows(file: File, decision: str, grid: Grid) -> tuple[bytes, int]:
    """The file with that table replaced, and how many rules it now has."""
    table = _table_in(file, decision)
    if not grid.rows:
        raise SheetError("The file is empty.")
    top = next((number for number, row in grid.rows.items() if len(row) > 1), min(grid.rows))
    body = {number: row for number, row in grid.rows.items() if number > top}
    width = max(map(len, grid.rows.values()))
    for number, row in grid.rows.items():
        row += [""] * (width - len(row))
        if faulty := [address(number, index) for index, cell in enumerate(row) if _NOT_XML.search(cell)]:
            raise SheetError("A cell cannot be read.", [f"{faulty[0]}: it holds a control character."])
    used = [
        index for index in range(width) if grid.rows[top][index] or any(row[index] for row in body.values())
    ]
    numbered = all(row[used[0]] in ("", str(rule)) for rule, row in enumerate(body.values(), 1))
    columns = _columns(table, top, {index: grid.rows[top][index] for index in used}, numbered)
    names = _variables(file, decision) | {column.name for column in columns if column.role == "input"}
    messages: list[tuple[int, int, str]] = []
    entries = {column.index: _entries(column, body, names, grid, messages) for column in columns}
    if messages:
        listed = [f"{address(row, index)}: {text}." for row, index, text in sorted(messages)[:MAX_MESSAGES]]
        summary = "A cell is" if len(messages) == 1 else f"{len(messages)} cells are"
        raise SheetError(f"{summary} not clear, so nothing was imported.", listed)
    _rewrite(table, columns, entries, len(body))
    return etree.tostring(file.root, xml_declaration=True, encoding="UTF-8"), len(body)


def _variables(file: File, decision: str) -> set[str]:
    element = file.alone.elements[decision]
    names = {path[0] for path, _ in element.requires}
    if isinstance(element, Decision):
        return names | element.undeclared.keys() | element.borrowed.keys()
    return names | set(element.logic.parameters if isinstance(element.logic, tree.FunctionOf) else ())


def _columns(table: Element, row: int, headings: dict[int, str], numbered: bool) -> list[_Column]:
    """`numbered` says that the first column counts the rules, so a heading `U` is a hit policy."""

    def refuse(index: int, message: str) -> SheetError:
        return SheetError("A heading is not clear.", [f"{address(row, index)}: {message}."])

    first = min(headings)
    policy = re.sub(r"^HIT POLICY *:? *", "", headings[first].upper())
    old = children(table, "input") + children(table, "output")
    known = headings[first].casefold() in (_title(column).casefold() for column in old)
    spelled_out = headings[first].upper().startswith("HIT POLICY")
    if policy in _POLICIES and (spelled_out or (numbered and len(headings) > 2 and not known)):
        table.set("hitPolicy", _POLICIES[policy][0])
        table.attrib.pop("aggregation", "")
        if _POLICIES[policy][1]:
            table.set("aggregation", _POLICIES[policy][1])
        del headings[first]
    elif spelled_out:
        raise refuse(first, f"expected a hit policy of {', '.join(POLICIES)}")
    elif headings[first].lower() in _NUMBERING and not known:
        headings[first] = "Note"
        if numbered:
            del headings[first]
    columns = []
    for index, heading in headings.items():
        if not heading or not (found := _HEADING.fullmatch(heading)):
            raise refuse(index, "the column has cells but no heading")
        role: Role | None = None if not found[1] else "input" if found[1].lower() == "in" else "output"
        kind = next((name for name in _TYPES.split("|") if name.lower() == (found[3] or "").lower()), "")
        column = _Column(index, role, found[2].strip(), kind)
        for each in old:
            spellings = (_title(each).casefold(), each.get("label", "").casefold())
            if column.name.casefold() in spellings and role in (None, local_name(each)):
                column.old, column.role = each, "input" if local_name(each) == "input" else "output"
                old.remove(each)
                break
        if column.role is None and column.name.lower() in _NOTES:
            column.role = "note"
        columns.append(column)
    plain = [column for column in columns if column.role is None]
    if plain and len(columns) == 1:
        raise refuse(first, f"expected the headings of a table, found only '{plain[0].name}'")
    if plain and not any(column.role == "output" for column in columns):
        plain.pop().role = "output"
    outputs = [column.index for column in columns if column.role == "output"]
    if not outputs:
        raise refuse(first, "no column is an output; start one's heading with 'Output:'")
    for column in plain:
        if column.index > outputs[0]:
            raise refuse(column.index, f"start '{column.name}' with 'Input:' or 'Output:', or call it 'Note'")
        column.role = "input"
    return columns


def _entries(
    column: _Column,
    body: dict[int, list[str]],
    names: set[str],
    grid: Grid,
    messages: list[tuple[int, int, str]],
) -> list[str]:
    cells = {number: row[column.index] for number, row in body.items()}
    if column.role == "note":
        return list(cells.values())
    place = _place(column.role, "")._replace(names=names - {column.name}, decimal_comma=grid.decimal_comma)
    if not column.type:
        types = {cell: type_shown(cell, place) for cell in set(cells.values())}
        shown = {number: types[cell] for number, cell in cells.items() if types[cell]}
        declared = "" if column.old is None else _type_of(column.old)
        # Editors give a new column the type string, which says little if no cell agrees with it.
        if declared and (declared != "string" or "string" in shown.values() or _holds_text(column.old)):
            column.type = declared
        elif shown:
            (first, column.type), *others = shown.items()
            if odd := next((number for number, kind in others if kind != column.type), None):
                mixed = (
                    f"'{cells[odd]}' is a {shown[odd]}, but {address(first, column.index)} is a {column.type}"
                )
                messages.append(
                    (odd, column.index, f"{mixed}; if both are text, add ' (string)' to the heading")
                )
                return []
    place = place._replace(type=_place(column.role, column.type).type)
    read: dict[str, str] = {}
    for number, cell in cells.items():
        try:
            if cell not in read:
                read[cell] = read_cell(cell, place)
        except Unclear as error:
            messages.append((number, column.index, str(error)))
    return [read.get(cell, "") for cell in cells.values()]


def _holds_text(column: Element | None) -> bool:
    if column is None or (table := column.getparent()) is None:
        return False
    index = children(table, local_name(column)).index(column)
    entries = (
        children(rule, f"{local_name(column)}Entry")[index : index + 1] for rule in children(table, "rule")
    )
    return any('"' in text_of(entry) for found in entries for entry in found)


def _expression(heading: str) -> str:
    """A heading such as `Amount in €` is no FEEL, so it becomes a quoted name."""
    try:
        node = parse(heading)
    except ExpressionSyntaxError:
        return f"`{heading.replace('`', '')}`"
    return heading if tree.free_names(node) else f"`{heading}`"


def _rewrite(table: Element, columns: list[_Column], entries: dict[int, list[str]], rules: int) -> None:
    namespace = etree.QName(table).namespace
    taken = {element.get("id") for element in table.getroottree().iter()}
    ids = (id for number in count(1) if (id := f"imported_{number}") not in taken)

    def add(parent: Element, name: str, text: str | None = None) -> Element:
        element = etree.SubElement(parent, f"{{{namespace}}}{name}", id=next(ids))
        if text is not None:
            etree.SubElement(element, f"{{{namespace}}}text").text = text
        return element

    for element in list(table):
        if local_name(element) in ("input", "output", "annotation", "rule"):
            table.remove(element)
    ordered = [column for role in ("input", "output") for column in columns if column.role == role]
    for column in ordered:
        if column.old is not None:
            table.append(element := deepcopy(column.old))
        elif column.role == "input":
            (element := add(table, "input")).set("label", column.name)
            add(element, "inputExpression", _expression(column.name))
        else:
            (element := add(table, "output")).set("name", column.name)
        if column.type and (column.old is None or _type_of(column.old) or not _typed(element).get("typeRef")):
            _typed(element).set("typeRef", column.type)
    for number in range(rules):
        rule = add(table, "rule")
        if note := "; ".join(filter(None, (entries[c.index][number] for c in columns if c.role == "note"))):
            etree.SubElement(rule, f"{{{namespace}}}description").text = note
        for column in ordered:
            add(rule, f"{column.role}Entry", entries[column.index][number])
    etree.indent(table, level=sum(1 for _ in table.iterancestors()))
