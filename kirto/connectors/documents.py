"""`document:read` and `document:render`. Both work in a child process, and neither has a connection."""

from __future__ import annotations

import codecs
import re
from base64 import b64decode
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import msgspec

from kirto.connectors.calls import Call, CallError, Connector, Inputs, describe, take
from kirto.connectors.encoding import as_text
from kirto.connectors.files import CallFiles, listed
from kirto.documents.child_process import SECONDS, in_child
from kirto.documents.data.formats import READERS, value_of
from kirto.documents.data.markup import EMBEDDED
from kirto.engine.values import Value, dumps, normalize, untag
from kirto.engine.values.files import File, files_in

if TYPE_CHECKING:
    from kirto.connectors.wire import Wire

FORMATS = ("auto", *READERS)
DECIMAL_MARKS = (".", ",")
PAPERS = {"A4": "a4", "Letter": "us-letter"}
IMAGES = {"image/png": "png", "image/jpeg": "jpg"}
MAX_READ_BYTES = 50 * 2**20


async def read(call: Call, wire: Wire) -> Value:
    from kirto.connectors.wire import MAX_REPLY_BYTES

    given, options = call.inputs.get("file"), _options(call.inputs)
    # A file picker gives a list, even of one file.
    given = given[0] if isinstance(given, list) and len(given) == 1 else given
    with await wire.files.open(given) as content:
        file = File.of(given)
        assert file is not None
        if file.size > MAX_READ_BYTES:
            raise CallError("FILE_TOO_LARGE", f"'{file.name}' is larger than {MAX_READ_BYTES >> 20} MB.")
        written = await in_child(value_of, content, file.type, options, name=file.name)
    result = untag(msgspec.json.Decoder(float_hook=Decimal).decode(written))
    if result["format"] in ("xml", "pdf"):
        result = _with_files(result, wire.files)
    if len(dumps(result)) > MAX_REPLY_BYTES:
        raise CallError("FILE_TOO_LARGE", f"'{file.name}' holds more than {MAX_REPLY_BYTES:,} bytes of data.")
    return dict.fromkeys(READ.result) | result


def _options(inputs: Inputs) -> dict[str, Any]:
    row, encoding = as_text(inputs.get("headingRow") or "0"), take(inputs, "encoding", str, "") or "utf-8"
    if not re.fullmatch("[0-9]{1,6}", row):
        raise CallError("INVALID_INPUT", f"The input 'headingRow' must be a row's number, but is {row[:80]}.")
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise CallError("INVALID_INPUT", f"There is no encoding '{encoding[:80]}'.") from None
    return {
        "format": _choice(inputs, "format", FORMATS) or "auto",
        "decimal": _choice(inputs, "decimal", DECIMAL_MARKS),
        "sheet": as_text(inputs.get("sheet") or ""),
        "headingRow": int(row),
        "encoding": encoding,
        **{name: _names(inputs.get(name)) for name in ("asText", "asNumber", "asList")},
    }


def _choice(inputs: Inputs, name: str, choices: tuple[str, ...]) -> str:
    if (chosen := take(inputs, name, str, "")) not in ("", *choices):
        message = f"The input '{name}' must be {' or '.join(map(repr, choices))}, but is '{chosen[:80]}'."
        raise CallError("INVALID_INPUT", message)
    return chosen


def _names(value: Value) -> list[str]:
    """A list, or text with commas between them."""
    return [as_text(name).strip() for name in listed(value.split(",") if isinstance(value, str) else value)]


def _with_files(value: Value, files: CallFiles) -> Value:
    """An e-invoice may carry attachments, such as its own picture."""
    if isinstance(value, list):
        return [_with_files(item, files) for item in value]
    if not isinstance(value, dict):
        return value
    if EMBEDDED not in value:
        return {name: _with_files(item, files) for name, item in value.items()}
    name = value.get("filename", "attachment")
    try:
        return files.add(name, b64decode(value[EMBEDDED]), value.get("mimeCode", ""))
    except ValueError:
        raise CallError("FILE_UNREADABLE", f"The attachment '{name}' is not base64.") from None


async def render(call: Call, wire: Wire) -> Value:
    from kirto.documents.rendering.pdf import pdf_of

    name = take(call.inputs, "name", str, "").strip() or "document"
    name = name if name.lower().endswith(".pdf") else f"{name}.pdf"
    language = re.fullmatch(r"([A-Za-z]{2,3})([-_]\w+)*", take(call.inputs, "language", str, "") or "en")
    if language is None:
        raise CallError("INVALID_INPUT", "The input 'language' must be a language's code, such as de or ar.")
    paper = PAPERS[_choice(call.inputs, "paper", tuple(PAPERS)) or "A4"]
    data = take(call.inputs, "data", dict, {})
    page = {"title": name[:-4], "language": language[1].lower(), "paper": paper}
    request = dumps(normalize({"template": take(call.inputs, "template", str), "data": data, "page": page}))
    with TemporaryDirectory(prefix="kirto-render-") as folder:
        for file, content in await wire.files.whole(each for each in files_in(data) if each.type in IMAGES):
            Path(folder, f"{file.sha256}.{IMAGES[file.type]}").write_bytes(content)
        return {"file": wire.files.add(name, await in_child(pdf_of, request, folder, name=name))}


READ = Connector(
    task_type="document:read",
    title="Read a data file",
    description="Turns XML, JSON, CSV, xlsx or an e-invoice into a value, with no model.",
    inputs={
        "properties": {
            "file": describe(None, "File", "Such as =invoice. Of a PDF, the XML inside it is read."),
            "format": describe("string", "Format", enum=list(FORMATS), default="auto"),
            "asText": describe(None, "Keep as text", "Columns or elements, with commas between them."),
            "asNumber": describe(
                None, "Read as numbers", "Those that must be numbers, whatever their names."
            ),
            "asList": describe(None, "Always a list", "XML elements that may come once or several times."),
            "sheet": describe("string", "Sheet", "Otherwise the workbook's first."),
            "headingRow": describe(
                "integer", "Row of the headings", "Otherwise the first that is not empty."
            ),
            "decimal": describe("string", "Decimal mark", "For CSV.", enum=list(DECIMAL_MARKS)),
            "encoding": describe(
                "string", "Encoding", "For CSV and JSON, if it is neither UTF-8 nor UTF-16."
            ),
        },
        "required": ["file"],
    },
    result=("content", "invoice", "format", "root", "columns", "sheets"),
    errors=(
        "FILE_UNREADABLE",
        "FILE_UNSUPPORTED",
        "FILE_NO_DATA",
        "FILE_PASSWORD_PROTECTED",
        "FILE_TOO_LARGE",
    ),
    run=read,
    writes=lambda inputs: False,
    needs_connection=False,
    timeout=SECONDS,
    slack=60,
)
RENDER = Connector(
    task_type="document:render",
    title="Make a PDF",
    description="Fills a template from variables, and gives a PDF.",
    inputs={
        "properties": {
            "template": describe(
                "string",
                "Template",
                "Markdown, with {{ name }} for a value and {% for line in lines %} for rows.",
                format="multiline",
            ),
            "data": describe(
                "object", "Data", "What the template reads, such as ={name: name, lines: lines}."
            ),
            "name": describe("string", "File name", "Such as Decision ${claimId}.pdf."),
            "paper": describe("string", "Paper", enum=list(PAPERS), default="A4"),
            "language": describe(
                "string", "Language", "Such as de. With ar or he, lines run from the right."
            ),
        },
        "required": ["template"],
    },
    result=("file",),
    errors=("TEMPLATE_INVALID", "FONT_MISSING", "FILE_TOO_LARGE"),
    run=render,
    writes=lambda inputs: False,
    needs_connection=False,
    timeout=SECONDS,
    slack=60,
    modules=("kirto.documents.rendering.pdf",),
)
