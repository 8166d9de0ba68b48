"""Ids that no other model has, for a copy, a second import or a sheet of steps."""

from collections.abc import Iterable
from itertools import count
from uuid import uuid4

import msgspec
from anyascii import anyascii
from django.utils.text import slugify
from lxml import etree
from ruamel.yaml import MappingNode

from kirto.api.problems import Problem
from kirto.engine import read_document, yaml
from kirto.engine.values import dumps, loads
from kirto.engine.xml import Element, parse
from modeler.files import defined_in
from modeler.models import Draft, Version

# The attributes by which a file refers to its own processes, cases and decisions.
REFERENCES = (
    "processRef",
    "bpmnElement",
    "calledElement",
    "processId",
    "caseRef",
    "cmmnElementRef",
    "dmnElementRef",
)


def taken_keys(kinds: Iterable[str], besides: Draft | None = None) -> set[str]:
    """Those of drafts, and all that were ever published: a retired id still has its cases."""
    kinds = set(kinds)
    kinds |= {"process", "case"} if kinds & {"process", "case"} else set()
    drafts, versions = Draft.objects.all(), Version.objects.filter(kind__in=kinds)
    if besides:
        drafts, versions = drafts.exclude(id=besides.id), versions.exclude(draft=besides)
    drafted = (each for defines in drafts.values_list("defines", flat=True) for each in defines)
    return {key for kind, key in drafted if kind in kinds} | set(versions.values_list("key", flat=True))


def free_key(name: str, taken: set[str]) -> str:
    """In Latin letters, since the editors open no other ids."""
    stem = slugify(anyascii(name))[:60].strip("-_")
    stem = stem if stem[:1].isalpha() else f"model-{stem}".rstrip("-")
    return next(key for n in count(1) if (key := stem if n == 1 else f"{stem}-{n}") not in taken)


def with_own_ids(draft: Draft, name: str = "") -> bytes:
    """The draft's content, with a new id for each definition that shares one with another model."""
    document = read_document(*draft.file)
    if not (defines := defined_in(document)):
        raise Problem(400, f"{draft.name} cannot be read, so mend its problems first.")
    taken = taken_keys((kind for kind, _ in defines), besides=draft)
    keys, new = [key for _, key in defines], dict[str, str]()
    shared = [key for key in keys if key in taken]
    taken |= set(keys)
    if draft.type == "gate":
        return _named(draft.file[1], free_key(name or shared[0], taken)) if shared else draft.file[1]
    if draft.type not in ("bpmn", "cmmn", "dmn"):
        fields = loads(draft.file[1])
        assert isinstance(fields, dict)
        if shared:
            fields["id" if draft.type == "form" else "name"] = free_key(name or shared[0], taken)
        if name and draft.type == "form":
            fields["name"] = name
        return msgspec.json.format(dumps(fields), indent=2) + b"\n"
    root = parse(draft.file[1])
    taken |= {element.get("id", "") for element in root.iter("{*}*")}
    for element in (each for each in root.iterchildren("{*}*") if each.get("id") in keys):
        key = element.get("id", "")
        # Other decisions read a decision by its name, so that stays.
        if name and key == keys[0] and draft.type != "dmn":
            element.set("name", name)
        if key in shared:
            new[key] = free_key(element.get("name") or draft.filename.partition(".")[0], taken)
            taken.add(new[key])
            element.set("id", new[key])
    _follow(root, new)
    return etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True)


def _named(content: bytes, name: str) -> bytes:
    """A YAML file with this `name`, and its comments and layout as they were."""
    text = content.decode()
    root = yaml.read(text).root
    assert isinstance(root, MappingNode)
    if old := next((value for key, value in root.value if key.value == "name"), None):
        start, end = old.start_mark.index, old.end_mark.index
        return f"{text[:start]}{'' if old.value else ' '}{name}{text[end:]}".encode()
    start = root.start_mark.index + bool(root.flow_style)
    between = ", " if root.flow_style else "\n" + " " * root.start_mark.column
    return f"{text[:start]}name: {name}{between}{text[start:]}".encode()


def _follow(root: Element, new: dict[str, str]) -> None:
    """A DMN file also gets its own namespace, by which other files import it."""
    namespace = root.get("namespace")
    if new and namespace:
        root.set("namespace", f"urn:kirto:decisions:{uuid4()}")
    for element in root.iter("{*}*"):
        for attribute, value in element.items():
            local = etree.QName(attribute).localname
            if local in REFERENCES and (key := value.rpartition(":")[2]) in new:
                element.set(attribute, new[key])
            elif local == "href" and value.partition("#")[0] in ("", namespace):
                key = value.partition("#")[2]
                element.set(attribute, f"#{new.get(key, key)}" if key else value)
