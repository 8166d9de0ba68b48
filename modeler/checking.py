"""The problems of a set of files, read together and against what is published."""

from typing import Any

from msgspec import Struct

from kirto.engine import Document, Problem, Reference, read_document
from modeler.models import Version
from modeler.near_misses import idle_namespaces, unread_inputs
from modeler.trials.installed import missing_connectors
from modeler.trials.published import connections

MAX_KEY = 400


class FileProblem(Struct):
    file: str
    severity: str
    element: str | None
    line: int | None
    message: str


def check(files: list[tuple[str, bytes]]) -> tuple[list[Document], list[FileProblem]]:
    documents = [read_document(name, content) for name, content in files]
    published = set(Version.objects.filter(latest=True).values_list("kind", "key"))
    defined: dict[Reference, str] = {}
    problems: list[FileProblem] = []

    def note(file: str, problem: Problem) -> None:
        problems.append(FileProblem(file, problem.severity, problem.element, problem.line, problem.message))

    for (name, content), document in zip(files, documents, strict=True):
        for problem in (
            *document.problems,
            *missing_connectors(content, document),
            *unread_inputs(content, document),
        ):
            note(name, problem)
        if not document.definitions and not document.errors:
            note(name, Problem("error", None, None, "the file defines nothing that can be published"))
        for definition in document.definitions:
            reference = definition.reference
            if len(reference.key) > MAX_KEY or "\0" in reference.key:
                note(name, Problem("error", None, None, f"an id may have {MAX_KEY} characters, and no NUL"))
            # People copy DMN files, namespace and all.
            elif reference in defined and reference.kind != "namespace":
                note(
                    name, Problem("error", None, None, f"{reference} is also defined in {defined[reference]}")
                )
            defined[reference] = name
    for (name, _), document in zip(files, documents, strict=True):
        for use in (
            use for definition in document.definitions for use in definition.uses if not use.optional
        ):
            if use.target not in defined and (use.target.kind, use.target.key) not in published:
                message = f"{use.target} is neither published nor among these files"
                note(name, Problem("error", use.element, use.line, message))
    if any(reference.kind == "agent" for reference in defined):
        among = [each for document in documents for each in _models(document, "connection")]
        latest = {connection.name: connection for connection in (*connections(), *among)}
        for (name, _), document in zip(files, documents, strict=True):
            for agent in _models(document, "agent"):
                for problem in idle_namespaces(agent, latest.values()):
                    note(name, problem)
    return documents, problems


def _models(document: Document, kind: str) -> list[Any]:
    return [each.model for each in document.definitions if each.reference.kind == kind]
