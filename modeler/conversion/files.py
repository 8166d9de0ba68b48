"""Converting a set of files, and saying of each what was done and what is left."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any

from lxml import etree
from msgspec import Struct, structs

from kirto.engine import Problem, Reference, read_document
from kirto.engine.documents import suffix_of
from kirto.engine.expressions import ExpressionSyntaxError
from kirto.engine.extensions.findings import owner_of
from kirto.engine.vendors.rules import host_of
from kirto.engine.xml import KIRTO, Element, parse
from modeler import file_checks
from modeler.conversion import agents, forms, http_tasks, mail, rest_connector, secrets
from modeler.conversion.editing import SUFFIXES, Draft, NoEquivalent, as_json

CONVERTERS = (
    agents.convert,
    rest_connector.convert,
    http_tasks.convert_connector,
    http_tasks.convert_task,
    mail.convert_task,
    mail.convert_connector,
    forms.convert,
)


class Change(Struct, frozen=True):
    element: str | None
    message: str


class Converted(Struct):
    """A file to write. One that was made for another names that one as its `origin`."""

    name: str
    content: bytes
    origin: str | None = None
    rewritten: bool = False
    changes: list[Change] = []
    left: list[Problem] = []


def convert(files: Sequence[tuple[str, bytes]], existing: Collection[Reference] = ()) -> list[Converted]:
    """The files, each followed by those made for it. These take no name that is among `existing`."""
    documents = [read_document(name, content) for name, content in files]
    taken = {*existing, *(each.reference for document in documents for each in document.definitions)}
    filenames = {name.lower() for name, _ in files}
    taken |= {
        Reference(kind, PurePosixPath(name).name.split(".")[0]) for name in filenames for kind in SUFFIXES
    }
    results: list[Converted] = []
    for (name, content), document in zip(files, documents, strict=True):
        if document.read and (suffix_of(name) or "").startswith((".bpmn", ".cmmn")):
            results += _model(Converted(name, content), parse(content), taken)
        else:
            results.append(Converted(name, content))
    read = [(each.name, each.content, read_document(each.name, each.content)) for each in results]
    for result, report in zip(results, file_checks.check_together(read, existing), strict=True):
        result.left = list(dict.fromkeys((*result.left, *report.problems)))
    return results


def _model(file: Converted, root: Element, taken: set[Reference]) -> Iterable[Converted]:
    removed = secrets.take_out(root)
    made: dict[str, Any] = {}
    for element in [host_of(holder) for holder in root.iter("{*}extensionElements")]:
        # An agent's tools leave the model when the agent is converted.
        if root in element.iterancestors():
            _element(file, element, taken, made)
    if file.changes or removed or file.origin:
        file.content, file.rewritten = _written(root), True
    file.left += secrets.reported(removed, file.content)
    yield file
    for name, content in made.items():
        new = Converted(str(PurePosixPath(file.name).with_name(name)), b"", file.origin or file.name)
        if isinstance(content, dict):
            yield structs.replace(new, content=as_json(content), rewritten=True)
        else:
            yield from _model(new, content, taken)


def _element(file: Converted, element: Element, taken: set[Reference], made: dict[str, Any]) -> None:
    for converter in CONVERTERS:
        draft = Draft(element, taken, made)
        try:
            done = converter(draft)
        except (NoEquivalent, ExpressionSyntaxError, ValueError) as reason:
            file.left.append(Problem("warning", owner_of(element), None, f"not converted: {reason}"))
            return
        if done:
            file.changes.append(Change(owner_of(element), done))
            file.left += draft.notes
            taken |= draft.named
            made |= draft.made.maps[0]
            return


def _written(root: Element) -> bytes:
    # A prefix that only a value uses, as in xsi:type, must stay declared.
    prefixes = {name for each in root.iter("*") for name, uri in each.nsmap.items() if name and uri != KIRTO}
    etree.cleanup_namespaces(root, top_nsmap={"kirto": KIRTO}, keep_ns_prefixes=sorted(prefixes))
    etree.indent(root)
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True) + b"\n"
