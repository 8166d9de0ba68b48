"""Tells a file's format and reads it. `value_of` runs in the child process."""

from io import BytesIO
from json import detect_encoding
from typing import IO, Any

import msgspec

from kirto.documents import failures
from kirto.documents.data.fields import Options
from kirto.documents.data.markup import read_xml
from kirto.documents.data.tables import read_csv, read_xlsx
from kirto.documents.office import CONTAINER, ENCRYPTED
from kirto.engine.values import Value, loads, normalize, tag
from kirto.files.errors import Unreadable

# The names that Factur-X, ZUGFeRD, XRechnung and Order-X give their XML.
STANDARD_NAMES = ("factur-x.xml", "zugferd-invoice.xml", "xrechnung.xml", "order-x.xml")


def value_of(content: IO[bytes], media_type: str, given: dict[str, Any]) -> bytes:
    """The result in its tagged form, as JSON."""
    options = msgspec.convert(given, Options)
    head = content.read(2048)
    content.seek(0)
    if not head:
        raise Unreadable("is empty.")
    if head.startswith(CONTAINER):
        if ENCRYPTED in content.read():
            raise failures.password()
        raise Unreadable("is in an old Office format. Save it as .xlsx.", "FILE_UNSUPPORTED")
    format = _format(head, media_type) if options.format == "auto" else options.format
    result = normalize({"format": format, **READERS[format](content, options)})
    return msgspec.json.Encoder(decimal_format="number").encode(tag(result))


def _format(head: bytes, media_type: str) -> str:
    """The content decides where it can, since a download often has no name or a wrong one."""
    start = head.decode(detect_encoding(head), "replace").lstrip()
    is_table = media_type in ("text/csv", "text/tab-separated-values")
    if start.startswith("%PDF-"):
        return "pdf"
    if start.startswith("PK\3\4") and not any(
        word in media_type for word in ("word", "presentation", "oasis")
    ):
        return "xlsx"
    if start.startswith("<") or media_type.endswith(("/xml", "+xml")):
        return "xml"
    if media_type.endswith("json") or (start.startswith(("{", "[")) and not is_table):
        return "json"
    if is_table:
        return "csv"
    raise Unreadable(
        f"is {media_type}, and not XML, JSON, CSV, xlsx or a PDF."
        " If it is one of them, say so in the input 'format'.",
        "FILE_UNSUPPORTED",
    )


def _read_json(content: IO[bytes], options: Options) -> dict[str, Value]:
    try:
        return {"content": loads(options.text_of(content.read()))}
    except ValueError as error:
        raise Unreadable(f"cannot be read as JSON in {options.encoding}: {error}.") from None


def _read_pdf(content: IO[bytes], options: Options) -> dict[str, Value]:
    from kirto.documents.pdf import opened

    pdf = opened(content)
    named = [
        (each.get_name().lower(), each) for each in map(pdf.get_attachment, range(pdf.count_attachments()))
    ]
    found = [(name, each) for name, each in named if name.endswith(".xml")]
    found = [(name, each) for name, each in found if name in STANDARD_NAMES] or found
    if not found:
        raise Unreadable("is a PDF with no XML in it.", "FILE_NO_DATA")
    if len(contents := {bytes(each.get_data()) for _, each in found}) > 1:
        raise Unreadable(f"holds several XML files: {', '.join(name for name, _ in found)}.")
    return read_xml(BytesIO(contents.pop()), options)


READERS = {"xml": read_xml, "json": _read_json, "csv": read_csv, "xlsx": read_xlsx, "pdf": _read_pdf}
