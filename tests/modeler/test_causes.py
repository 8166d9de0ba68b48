"""Every error has a field or a removal. The kinds are those of the readers' tests, and what damage adds."""

import re
from pathlib import Path
from random import Random

import pytest
from lxml import etree

from kirto.engine import read_document
from kirto.engine.extensions.own_names import ELEMENTS
from kirto.engine.xml import parse
from modeler.causes.finding import causes_of
from modeler.causes.parts import at
from tests.kirto.engine.bpmn import test_reading as bpmn_reading
from tests.kirto.engine.bpmn.test_damaged_models import ODD, damage
from tests.kirto.engine.cmmn import test_reading as cmmn_reading
from tests.modeler.test_replacing import imported
from tests.support import dmn
from tests.support.bpmn import extend, flows, model, tag, users
from tests.support.checking import problems

ROOT = Path(__file__).parents[2]


def rows_of(test):
    return test.pytestmark[0].args[1]


def entry(name, text):
    return f'<contextEntry><variable name="{name}"/>{dmn.literal(text)}</contextEntry>'


def deciding(logic, *others, **required):
    return dmn.definitions(
        dmn.input_data("x", "number"), dmn.decision("d", logic, inputs=["x"], **required), *others
    )


BROKEN = dmn.literal("x +")
TABLE = dmn.table("x: number -> y", "1 -> 5", "2 -> 7")
DECISIONS = [
    deciding(f"<context>{entry('a', 'x')}{entry('b', 'a +')}</context>"),
    deciding(f"<context>{entry('a', 'round(x, 2)')}{entry('b', 'a')}</context>"),
    deciding(f"<list>{dmn.literal('x')}{BROKEN}</list>"),
    deciding(f'<relation><column name="a"/><row>{dmn.literal("1")}{dmn.literal("x")}</row></relation>'),
    deciding(f"<invocation>{dmn.literal('abs')}<binding>{dmn.literal('x')}</binding></invocation>"),
    deciding(f'<functionDefinition><formalParameter name="a"/>{BROKEN}</functionDefinition>'),
    deciding(f"<conditional><if>{BROKEN}</if><then>{dmn.literal('1')}</then></conditional>"),
    deciding(f'<for iteratorVariable="i"><in>{dmn.literal("[x]")}</in><return>{BROKEN}</return></for>'),
    deciding(f"<filter><in>{dmn.literal('[x]')}</in><match>{BROKEN}</match></filter>"),
    deciding(TABLE.replace("UNIQUE", "BEST")),
    deciding(TABLE.replace('"UNIQUE"', '"COLLECT" aggregation="MEAN"')),
    deciding(TABLE.replace("<text>x</text>", "<text/>")),
    deciding(TABLE.replace("<outputEntry><text>7</text></outputEntry>", "")),
    deciding(dmn.table("x -> y | y", "1 -> 5 | 6")),
    deciding(dmn.literal("x"), decisions=["gone"]),
    deciding(dmn.literal("x"), decisions=["d"]),
    deciding(dmn.literal("x"), dmn.decision("d", dmn.literal("1"))),
    deciding(dmn.literal("x"), '<itemDefinition name="t"><typeRef>t</typeRef></itemDefinition>'),
    deciding(dmn.literal("x"), dmn.knowledge("k", ["a"], dmn.literal("a"), kind="Java")),
]


def having(condition):
    return model(tag("startEvent", "start"), users("a b"), flows(f"start > a >[{condition}] b"))


FILES = [
    *(("p.bpmn", row[0]) for row in rows_of(bpmn_reading.test_an_error_names_its_element_line_and_cause)),
    *(("p.bpmn", having(each)) for each in ("round(1, 2) > 1", "1 >> 2", '1 > "5"', "{a: 1}.b")),
    *(
        ("c.cmmn", cmmn_reading.model(*row[0]))
        for row in rows_of(cmmn_reading.test_a_problem_names_the_element_on_the_diagram_and_its_line)
    ),
    *(("d.dmn", each) for each in DECISIONS),
]


def errors(name, content):
    return [each for each in problems({name: content}) if each.severity == "error"]


def causes(name, content, error):
    def check(tried):
        return [each.message for each in errors(name, tried)]

    return causes_of(name, content, error.element, error.message, check)


def after_removal(content, found):
    root = parse(content)
    if found.removal:
        for element in [at(root, path) for path in found.removal.paths]:
            element.getparent().remove(element)
    elif setting := next((each for each in found.settings if each.removable), None):
        del at(root, setting.path).attrib[etree.QName(setting.namespace, setting.attribute).text]
    else:
        return None
    return etree.tostring(root)


def can_be_mended(name, content, error):
    """A removal that is offered ends the error."""

    def count(file):
        return [each.message for each in errors(name, file)].count(error.message)

    found = causes(name, content, error)
    if mended := after_removal(content, found):
        assert count(mended) < count(content), error
    return bool(found.settings or found.removal)


def test_each_kind_of_error_has_a_field_or_a_removal():
    found = [(name, content, error) for name, content in FILES for error in errors(name, content)]
    assert len(found) > 60
    assert [each[2].message for each in found if not can_be_mended(*each)] == []


def test_the_field_is_the_one_at_fault_and_says_where_it_is():
    for content, text, place in (
        (DECISIONS[0], "a +", "decision 'd' › context › context entry 'b' › literal expression"),
        (DECISIONS[1], "round(x, 2)", "decision 'd' › context › context entry 'a' › literal expression"),
        (DECISIONS[9], "BEST", "decision 'd' › decision table"),
    ):
        (error,) = errors("d.dmn", content)
        assert [(each.value, each.place) for each in causes("d.dmn", content, error).settings] == [
            (text, place)
        ]


def test_no_field_is_offered_that_only_hides_the_error():
    for name, content, values in (
        ("p.bpmn", having("{a: 1}.b"), ["{a: 1}.b"]),
        ("d.dmn", DECISIONS[11], [""]),
        ("d.dmn", DECISIONS[13], ["y", "y"]),
    ):
        (error,) = errors(name, content)
        assert [each.value for each in causes(name, content, error).settings] == values


def test_one_cell_is_found_among_many_rules():
    content = deciding(dmn.table("x -> y", *(f"{n} -> {'1 +' if n == 250 else n}" for n in range(300))))
    (error,) = errors("d.dmn", content)
    (setting,) = causes("d.dmn", content, error).settings
    assert setting.value == "1 +" and "rule 251" in setting.place


@pytest.mark.parametrize("element", ["userTask", "caseSettings", "taskDefinition", "calledDecision"])
def test_each_of_kirtos_own_settings_is_the_field_for_its_error(element):
    host = {"taskDefinition": "serviceTask", "calledDecision": "businessRuleTask"}.get(element, "userTask")
    needed = {"taskDefinition": {"type": "worker:pay"}, "calledDecision": {"ref": "d"}}.get(element, {})
    tried = 0
    for attribute in ELEMENTS[element].split():
        own = extend(tag(f"kirto:{element}", **needed | {attribute: "=1 +"}))
        inner = (own, tag(host, "x")) if element == "caseSettings" else (tag(host, "x", own),)
        content = model(*inner, tag("startEvent", "start"), flows("start > x"))
        for error in read_document("p.bpmn", content).errors:
            tried += 1
            assert attribute in [each.attribute for each in causes("p.bpmn", content, error).settings], error
    assert tried


@pytest.mark.long
def test_each_error_that_damage_brings_has_a_field_or_a_removal():
    paths = [*ROOT.glob("tests/kirto/engine/*/scenarios/**/*.?*mn"), *ROOT.glob("examples/**/*.*mn")]
    small = sorted(path for path in paths if path.stat().st_size < 9000)
    kinds, unmended = set(), []
    for seed in range(2500):
        random = Random(seed)
        path = random.choice(small)
        root = parse(path.read_bytes())
        if path.suffix == ".bpmn" and None in root.nsmap:
            damage(random, root)
        elif (element := random.choice(list(root.iter())[1:])).attrib and random.random() < 0.7:
            element.set(random.choice(element.keys()), random.choice(ODD))
        else:
            element.getparent().remove(element)
        content = etree.tostring(root)
        for error in read_document(path.name, content).errors:
            kind = path.suffix, re.sub(r"'.*'|[0-9]+", "", error.message)
            if kind not in kinds:
                kinds.add(kind)
                unmended += [] if can_be_mended(path.name, content, error) else [error.message]
    print(len(kinds), unmended)
    # With nothing drawn there is nothing to change.
    assert [each for each in unmended if not re.search("no process|no case|no plan model", each)] == []
    assert len(kinds) > 50


def test_the_server_finds_the_cause_of_an_error_that_only_it_knows(client_of):
    client = client_of("mo", "modeler")
    task = tag("userTask", "x", extend(tag("kirto:userTask", form="gone", priority="1")))
    id = imported(client, ("p.bpmn", model(tag("startEvent", "start"), task, flows("start > x"))))
    draft = client.get(f"/api/v1/models/{id}").json()
    (problem,) = (each for each in draft["problems"] if each["severity"] == "error")
    asked = {"content": draft["content"], "element": "x", "message": problem["message"]}
    (setting,) = client.post(f"/api/v1/models/{id}/causes", asked, "json").json()["settings"]
    assert (setting["name"], setting["value"], setting["removable"]) == ("form", "gone", True)
    assert client.post(f"/api/v1/models/{id}/causes", asked | {"content": "{}"}, "json").status_code == 400
