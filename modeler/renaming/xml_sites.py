"""Where names stand in BPMN, CMMN and DMN, in Kirto's settings and in those of other tools."""

import re
from collections.abc import Iterator
from functools import partial

from lxml import etree

from kirto.engine import Reference
from kirto.engine.bpmn.model import FLOW_NODES
from kirto.engine.dmn.source import name_of
from kirto.engine.dmn.table import SINGLE_HIT
from kirto.engine.extensions import Findings, extension, read_mappings, setting
from kirto.engine.extensions.lookup import NAMESPACES, attribute
from kirto.engine.extensions.tasks import CODE_INPUTS
from kirto.engine.xml import Element as Xml
from kirto.engine.xml import local_name, parse
from modeler.renaming.sites import Element, File, Holds, Site, Table


def _table(**rows: str) -> dict[str, Holds]:
    return {name: holds for holds, names in rows.items() for name in names.split()}  # type: ignore[misc]


# Any other setting of Kirto's or a vendor's is a value.
_SETTINGS = _table(
    sets="resultVariable resultVariableName elementVariable inputElement outputCollection "
    "errorCodeVariable errorMessageVariable errorVariableName escalationCodeVariable initiator "
    "elementIndexVariable milestoneVariable counterVariable failuresVariable",
    path="variableName",
    paths="approves",
    notBy="notBy",
    condition="collection collectionVariable inputCollection outputElement skipExpression availableCondition "
    "isBlockingExpression activeElementsCollection segment when",
    form="form formId formRef",
    decision="ref decisionId decisionRef",
    process="processId",
    case="caseRef caseDefinitionKey",
)
_STANDARD_ATTRIBUTES = _table(
    process="calledElement processRef",
    case="caseRef",
    decision="decisionRef",
    value="errorCode escalationCode",
)
_TEXTS = _table(
    condition="conditionExpression condition completionCondition loopCondition loopCardinality "
    "transformation bindingRefinement body script",
    value="timeDate timeDuration timeCycle timerExpression processRefExpression caseRefExpression "
    "formalExpression input inputParameter outputParameter entry value",
)
_MAPPINGS = ("input", "output", "in", "out", "inputParameter", "outputParameter")
_CALLS = ("callActivity", "processTask", "caseTask")
_ITEMS = ("planItem", "discretionaryItem", "humanTask", "processTask", "caseTask", "decisionTask", "stage")
_STEPS = (*FLOW_NODES, *_ITEMS, "milestone", "userEventListener", "timerEventListener")
_LOGIC = ("decision", "businessKnowledgeModel", "decisionService")
_COMPUTED = re.compile(r"^\s*=|[$#]\{")


def _root(content: bytes) -> Xml:
    """`parse` checks the file, but drops the comments that a rewritten one should keep."""
    parse(content)
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True, strip_cdata=False)
    return etree.fromstring(content, parser)


def _written(root: Xml) -> bytes:
    return etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True)


def _label(owner: Xml) -> str:
    if name := name_of(owner):
        return name
    if local_name(owner) == "sequenceFlow":
        targets = (each for each in owner.iterfind("../*") if each.get("id") == owner.get("targetRef"))
        return next((f"the flow to {name_of(each) or each.get('id')}" for each in targets), "a flow")
    return "a criterion" if local_name(owner) == "sentry" else owner.get("id", "")


def _site(holds: Holds, element: Xml, key: str | None, owner: Xml) -> Site:
    """An attribute, or with no `key` the element's text."""
    text = (element.get(key) if key else element.text) or ""
    write = partial(element.set, key) if key else partial(setattr, element, "text")
    return Site(holds, text, write, owner.get("id", ""), _label(owner))


def _is_setting(tag: object) -> bool:
    return etree.QName(str(tag)).namespace in NAMESPACES


def _owner(element: Xml) -> Xml:
    around = (element, *element.iterancestors())
    shown = (*_STEPS, "sequenceFlow", "sentry", "dataObject", "dataObjectReference", "process", "case")
    found = (
        each for each in around if local_name(each) in shown or local_name(each).startswith("caseFileItem")
    )
    return next(found, element)


def _callee(owner: Xml) -> Reference | None:
    if local_name(owner) not in _CALLS:
        return None
    if case := setting(owner, "caseRef") or attribute(owner, "caseRef"):
        return Reference("case", case)
    key = attribute(extension(owner, "calledElement"), "processId")
    return Reference("process", key or attribute(owner, "calledElement", "processRef") or "")


def _mapping(element: Xml, owner: Xml) -> Iterator[Site]:
    """One side of a call's mapping names the caller's variables, and the other side the callee's."""
    kind = local_name(element)
    callee = None if kind.endswith("Parameter") else _callee(owner)
    for key, text in element.items():
        target = key in ("name", "target")
        holds: Holds = (
            "sets" if target else "path" if key == "source" and not _COMPUTED.search(text) else "value"
        )
        site = _site(holds, element, str(key), owner)
        site.callee = callee if target == kind.startswith("in") else None
        yield site
    yield _site("value", element, None, owner)


def _task_part(element: Xml, definition: Xml, owner: Xml) -> Iterator[Site]:
    if local_name(element) == "output":
        yield _site("sets", element, "name", owner)
    else:
        code = element.get("name") == CODE_INPUTS.get(definition.get("type", ""))
        yield _site(
            "code" if code else "value", element, "value" if "value" in element.attrib else None, owner
        )


def _sites_of(element: Xml) -> Iterator[Site]:
    kind, owner, parent = local_name(element), _owner(element), element.getparent()
    own = _is_setting(element.tag)
    if own and kind in _MAPPINGS and parent is not None:
        in_task = local_name(parent) == "taskDefinition"
        yield from _task_part(element, parent, owner) if in_task else _mapping(element, owner)
        return
    for key, text in element.items():
        name = etree.QName(key).localname
        holds = _SETTINGS.get(name, "value") if own or _is_setting(key) else _STANDARD_ATTRIBUTES.get(name)
        if holds in ("process", "case") and _COMPUTED.search(text):
            holds = "value"
        if name == "name" and kind in ("message", "signal", "dataObject", "dataObjectReference"):
            holds = "sets" if kind.startswith("data") else "value"
        if holds:
            yield _site(holds, element, str(key), owner)
    if kind == "script" and not own and (owner.get("scriptFormat") or "").lower() not in ("feel", "juel"):
        yield _site("code", element, None, owner)
    elif kind in _TEXTS and element.text:
        yield _site(_TEXTS[kind], element, None, owner)


def _case_file(root: Xml) -> Iterator[Site]:
    """An item is the variable of its name, which cmmn-js keeps in the item's definition."""
    definitions = {each.get("id"): each for each in root.iterchildren("{*}caseFileItemDefinition")}
    for item in root.iterfind("{*}case/{*}caseFileModel/{*}caseFileItem"):
        yield _site(
            "sets",
            item if item.get("name") else definitions.get(item.get("definitionRef"), item),
            "name",
            item,
        )


def process_file(content: bytes) -> File:
    """A process or a case."""
    root = _root(content)
    everything = list(root.iter("{*}*"))
    sites = [*(site for each in everything for site in _sites_of(each)), *_case_file(root)]
    steps = [each for each in everything if local_name(each) in _STEPS and each.get("id")]
    sharing = [
        callee
        for each in steps
        if (callee := _callee(each)) and (mapped := read_mappings(each, Findings()))
        if mapped.all_in or mapped.all_out
    ]
    kept_in = {
        each.get("id"): setting(each, "resultVariable")
        or attribute(extension(each, "calledDecision"), "resultVariable")
        for each in steps
    }
    results = [(site.text.strip(), kept_in.get(site.owner)) for site in sites if site.holds == "decision"]
    elements = [Element("element", each.get("id", ""), name_of(each), local_name(each)) for each in steps]
    return File(sites, elements, partial(_written, root), sharing, results)


def _bound_at(text: Xml) -> set[str]:
    """The names that the boxed expressions around a text give a meaning of their own."""
    names: set[str] = set()
    for inner in text.iterancestors():
        names.update(name_of(each) for each in inner.iterchildren("{*}formalParameter"))
        if local_name(inner) == "contextEntry":
            earlier = inner.itersiblings("{*}contextEntry", preceding=True)
            names.update(name_of(each) for entry in earlier for each in entry.iterchildren("{*}variable"))
        elif local_name(inner) in ("return", "satisfies"):
            names.add(str(inner.xpath("string(../@iteratorVariable)")))
    return names


def decision_file(content: bytes) -> File:
    root = _root(content)
    sites, elements = [], []
    for owner in root.iterchildren("{*}inputData", *(f"{{*}}{kind}" for kind in _LOGIC)):
        is_logic = local_name(owner) in _LOGIC
        if is_logic:
            elements.append(Element("decision", owner.get("id", ""), name_of(owner), local_name(owner)))
        for named in (owner, *owner.iterchildren("{*}variable")):
            sites.append(_site("logic name" if is_logic else "sets", named, "name", owner))
        for holder in owner.iter(
            "{*}inputExpression", "{*}literalExpression", "{*}inputEntry", "{*}outputEntry"
        ):
            for text in holder.iterchildren("{*}text"):
                sites.append(
                    _site("tests" if local_name(holder) == "inputEntry" else "logic", text, None, owner)
                )
                sites[-1].shadowed = _bound_at(text)
    tables = {
        name_of(each): _outputs(table)
        for each in root.iterchildren("{*}decision")
        for table in each.iterchildren("{*}decisionTable")
    }
    return File(sites, elements, partial(_written, root), tables=tables)


def _outputs(table: Xml) -> Table:
    names = tuple(map(name_of, table.iterchildren("{*}output")))
    return Table(
        str(table.xpath("string(../@id)")), names, table.get("hitPolicy", "UNIQUE") not in SINGLE_HIT
    )
