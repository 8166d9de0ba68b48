"""Decisions as Camunda 7 and Flowable evaluate them and hand them to a case."""

import pytest

from kirto.engine import Library, dmn, read_document, semantics
from kirto.engine.scenarios import Play
from kirto.engine.values import normalize
from tests.support.bpmn import extend, model, tag, text
from tests.support.dmn import decision, definitions, literal, table

CAMUNDA, FLOWABLE = "http://camunda.org/schema/1.0/dmn", "http://www.flowable.org/dmn"
CLOUD = 'xmlns:modeler="http://camunda.org/schema/modeler/1.0" modeler:executionPlatform="Camunda Cloud"'


def fees(policy="FIRST"):
    return table("kg -> fee", "> 10 -> 9", "> 1 -> 4", policy=policy)


def routes(policy="FIRST"):
    return table("kg -> fee | by", '> 10 -> 9 | "van"', "> 1 -> 4 | ", policy=policy)


def decided(task, logic, *others, file="p.bpmn", **variables):
    rules = definitions(decision("d", logic), *others)
    content = model(task) if file == "p.bpmn" else task
    case = Play(Library([(file, content), ("d.dmn", rules)]), "p", variables, checked=True)
    codes = [each.code for each in case.runs[0].case.state.incidents.values()]
    return codes or {name: value for name, value in case.variables.items() if name != "kg"}


def camunda(mapper):
    chosen = {"camunda_mapDecisionResult": mapper} if mapper else {}
    return tag("businessRuleTask", "x", camunda_decisionRef="d", camunda_resultVariable="r", **chosen)


def flowable(key="d", **fields):
    fields["decisionTableReferenceKey"] = key
    written = (tag("flowable:field", None, text("flowable:string", v), name=k) for k, v in fields.items())
    return tag("serviceTask", "x", extend(*written), flowable_type="dmn")


@pytest.mark.parametrize(
    ("mapper", "logic", "kg", "result"),
    [
        ("singleEntry", fees(), 20, 9),
        ("singleEntry", fees(), 0, None),
        ("singleEntry", fees("COLLECT"), 5, 4),
        ("singleEntry", fees("COLLECT/SUM"), 20, 13),
        ("singleEntry", literal("[kg]"), 20, [20]),
        ("singleResult", fees(), 20, {"fee": 9}),
        ("singleResult", routes(), 20, {"fee": 9, "by": "van"}),
        ("singleResult", routes(), 0, None),
        ("singleResult", literal("kg"), 20, {"d": 20}),
        ("collectEntries", fees(), 20, [9]),
        ("collectEntries", fees("RULE ORDER"), 20, [9, 4]),
        ("collectEntries", fees(), 0, []),
        ("resultList", routes("COLLECT"), 20, [{"fee": 9, "by": "van"}, {"fee": 4}]),
        ("resultList", fees("COLLECT"), 0, []),
        (None, fees(), 20, [{"fee": 9}]),
    ],
)
def test_camunda_7_maps_the_result(mapper, logic, kg, result):
    assert decided(camunda(mapper), logic, kg=kg) == {"r": result}


@pytest.mark.parametrize(
    ("mapper", "logic"),
    [("singleEntry", routes()), ("singleResult", fees("COLLECT")), ("collectEntries", routes("COLLECT"))],
)
def test_a_result_that_does_not_fit_its_mapper_is_an_incident(mapper, logic):
    assert decided(camunda(mapper), logic, kg=20) == ["DECISION_OUTPUT_INVALID"]


def test_an_unknown_mapper_is_named():
    (problem,) = read_document("m.bpmn", model(camunda("single"))).errors
    assert "found 'single'" in problem.message


@pytest.mark.parametrize(
    ("logic", "kg", "variables"),
    [
        (fees(), 20, {"fee": 9, "by": "post"}),
        (routes(), 20, {"fee": 9, "by": "van"}),
        (routes(), 5, {"fee": 4, "by": "post"}),
        (routes(), 0, {"by": "post"}),
        (fees("COLLECT/SUM"), 20, {"fee": 13, "by": "post"}),
        (fees("RULE ORDER"), 5, {"d": [{"fee": 4}], "by": "post"}),
        (fees("COLLECT"), 0, {"d": [], "by": "post"}),
    ],
)
def test_flowable_sets_each_output_or_a_list_of_rows(logic, kg, variables):
    assert decided(flowable(), logic, kg=kg, by="post") == variables


@pytest.mark.parametrize(
    ("policy", "variables"), [("FIRST", {"fee": 4}), ("COLLECT", {"s": {"d": [{"fee": 4}]}})]
)
def test_flowable_calls_a_decision_service(policy, variables):
    given = '<inputData id="kg" name="kg"><variable name="kg"/></inputData>'
    service = tag("decisionService", "s", '<outputDecision href="#d"/><inputData href="#kg"/>')
    assert decided(flowable("s"), fees(policy), given, service, kg=5) == variables


@pytest.mark.parametrize(
    ("flag", "kg", "outcome"),
    [
        ("true", 0, ["DECISION_NO_HIT"]),
        ("TRUE", 0, ["DECISION_NO_HIT"]),
        ("${kg == 0}", 0, ["DECISION_NO_HIT"]),
        ("${kg != 0}", 0, {}),
        ("false", 0, {}),
        ("true", 5, {"fee": 4}),
    ],
)
def test_flowable_may_demand_a_hit(flag, kg, outcome):
    assert decided(flowable(decisionTaskThrowErrorOnNoHits=flag), fees(), kg=kg) == outcome


@pytest.mark.parametrize(
    ("namespace", "settings", "variables"),
    [
        ("http://flowable.org/cmmn", "", {"fee": 4}),
        ("http://camunda.org/schema/1.0/cmmn", 'v:resultVariable="r"', {"r": [{"fee": 4}]}),
        ("urn:kirto:flow:1", 'v:resultVariable="r"', {"r": 4}),
        ("urn:kirto:flow:1", "", {"d": 4}),
    ],
)
def test_a_cmmn_decision_task_follows_its_vendor(namespace, settings, variables):
    case = f"""<definitions xmlns="http://www.omg.org/spec/CMMN/20151109/MODEL" xmlns:v="{namespace}">
    <case id="p"><casePlanModel id="plan"><planItem id="i" definitionRef="x"/>
    <decisionTask id="x" decisionRef="d" {settings}/></casePlanModel></case></definitions>"""
    assert decided(case.encode(), fees(), file="p.cmmn11.xml", kg=5) == variables


def test_the_first_semantics_takes_the_standards_result():
    with semantics.under(1):
        document = read_document("m.bpmn", model(camunda("singleResult")))
    assert document.definitions[0].model.elements["x"].work.shape is None


def answer(logic, value, namespace=CAMUNDA, extra=""):
    file = definitions(decision("d", logic), namespace=namespace, extra=f'xmlns:c="{namespace}" {extra}')
    result = dmn.load(file).find("d").evaluate({"v": normalize(value)})
    return result.failures[0].code if result.failures else result.output


def typed(type, entry):
    return table(f"v: {type} -> r", f'{entry} -> "yes"', '- -> "no"', policy="FIRST")


@pytest.mark.parametrize("namespace", [CAMUNDA, FLOWABLE])
@pytest.mark.parametrize(
    ("type", "entry", "value", "outcome"),
    [
        ("integer", "> 7", "12", "yes"),
        ("long", "< 0", " -12 ", "yes"),
        ("double", "[1..2]", "1.5", "yes"),
        ("number", "1500", "1.5e3", "yes"),
        ("boolean", "true", "true", "yes"),
        ("string", '"12"', 12, "yes"),
        ("string", '"false"', False, "yes"),
        ("date", '> date and time("2030-01-01T00:00:00")', "2030-06-01T10:00:00", "yes"),
        ("integer", "null", None, "yes"),
        ("integer", "> 7", "twelve", "DECISION_INPUT_INVALID"),
        ("integer", "> 7", "12.5", "DECISION_INPUT_INVALID"),
        ("double", "> 7", "NaN", "DECISION_INPUT_INVALID"),
        ("boolean", "true", "yes", "DECISION_INPUT_INVALID"),
        ("date", "null", "soon", "DECISION_INPUT_INVALID"),
    ],
)
def test_a_vendors_column_converts_its_input(namespace, type, entry, value, outcome):
    assert answer(typed(type, entry), value, namespace) == outcome


def test_a_vendors_column_converts_its_output():
    assert answer(table("v -> r: integer", "- -> v"), "12") == 12
    assert answer(table("v -> r: integer", "- -> v"), "many") == "DECISION_OUTPUT_INVALID"


def test_nothing_is_converted_by_the_standard_by_camunda_8_or_on_the_first_semantics():
    logic = typed("number", "> 7")
    assert answer(logic, "12", "urn:test") == "DECISION_INPUT_INVALID"
    assert answer(logic, "12", extra=CLOUD) == "no"
    with semantics.under(1):
        assert answer(logic, "12") == "no"


@pytest.mark.parametrize(
    ("entry", "outcomes"),
    [
        ('ends with(mail, ".org")', ["yes", "no"]),
        ('not(ends with(mail, ".org"))', ["no", "yes"]),
        ('"x", mail = "b.com"', ["no", "yes"]),
        ("${mail == 'a.org'}", ["yes", "no"]),
        ('some mail in ["a"] satisfies mail = "a"', ["yes", "yes"]),
    ],
)
def test_an_entry_reads_its_column_by_the_input_variable(entry, outcomes):
    logic = typed("string", entry).replace("<input>", '<input c:inputVariable="mail">')
    assert [answer(logic, value) for value in ("a.org", "b.com")] == outcomes


def test_the_input_variable_is_cell_input_by_default():
    assert answer(typed("integer", "odd(cellInput)"), 3) == "yes"
