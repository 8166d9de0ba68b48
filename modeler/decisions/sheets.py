"""A decision table to and from the rows of a spreadsheet.

Below the headings, a row that starts with `Values` lists what each column allows, and one that starts with
`Default` gives the outputs when no rule matches. Importing replaces the table's columns and rules, and leaves
the rest of the file alone.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import count
from typing import NamedTuple

from lxml import etree

from kirto.engine.dmn.files import File
from kirto.engine.dmn.graph import Decision
from kirto.engine.dmn.source import child, children, key_of, text_of
from kirto.engine.feel import tree
from kirto.engine.xml import Element, local_name
from modeler.decisions.cells import MARKER, Place, column_type, read_cell, type_shown, write_cell
from modeler.decisions.grid import Grid, SheetError, address
from modeler.decisions.headings import (
    Column,
    Role,
    check_roles,
    columns_of,
    expression_of,
    heading_of,
    take_first_heading,
    type_of,
    typed_part,
    unclear_heading,
)
from modeler.decisions.stray_rows import stray_rows
from modeler.decisions.typed_values import Unclear, habits_of

MAX_MESSAGES = 20

# A row, a column, and what is wrong with that cell.
Message = tuple[int, int, str]

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

# The rows about columns, and the element that each stands for in an input and in an output.
_SETTINGS = {
    "values": {"input": "inputValues", "output": "outputValues"},
    "default": {"output": "defaultOutputEntry"},
}


class Imported(NamedTuple):
    """`notes` say which rows were left out."""

    content: bytes
    rules: int
    columns: list[dict[str, str]]
    notes: list[str]


def _table_in(file: File, decision: str) -> Element:
    for owner in file.root:
        if key_of(owner) == decision:
            logic = child(owner, "encapsulatedLogic")
            if (table := child(owner if logic is None else logic, "decisionTable")) is not None:
                return table
    raise SheetError(f"The file has no decision table '{decision}'.")


def _place(role: str | None, type: str) -> Place:
    return Place(role == "input", "number" if type in ("integer", "long", "double") else type)


def export_rows(file: File, decision: str) -> list[list[str]]:
    table = _table_in(file, decision)
    columns = children(table, "input") + children(table, "output")
    types = [_exported_type(column) for column in columns]
    places = list(map(_place, map(local_name, columns), types))
    policy = f"Hit policy: {table.get('hitPolicy', 'UNIQUE')} {table.get('aggregation', '')}".strip()
    rows = [[policy, *map(heading_of, columns, types), "Note"]]
    for name, parts in _SETTINGS.items():
        texts = [text_of(child(each, parts.get(local_name(each), "none"))) for each in columns]
        if any(texts):
            written = (
                write_cell(text, place._replace(tests=name == "values")) if text else ""
                for text, place in zip(texts, places, strict=True)
            )
            rows.append([name.title(), *written, ""])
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


def _exported_type(column: Element) -> str:
    """A column that an editor called a string, and that holds numbers, must come back as numbers."""
    if (declared := type_of(column)) not in ("", "string"):
        return declared
    place = _place(local_name(column), "")
    shown = {type_shown(entry, place) for entry in _old_entries(column)} - {""}
    return shown.pop() if len(shown) == 1 and "string" not in shown else declared


def _padded(grid: Grid) -> int:
    """Makes the rows equally long, and gives that of the headings. A title above them has fewer cells."""
    if not grid.rows:
        raise SheetError("The file is empty.")
    width = max(map(len, grid.rows.values()))
    for number, row in grid.rows.items():
        row += [""] * (width - len(row))
        if faulty := [address(number, index) for index, cell in enumerate(row) if _NOT_XML.search(cell)]:
            raise SheetError("A cell cannot be read.", [f"{faulty[0]}: it holds a control character."])
    filled = {number: sum(map(bool, row)) for number, row in grid.rows.items()}
    enough = max(2, max(filled.values()) - 1)
    return next((number for number, cells in filled.items() if cells >= enough), min(grid.rows))


def import_rows(
    file: File, decision: str, grid: Grid, roles: Sequence[Role] = (), types: Sequence[str] = ()
) -> Imported:
    """The file with that table replaced. `roles` and `types` are what someone chose for each column."""
    table, top = _table_in(file, decision), _padded(grid)
    body = {number: row for number, row in grid.rows.items() if number > top}
    headings = {
        index: " ".join(heading.split())
        for index, heading in enumerate(grid.rows[top])
        if heading or any(row[index] for row in body.values())
    }
    first = min(headings)
    counts = [row[first] for row in body.values() if row[first].isdigit()]
    numbered = counts == [str(count + 1) for count in range(len(counts))] and 2 * len(counts) >= len(body)
    settings: dict[str, int] = {}
    if take_first_heading(table, top, headings, numbered):
        settings = {
            row[first].lower(): number for number, row in body.items() if row[first].lower() in _SETTINGS
        }
    if not headings:
        raise unclear_heading(top, first, "expected the headings of a table beside it")
    columns = columns_of(table, top, headings, roles, types)
    rules = {number: row for number, row in body.items() if number not in settings.values()}
    try:
        outputs = [column.index for column in columns if column.role == "output"]
        strays = dict(stray_rows(grid, rules, grid.rows[top], outputs))
        rules = {number: row for number, row in rules.items() if number not in strays}
        entries = _read(columns, rules, settings, grid, _variables(file, decision), top)
    except SheetError as error:
        error.columns = _described(columns)
        raise
    _rewrite(table, columns, entries, list(rules), settings)
    notes = [f"Row {number} {what}, and was left out." for number, what in strays.items()]
    content = etree.tostring(file.root, xml_declaration=True, encoding="UTF-8")
    return Imported(content, len(rules), _described(columns), notes)


def _described(columns: list[Column]) -> list[dict[str, str]]:
    return [{"name": _label(each), "role": each.role, "type": each.type} for each in columns]


def _label(column: Column) -> str:
    return column.name.removeprefix(MARKER).strip(" `")


def _read(
    columns: list[Column],
    rules: dict[int, list[str]],
    settings: dict[str, int],
    grid: Grid,
    names: set[str],
    top: int,
) -> dict[int, dict[int, str]]:
    """Each column's entries, by their row."""
    names |= {column.name for column in columns if column.role == "input"}
    messages: list[Message] = []
    entries = {}
    for column in columns:
        cells = entries[column.index] = _cells(column, rules)
        if column.role not in ("input", "output"):
            continue
        place = Place(
            column.role == "input", "", names - {column.name}, grid.decimal_comma, habits_of(cells.values())
        )
        if not column.type and (mixed := list(_settle_type(column, cells, place))):
            messages += mixed
            continue
        place = place._replace(type=_place(column.role, column.type).type)
        entries[column.index] = _entries(cells, column.index, place, messages)
        for name, number in settings.items():
            cell = {number: grid.rows[number][column.index]}
            entries[column.index] |= _entries(
                cell, column.index, place._replace(tests=name == "values"), messages
            )
    check_roles(columns, top)
    if messages:
        listed = [f"{address(row, index)}: {text}." for row, index, text in sorted(messages)[:MAX_MESSAGES]]
        summary = "A cell is" if len(messages) == 1 else f"{len(messages)} cells are"
        raise SheetError(f"{summary} not clear, so nothing was imported.", listed)
    return entries


def _variables(file: File, decision: str) -> set[str]:
    element = file.alone.elements[decision]
    names = {path[0] for path, _ in element.requires}
    if isinstance(element, Decision):
        return names | element.undeclared.keys() | element.borrowed.keys()
    return names | set(element.logic.parameters if isinstance(element.logic, tree.FunctionOf) else ())


def _cells(column: Column, body: dict[int, list[str]]) -> dict[int, str]:
    return {number: row[column.index] for number, row in body.items()}


def _settle_type(column: Column, cells: dict[int, str], place: Place) -> Iterator[Message]:
    types = {cell: type_shown(cell, place) for cell in set(cells.values())}
    shown = {number: cell for number, cell in cells.items() if types[cell]}
    declared = "" if column.old is None else type_of(column.old)
    found = column_type(types, list(shown.values())) if shown else declared
    # Editors give a new column the type string, which says little unless its rules hold text.
    if declared and (declared != "string" or any('"' in entry for entry in _old_entries(column.old))):
        column.type = declared
    elif found is not None:
        column.type = found
    else:
        (first, one), *others = shown.items()
        odd, other = next((number, cell) for number, cell in others if types[cell] != types[one])
        mixed = f"'{other}' is a {types[other]}, but {address(first, column.index)} is a {types[one]}"
        yield odd, column.index, f"{mixed}; correct the cell, or choose the column's type"


def _entries(cells: dict[int, str], index: int, place: Place, messages: list[Message]) -> dict[int, str]:
    read: dict[str, str] = {}
    for number, cell in cells.items():
        try:
            if cell not in read:
                read[cell] = read_cell(cell, place)
        except Unclear as error:
            messages.append((number, index, str(error)))
    return {number: read.get(cell, "") for number, cell in cells.items()}


def _old_entries(column: Element | None) -> list[str]:
    if column is None or (table := column.getparent()) is None:
        return []
    index = children(table, local_name(column)).index(column)
    rules = (children(rule, f"{local_name(column)}Entry") for rule in children(table, "rule"))
    return [text_of(entry) for entries in rules for entry in entries[index : index + 1]]


def _set(column: Element, name: str, text: str) -> None:
    """The schema has a column's values before its default."""
    for old in children(column, name):
        column.remove(old)
    if text not in ("", "-"):
        namespace = etree.QName(column).namespace
        part = etree.Element(f"{{{namespace}}}{name}")
        etree.SubElement(part, f"{{{namespace}}}text").text = text
        default = child(column, "defaultOutputEntry")
        column.insert(len(column) if default is None else column.index(default), part)


def _rewrite(
    table: Element,
    columns: list[Column],
    entries: dict[int, dict[int, str]],
    rules: list[int],
    settings: dict[str, int],
) -> None:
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
            (element := add(table, "input")).set("label", _label(column))
            add(element, "inputExpression", expression_of(column.name, told=False))
        else:
            (element := add(table, "output")).set("name", column.name)
        if column.type and (
            column.old is None or type_of(column.old) or not typed_part(element).get("typeRef")
        ):
            typed_part(element).set("typeRef", column.type)
        for name, number in settings.items():
            if part := _SETTINGS[name].get(column.role):
                _set(element, part, entries[column.index][number])
    for number in rules:
        rule = add(table, "rule")
        if note := "; ".join(filter(None, (entries[c.index][number] for c in columns if c.role == "note"))):
            etree.SubElement(rule, f"{{{namespace}}}description").text = note
        for column in ordered:
            add(rule, f"{column.role}Entry", entries[column.index][number])
    etree.indent(table, level=sum(1 for _ in table.iterancestors()))
