"""The problems of files that are read together, with no server. `checking` knows what is published."""

from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from kirto.engine import Definition, Document, Problem, Reference
from modeler import approvers, outsiders, unique_calls
from modeler.approvals.shortfalls import unapproved_paths
from modeler.checker import Checker, Report
from modeler.checker.connectors import idle_namespaces

File = tuple[str, bytes, Document]
Definitions = dict[Reference, Definition]


def check_together(
    files: Sequence[File], existing: Collection[Reference] = (), complete: bool = False
) -> list[Report]:
    """Each file's problems. What a server might settle is a warning, unless the files are `complete`."""
    first: dict[Reference, int] = {}
    for index, (_, _, document) in enumerate(files):
        for definition in document.definitions:
            first.setdefault(definition.reference, index)
    sound = {each.reference: each for *_, one in files if not one.errors for each in one.definitions}
    uses = [(each, use) for *_, one in files for each in one.definitions for use in each.uses]
    used = {use.target for each, use in uses if use.target != each.reference}
    known = {*first, *existing}
    checker, reports = Checker(sound.get), []
    for index, (_, content, document) in enumerate(files):
        among = list(_missing(document, known))
        for reference in (each.reference for each in document.definitions):
            if first[reference] != index and (reference.kind != "namespace" or reference in used):
                message = f"{reference} is also defined in {files[first[reference]][0]}"
                among.append(Problem("error", None, None, message))
        report = checker.check(content, document)
        own = [*document.problems, *report.problems]
        if not document.errors:
            together = sound | {each.reference: each for each in document.definitions}
            among += _names_around(document, together, existing)
            own += _approvals(document, together, used)
            own += (fault for each in document.definitions for fault in outsiders.faults(each, together.get))
        among = among if complete else [replace(problem, severity="warning") for problem in among]
        reports.append(Report(list(dict.fromkeys((*own, *among))), report.unchecked))
    return reports


def _missing(document: Document, known: Collection[Reference]) -> Iterator[Problem]:
    for use in (use for each in document.definitions for use in each.uses):
        if not use.optional and use.target not in known:
            message = f"{use.target} is not among these files; add it, unless it is published already"
            yield Problem("error", use.element, use.line, message)


def _names_around(
    document: Document, together: Definitions, existing: Collection[Reference]
) -> Iterator[Problem]:
    for definition in document.definitions:
        yield from unique_calls.warnings(definition, together.get)
        yield from approvers.faults(definition, together, lambda kind: {})
        # An agent whose connection is missing has been told so, and that one's tools are not known.
        if definition.reference.kind == "agent" and all(
            use.optional or use.target in together for use in definition.uses
        ):
            connections = [each.model for each in together.values() if each.reference.kind == "connection"]
            yield from idle_namespaces(definition.model, connections)


def _approvals(document: Document, together: Definitions, called: Collection[Reference]) -> Iterator[Problem]:
    for definition in document.definitions:
        if definition.reference.kind in ("process", "case"):
            for path in unapproved_paths(definition, together.get, called):
                yield Problem("warning", path.element, None, path.message)
