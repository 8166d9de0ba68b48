"""Reading a CMMN 1.1 or 1.0 file. Each problem names the element that a diagram shows, and its line."""

from msgspec import structs

from kirto.engine.cmmn.reading.cases import read_case
from kirto.engine.cmmn.reading.index import Index
from kirto.engine.documents import Definition, Document, Reference, Start, Unreadable
from kirto.engine.extensions import setting
from kirto.engine.extensions.case_settings import case_settings
from kirto.engine.vendors import dropped_settings
from kirto.engine.xml import local_name, parse

MAX_ELEMENTS = 10_000


def read(content: bytes) -> Document:
    root = parse(content)
    if local_name(root) != "definitions" or "/CMMN/" not in str(root.tag):
        raise Unreadable(f"expected CMMN 'definitions'; found '{root.tag!s}'", root.sourceline)
    count = sum(1 for _ in root.iter("{*}planItem", "{*}discretionaryItem", "{*}sentry", "{*}caseFileItem"))
    if count > MAX_ELEMENTS:
        raise Unreadable(f"the file has {count:,} elements; the limit is {MAX_ELEMENTS:,}")
    index = Index(root)
    findings, definitions = index.findings, []
    cases = list(root.iterchildren("{*}case"))
    if not cases:
        findings.error(root, "the file holds no case")
    for case in cases:
        key, plan_model = case.get("id", "").strip(), case.find("{*}casePlanModel")
        if not key:
            findings.error(case, "a case needs an id, which is the name that it is started by")
        elif plan_model is None:
            findings.error(case, f"the case '{key}' has no plan model")
        else:
            findings.uses = []
            model = read_case(index, case, plan_model)
            if form := setting(case, "form"):
                findings.use(case, "form", form)
            settings = case_settings(case, findings)
            uses = tuple(structs.replace(use, element=index.shown(use.element)) for use in findings.uses)
            name = case.get("name", "").strip() or plan_model.get("name", "").strip() or key
            starts = (Start(model.root.id, "none", form=form),)
            definitions.append(Definition(Reference("case", key), name, model, uses, starts, settings))
    findings.problems += dropped_settings(root)
    problems = (structs.replace(each, element=index.shown(each.element)) for each in findings.problems)
    return Document(tuple(definitions), tuple(sorted(dict.fromkeys(problems), key=lambda p: p.line or 0)))
