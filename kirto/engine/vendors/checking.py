"""Walking a model, and looking up each name that is not the standard's."""

import re
from collections.abc import Iterable, Iterator

from kirto.engine.documents import Problem
from kirto.engine.extensions.findings import owner_of
from kirto.engine.extensions.lookup import NAMESPACES, ZEEBE
from kirto.engine.extensions.own_names import unknown_attribute, unknown_parts
from kirto.engine.vendors import activiti, zeebe
from kirto.engine.vendors.rules import CODE, HARMLESS, Carried, Dropped, Table, Verdict
from kirto.engine.xml import KIRTO, Element, local_name

_DMN = ("http://camunda.org/schema/1.0/dmn", "http://flowable.org/dmn", "http://activiti.org/dmn")
TABLES: dict[str, Table] = {
    **{namespace: activiti.NAMES for namespace in (*NAMESPACES, *_DMN) if namespace != KIRTO},
    ZEEBE: zeebe.NAMES,
}
# Camunda 7's successors keep its names in namespaces of their own, which the readers do not look in.
_FORKS = re.compile(r"operaton\.org/schema/1\.0|fluxnova\.finos\.org/schema/1\.0|cibseven\.org/schema/1\.0")
# Engines whose settings are never read. What any other tool writes is taken for a part of its drawing.
_ENGINES = re.compile(r"spiffworkflow\.org|jboss\.org/drools|bonitasoft\.(org|com)|imixs\.org")
_NOTES = ("unitTests", "instructionsForEndUser", "metaData", "packageName", "version")
_SCRIPT = re.compile(r"(?<![a-zA-Z])[sS]cript|[a-z]Script")
_SECRET = re.compile(r"\{\{\s*secrets\.[\w.-]+\s*\}\}")

_UNKNOWN = Dropped(
    "warning", "is not a setting that Kirto knows, and is ignored; remove it if it does nothing"
)
_FOREIGN = Dropped("warning", "is another engine's setting, and is ignored; use Kirto's own")
_FORKED = Dropped("error", "is in a namespace that Kirto does not read; declare its prefix as Camunda 7's")


def dropped_settings(*parts: Element) -> list[Problem]:
    """The problems of these standard elements, and of all that is inside them."""
    return list(dict.fromkeys(problem for part in parts for problem in _inside(part, part)))


def _split(name: object) -> tuple[str, str]:
    namespace, _, local = str(name).rpartition("}")
    return namespace[1:], local


def _inside(element: Element, host: Element) -> Iterator[Problem]:
    for name, value in element.items():
        namespace, local = _split(name)
        if namespace == KIRTO:
            yield from unknown_attribute(element, local)
        elif namespace and value.strip():
            verdict = _verdict(namespace, f"@{local}", element, value)
            yield from _problem(verdict, element, element, _shown(element, name), value)
    for child in element.iterchildren("*"):
        namespace, local = _split(child.tag)
        if namespace == _split(element.tag)[0]:
            yield from _inside(child, host if local == "extensionElements" else child)
        elif namespace == KIRTO:
            yield from unknown_parts(child, host)
        else:
            yield from _extension(child, local, host)


def _extension(element: Element, key: str, host: Element) -> Iterator[Problem]:
    namespace, local = _split(element.tag)
    verdict = _verdict(namespace, key, element, "".join(map(str, element.itertext())))
    shown = _shown(element, element.tag)
    if problems := _problem(verdict, element, host, shown):
        yield from problems
    elif namespace not in TABLES and namespace != KIRTO and local not in _NOTES:
        for child in () if _FORKS.search(namespace) else element.iterchildren("*"):
            yield from _extension(child, local_name(child), host)
    elif isinstance(verdict, Carried) and not verdict.whole:
        for name, value in element.items():
            if value.strip() and name != "id":
                held = _verdict(namespace, f"{local}@{_split(name)[1]}", element, value)
                yield from _problem(held, element, host, f"{_split(name)[1]} in {shown}", value)
                yield from _placeholders([value], element, host)
        for child in element.iterchildren("*"):
            yield from _extension(child, f"{local}/{local_name(child)}", host)
    elif isinstance(verdict, Carried):
        yield from _placeholders(map(str, element.xpath(".//@* | .//text()")), element, host)


def _verdict(namespace: str, key: str, element: Element, content: str) -> Verdict:
    names = activiti.NAMES if (forked := _FORKS.search(namespace)) else TABLES.get(namespace)
    if names is not None:
        found = names.get(key, _UNKNOWN)
        verdict = found(element) if callable(found) else found
        return _FORKED if forked and isinstance(verdict, Carried) else verdict
    name = key.removeprefix("@")
    if namespace == KIRTO or name in _NOTES:
        return HARMLESS
    if _SCRIPT.search(name) and not name.lower().endswith(("format", "language", "type")):
        return Dropped("error", CODE) if content.strip() else HARMLESS
    return _FOREIGN if _ENGINES.search(namespace) else HARMLESS


def _problem(verdict: Verdict, at: Element, host: Element, shown: str, value: str = "") -> list[Problem]:
    if isinstance(verdict, Carried) and verdict.on and local_name(host) not in verdict.on:
        instead = "move it to an element that takes it, or remove it"
        verdict = Dropped("warning", f"is ignored on <{local_name(host)}>; {instead}")
    if not isinstance(verdict, Dropped) or value.strip().lower() in verdict.idle:
        return []
    return [Problem(verdict.severity, owner_of(host), at.sourceline, f"{shown} {verdict.advice}")]


def _placeholders(texts: Iterable[str], at: Element, host: Element) -> Iterator[Problem]:
    """A connector's own placeholders go without saying, since the connector is an error already."""
    job = host.find(f"{{*}}extensionElements/{{{ZEEBE}}}taskDefinition")
    if job is None or not job.get("type", "").startswith("io.camunda"):
        for found in (each for text in texts for each in _SECRET.findall(text)):
            message = f"{found} stays as it is written; a secret belongs in a connection's secretRef"
            yield Problem("warning", owner_of(host), at.sourceline, message)


def _shown(element: Element, name: object) -> str:
    """A name as the file writes it."""
    namespace, local = _split(name)
    prefix = next((prefix for prefix, uri in element.nsmap.items() if uri == namespace and prefix), None)
    return f"{prefix}:{local}" if prefix else local
