"""`${…}` as Camunda 7 and Flowable evaluate it, and unset variables as Camunda 8 reads them."""

from datetime import UTC, datetime

import pytest

from kirto.engine import Case, Library, Reference, documents, semantics
from kirto.engine.expressions import EvaluationError, ExpressionSyntaxError, UnsetVariable, value_expression
from kirto.engine.inputs import StartCase
from kirto.engine.values import normalize, plain
from kirto.engine.xml import KIRTO

NOW = datetime(2030, 1, 31, 9, tzinfo=UTC)
CAMUNDA_8 = 'xmlns:m="http://camunda.org/schema/modeler/1.0" m:executionPlatform="Camunda Cloud"'
VARIABLES = normalize(
    {
        "yes": True,
        "word": "TRUE",
        "digits": "12",
        "nothing": None,
        "name": " Ada King ",
        "tags": ["a", "b"],
        "order": {"total": 19.5, "7": "seven"},
        "due": "2030-01-31T08:30Z",
    }
)


def value(text):
    return plain(value_expression(f"${{{text}}}").evaluate(VARIABLES, NOW))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("yes == 'true' && word == true && 'no' == false && yes != 'false'", True),
        ("word && !digits && !nothing", True),
        ("nothing || nothing", False),
        ("word ? 1 : 2", 1),
        ("digits + 1", 13),
        ("digits + '1'", 13),
        ("-digits * '0.5' + nothing + ''", -6),
        ("nothing / nothing", 0),
        ("'a' + 'b' += 1 + 2", "ab3"),
        ("!(nothing > 1) && !(nothing <= 1) && nothing >= nothing && nothing != 0", True),
        ("'' == 0 && '1.2e1' == 12 && yes > false", True),
        ("tags != 'a' && tags != order", True),
        ("tags['1'] += order[7]", "bseven"),
        ("due < now() && due.before(now())", True),
        ("now() + duration('PT1H')", "2030-01-31T10:00:00Z"),
        ("name.trim().toLowerCase().substring(4).concat('!')", "king!"),
        ("name.length() + name.indexOf('K') + tags.size() + order.size()", 19),
        ("digits.equals(12) || !digits.equals('12') || !word.equalsIgnoreCase('true')", False),
        ("name.contains('Ada') && name.startsWith(' A') && !name.isEmpty()", True),
        ("digits.matches('[0-9]+') && !digits.matches('1|3')", True),
        ("'a,b,,'.split(',')", ["a", "b"]),
        ("'a.b'.replace('.', '-') += digits.replaceAll('[0-9]', 'x')", "a-bxx"),
        ("tags.contains('b') && tags.get(0) == 'a' && tags.indexOf('z') == -1", True),
        ("order.containsKey('total') && order.get('none') == null", True),
        ("order.total.intValue() + order.prop('total').numberValue().compareTo(20)", 18),
        ("nothing.size()", None),
        ("execution.getVariable('absent') == null && execution.getVariable('yes')", True),
        ("execution.hasVariable('nothing') && !execution.hasVariable('absent')", True),
        ("vars:getOrDefault(absent, 2) + variables:get('digits')", 14),
        ("var:exists(nothing) || var:gt(absent, 1) || var:contains(tags, 'a', 'z')", False),
        ("var:containsAny(tags, 'z', 'a') && var:eq(digits, 12) && var:isEmpty(absent)", True),
    ],
)
def test_operands_are_converted_and_plain_methods_are_called(text, expected):
    assert value(text) == normalize(expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("yes == 1", "expected a number, found boolean"),
        ("name * 2", "text that is not a number"),
        ("1 && yes", "expected true or false"),
        ("tags < order", "cannot compare"),
        ("1 / 0", "zero"),
        ("tags.get(2)", "no index 2"),
        ("tags.trim()", "list has no method trim"),
    ],
)
def test_what_cannot_be_converted_fails_and_takes_no_branch(text, cause):
    with pytest.raises(EvaluationError, match=cause):
        value(text)


@pytest.mark.parametrize("text", ["tags.add()", "execution.setVariable('a', 1)", "var:eq(yes)", "a.getB()"])
def test_other_calls_do_not_parse(text):
    with pytest.raises(ExpressionSyntaxError):
        value(text)


def test_the_first_semantics_converts_only_numbers_and_has_no_null_guard():
    with semantics.under(semantics.FIRST):
        assert [value(text) for text in ("yes == 'true'", "digits + '1'", "digits > 9")] == [
            None,
            "121",
            True,
        ]
        with pytest.raises(UnsetVariable):
            value_expression("=absent = null").evaluate({}, NOW)


def script(expression, platform=""):
    return f"""<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" {platform}
      xmlns:kirto="{KIRTO}"><process id="p"><startEvent id="s"/><userTask id="u"/>
    <scriptTask id="t" scriptFormat="feel" kirto:resultVariable="out">
    <script>{expression}</script></scriptTask>
    <sequenceFlow id="a" sourceRef="s" targetRef="t"/><sequenceFlow id="b" sourceRef="t" targetRef="u"/>
    </process></definitions>""".encode()


def gateway(condition, platform=""):
    return f"""<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" {platform}><process id="p">
    <startEvent id="s"/><exclusiveGateway id="g" default="c"/><userTask id="yes"/><userTask id="no"/>
    <sequenceFlow id="a" sourceRef="s" targetRef="g"/><sequenceFlow id="c" sourceRef="g" targetRef="no"/>
    <sequenceFlow id="b" sourceRef="g" targetRef="yes"><conditionExpression>{condition}</conditionExpression>
    </sequenceFlow></process></definitions>""".encode()


def started(content, id="case-1", **variables):
    library, process = Library([("p.bpmn", content)]), Reference("process", "p")
    case = Case(library.source)
    case.take(StartCase(id, process, library.pins(process), normalize(variables), business_key="K-9", at=NOW))
    return case.state


@pytest.mark.parametrize(
    ("condition", "platform", "outcome"),
    [
        ("${execution.processBusinessKey == 'K-9'}", "", "yes"),
        ("${execution.getProcessInstanceId() == 'case-1'}", "", "yes"),
        ("=coupon != null and coupon.value > 5", "", "no"),
        ("=null = coupon.value or coupon.value > 5", "", "yes"),
        ('=tier = "gold"', "", "VARIABLE_UNSET"),
        ('=tier = "gold"', CAMUNDA_8, "no"),
        ("=amount > 5", CAMUNDA_8, "VARIABLE_UNSET"),
    ],
)
def test_a_gateway(condition, platform, outcome):
    state = started(gateway(condition, platform))
    found = [wait.element for wait in state.waits.values()] + [each.code for each in state.incidents.values()]
    assert found == [outcome]


def test_a_script_in_a_camunda_8_file_reads_an_unset_variable_as_null():
    assert started(script("=absent.part", CAMUNDA_8)).variables == {"out": None}


def test_a_variable_named_as_an_engine_object_is_read_as_any_other():
    state = started(gateway("${execution.businessKey == 'mine'}"), execution={"businessKey": "mine"})
    assert [wait.element for wait in state.waits.values()] == ["yes"]


def test_a_draw_differs_between_cases_and_is_the_same_when_derived_again():
    first, again, other = (started(script("uuid()"), id).variables["out"] for id in ("one", "one", "two"))
    assert first == again != other


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("${execution.currentActivityName == 'x'}", "no execution.currentActivityName"),
        ("${authenticatedUserId == 'ann'}", "no authenticatedUserId"),
        ("${approved == 'yes'}", "'yes' counts as false"),
    ],
)
def test_what_cannot_work_is_named_on_its_element(condition, words):
    (problem,) = documents.read_document("p.bpmn", gateway(condition)).problems
    assert problem.element == "b" and words in problem.message


@pytest.mark.parametrize("condition", ["${task.title == 'x'}", "={f: function(x) x, r: f(true)}.r"])
def test_ones_own_names_are_not_doubted(condition):
    assert not documents.read_document("p.bpmn", gateway(condition)).problems
