"""The problems of a set of files, read together and against what is published."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from kirto.engine import Definition, Problem, Reference
from kirto.engine.agent.inbound import Inbound
from kirto.engine.models import definition_of
from modeler import approvers, guards, outsiders, ownership, retiring, unique_calls
from modeler.approvals.removals import removals
from modeler.approvals.shortfalls import unapproved_paths
from modeler.checker import Checker, Finding, Mark
from modeler.checker.connectors import idle_namespaces
from modeler.checker.inbound import unheard
from modeler.directory import WorkspaceDirectory
from modeler.files import ModelFile
from modeler.models import Version
from modeler.pinning import STARTABLE, called_by_others, latest_definitions, latest_pins, source, usable_pins
from modeler.trials.installed import missing_connectors
from modeler.trials.published import connections

MAX_KEY = 400


class FileProblem(Struct):
    file: str
    severity: str
    element: str | None
    line: int | None
    message: str
    # The other file that defines the same id. A publisher who names it under `replaces` settles this problem.
    replaces: str | None = None
    # The draft of that other file, or of the agent whose guard this is about.
    model: int | None = None
    # The ids of the elements and flows by which `element` is reached without its approvals.
    path: tuple[str, ...] = ()
    mark: Mark | None = None


def check(
    files: Sequence[ModelFile], beside: Sequence[ModelFile] = ()
) -> tuple[list[FileProblem], list[str]]:
    """The problems, and what could not be checked in the first file. The files `beside` them stand in for
    their published versions, and are not checked themselves."""
    of_data, unchecked = data_problems(files, beside)
    return [*own_problems(files), *of_data, *conflicts(files, (), ()), *approval_warnings(files)], unchecked


def checker_of(files: Sequence[ModelFile]) -> Checker:
    """The variables of a process that another workspace offers are that workspace's own business."""
    among = {each.reference: each for file in files for each in file.document.definitions}
    pins = {pin.reference: pin for pin in usable_pins() if not (pin.workspace and pin.kind in STARTABLE)}

    def find(reference: Reference) -> Definition | None:
        pin = pins.get(reference)
        return among.get(reference) or (definition_of(pin, source) if pin else None)

    return Checker(find, WorkspaceDirectory())


def data_problems(
    files: Sequence[ModelFile], beside: Sequence[ModelFile] = ()
) -> tuple[list[FileProblem], list[str]]:
    """What the checker finds, and what it could not check in the first file."""
    checker = checker_of([*beside, *files])
    reports = [checker.check(file.content, file.document) for file in files]
    problems = [
        _in(file, each) for file, report in zip(files, reports, strict=True) for each in report.problems
    ]
    return problems, reports[0].unchecked if reports else []


def own_problems(files: Sequence[ModelFile]) -> Iterator[FileProblem]:
    """What is wrong with each file, whatever else is published."""
    for file in files:
        content, document = file.content, file.document
        for problem in (*document.problems, *missing_connectors(content, document)):
            yield _in(file, problem)
        if not document.definitions and not document.errors:
            yield _error(file, "the file defines nothing that can be published")
        for key in (definition.reference.key for definition in document.definitions):
            if len(key) > MAX_KEY or "\0" in key:
                yield _error(file, f"an id may have {MAX_KEY} characters, and no NUL")


def conflicts(
    files: Sequence[ModelFile], replaces: Sequence[str], retires: Sequence[Reference]
) -> Iterator[FileProblem]:
    """What is wrong among the files, or between them and the latest published versions."""
    defined: dict[Reference, ModelFile] = {}
    for file in files:
        for reference in (definition.reference for definition in file.document.definitions):
            if reference in defined and (
                reference.kind != "namespace" or ownership.is_imported(reference, files)
            ):
                yield _error(file, f"{reference} is also defined in {defined[reference].name}")
            defined[reference] = file
    yield from _missing_uses(files, defined)
    for takeover in ownership.takeovers(files):
        if not (takeover.harmless or takeover.is_among(replaces)):
            other = takeover.version
            yield _error(takeover.file, str(takeover), other.filename, other.draft_id)
    if not any(file.document.errors for file in files):
        yield from _weakened_guards(files, defined)
    yield from _idle_namespaces(files)
    yield from _faults_among(files)
    for name, message in retiring.obstacles(retires, files):
        yield FileProblem(name, "error", None, None, message)
    for left in retiring.left_behind(files):
        if left.reference not in retires:
            yield FileProblem(left.file.name, "warning", None, None, str(left))


def approval_warnings(files: Sequence[ModelFile]) -> Iterator[FileProblem]:
    """They never stop a deployment. A file that has errors is left until they are mended."""
    sound = [(file, each) for file in files if not file.document.errors for each in file.document.definitions]
    incoming = {each.reference: each for _, each in sound}
    pins = {pin.reference: pin for pin in usable_pins()}

    def find(reference: Reference) -> Definition | None:
        pin = pins.get(reference)
        return incoming.get(reference) or (definition_of(pin, source) if pin else None)

    called = called_by_others() | {
        u.target for _, one in sound for u in one.uses if u.target != one.reference
    }
    for file, definition in sound:
        kind, pin = definition.reference.kind, pins.get(definition.reference)
        if pin and not pin.workspace and kind in (*STARTABLE, "connection"):
            yield from (_in(file, problem) for problem in removals(definition_of(pin, source), definition))
        if isinstance(definition.model, Inbound):
            processes = latest_definitions("process") | incoming
            yield from (_in(file, each) for each in unheard(definition.model, processes.values()))
        if kind in STARTABLE:
            for each in unapproved_paths(definition, find, called):
                yield FileProblem(file.name, "warning", each.element, None, each.message, path=each.path)


def _missing_uses(files: Sequence[ModelFile], defined: dict[Reference, ModelFile]) -> Iterator[FileProblem]:
    published = {(pin.kind, pin.key) for pin in usable_pins()}
    for file in files:
        for use in (use for each in file.document.definitions for use in each.uses if not use.optional):
            if use.target not in defined and (use.target.kind, use.target.key) not in published:
                message = f"{use.target} is neither published nor among these files"
                yield _in(file, Problem("error", use.element, use.line, message))


def _weakened_guards(
    files: Sequence[ModelFile], defined: dict[Reference, ModelFile]
) -> Iterator[FileProblem]:
    incoming = {each.reference: each for file in files for each in file.document.definitions}
    for weakening in guards.weakenings(incoming):
        file = defined.get(weakening.owner) or defined.get(weakening.agent) or files[0]
        agent = Version.objects.get(kind="agent", key=weakening.agent.key, latest=True)
        advice = (
            "Mend the agent and publish it together with this file."
            if weakening.owner in defined
            else f"Mend the agent, or publish it together with a new version of {weakening.owner}."
        )
        yield _error(file, f"{weakening.message} {advice}", model=agent.draft_id)


def _idle_namespaces(files: Sequence[ModelFile]) -> Iterator[FileProblem]:
    if agents := [(file, agent) for file in files for agent in _models(file, "agent")]:
        among = [each for file in files for each in _models(file, "connection")]
        latest = {connection.name: connection for connection in (*connections(), *among)}
        for file, agent in agents:
            yield from (_in(file, problem) for problem in idle_namespaces(agent, latest.values()))


def _faults_among(files: Sequence[ModelFile]) -> Iterator[FileProblem]:
    together = {each.reference: each for file in files for each in file.document.definitions}

    def find(reference: Reference) -> Definition | None:
        pins = (pin for pin in latest_pins(reference.kind) if pin.key == reference.key)
        return together.get(reference) or next((definition_of(pin, source) for pin in pins), None)

    for file in files:
        for definition in () if file.document.errors else file.document.definitions:
            faults = approvers.faults(definition, together, latest_definitions)
            yield from (_in(file, problem) for problem in faults)
            yield from (_in(file, problem) for problem in outsiders.faults(definition, find))
            yield from (_in(file, problem) for problem in unique_calls.warnings(definition, find))


def _models(file: ModelFile, kind: str) -> list[Any]:
    return [each.model for each in file.document.definitions if each.reference.kind == kind]


def _in(file: ModelFile, problem: Problem) -> FileProblem:
    mark = problem.mark if isinstance(problem, Finding) else None
    return FileProblem(file.name, problem.severity, problem.element, problem.line, problem.message, mark=mark)


def _error(
    file: ModelFile, message: str, replaces: str | None = None, model: int | None = None
) -> FileProblem:
    return FileProblem(file.name, "error", None, None, message, replaces, model)
