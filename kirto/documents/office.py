"""The text of Word and Excel files. A row of a table is a line, with tabs between its cells."""

import re
from collections.abc import Iterator
from datetime import datetime, time
from io import BytesIO
from typing import IO, Any
from zipfile import ZipFile

from kirto.documents import failures

# Office keeps a file that has a password in its older container, as a stream of this name.
CONTAINER, ENCRYPTED = b"\xd0\xcf\x11\xe0", "EncryptedPackage".encode("utf-16-le")
# What the library writes for a picture. A file with nothing else has no text.
PICTURE = re.compile(r"(?:----Image alt text---->[^<]*<)?----[^\s-]\S*\.\w+----")
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def word_pages(content: IO[bytes]) -> list[str]:
    """Word lays out pages only when it shows them, so all of the text is one."""
    from docx2python import docx2python

    with docx2python(_with_namespaces(_package(content)), duplicate_merged_cells=False) as file:
        rows = [row for table in file.document for row in table]
    lines = ("\n".join(row[0]) if len(row) == 1 else "\t".join(map(" ".join, row)) for row in rows)
    text = "\n".join(lines)
    return [PICTURE.sub("[A picture that you cannot see]", text) if PICTURE.sub("", text).strip() else ""]


def _with_namespaces(package: BytesIO) -> BytesIO:
    """The library needs the prefix `r`, which Word always declares and other programs only if they use it."""
    from lxml import etree

    with ZipFile(package) as source, ZipFile(copy := BytesIO(), "w") as target:
        for name in (name for name in source.namelist() if name.endswith((".xml", ".rels"))):
            part = source.read(name)
            if name.startswith("word/") and name.endswith(".xml"):
                root = etree.fromstring(part, etree.XMLParser(resolve_entities=False))
                etree.cleanup_namespaces(root, top_nsmap={"r": RELATIONS}, keep_ns_prefixes=["r"])
                part = etree.tostring(root)
            target.writestr(name, part)
    return copy


def sheet_pages(content: IO[bytes]) -> Iterator[str]:
    """A page for each sheet. A formula that was saved with no result is given as it is written."""
    from openpyxl import load_workbook

    books = [load_workbook(_package(content), read_only=True, data_only=only) for only in (True, False)]
    for values, formulas in zip(*(book.worksheets for book in books), strict=True):
        lines = []
        for row in zip(_rows(values), _rows(formulas), strict=True):
            cells = (_cell(formula if value is None else value) for value, formula in zip(*row, strict=True))
            lines.append("\t".join(cells).rstrip())
        text = "\n".join(filter(None, lines))
        hidden = "" if values.sheet_state == "visible" else " (hidden)"
        yield text and f"Sheet: {values.title}{hidden}\n{text}"


def _rows(sheet: Any) -> Iterator[tuple[object, ...]]:
    sheet.reset_dimensions()  # Some programs write wrong ones.
    yield from sheet.iter_rows(values_only=True)


def _cell(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    # Excel itself shows no more than 15 digits.
    text = "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)
    return " ".join(text.split())


def _package(content: IO[bytes]) -> BytesIO:
    content.seek(0)
    data = content.read()
    if data.startswith(CONTAINER) and ENCRYPTED in data:
        raise failures.password()
    return BytesIO(data)
