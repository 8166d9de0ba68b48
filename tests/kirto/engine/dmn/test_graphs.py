import pytest

from kirto.engine import Library, Models, Reference, read_document
from kirto.engine.dmn import load
from kirto.engine.dmn.needs import needs_of
from kirto.engine.dmn.work import pinned_decision
from kirto.engine.feel import EvaluationError
from kirto.engine.values import normalize, plain
from tests.support.dmn import DMN_13, decision, definitions, input_data, knowledge, literal, table

ORDER = """<itemDefinition name="tOrder">
  <itemComponent name="placed on"><typeRef>date</typeRef></itemComponent>
  <itemComponent name="tier"><typeRef>string</typeRef><allowedValues><text>"gold", "tin"</text></allowedValues></itemComponent>
</itemDefinition>"""  # noqa: E501


@pytest.mark.parametrize(
    "version",
    [
        "http://www.omg.org/spec/DMN/20151101/dmn.xsd",
        "http://www.omg.org/spec/DMN/20180521/MODEL/",
        DMN_13,
        "https://www.omg.org/spec/DMN/20211108/MODEL/",
        "https://www.omg.org/spec/DMN/20230324/MODEL/",
    ],
)
def test_every_version_is_read(version):
    parts = (
        ORDER,
        input_data("order", "tns:tOrder"),
        decision("d", literal("order.placed on.year"), type="feel:number", inputs=["order"]),
    )
    model = load(definitions(*parts, version=version, extra='xmlns:tns="urn:test" xmlns:feel="urn:feel"'))
    assert model.problems == []
    assert model.find("d").evaluate({"order": {"placed on": "2030-01-31"}}).output == 2030


def test_the_result_holds_every_decision_of_the_graph_once():
    model = load(
        definitions(
            input_data("amount", "number"),
            knowledge("fee", ["n"], table("n -> fee", "< 10 -> 1", ">= 10 -> 2")),
            decision("band", table("amount -> band", '< 10 -> "low"', '>= 10 -> "high"'), inputs=["amount"]),
            decision(
                "cost", literal("fee(amount)"), inputs=["amount"], decisions=["band"], knowledge=["fee"]
            ),
            decision("note", literal('band + " " + string(cost)'), decisions=["band", "cost"]),
        )
    )
    band, cost, note = model.find("note").evaluate(normalize({"amount": 50, "unrelated": 1})).decisions
    assert (band.inputs, band.output, band.matched) == ({"amount": 50}, "high", (2,))
    assert (cost.inputs, cost.matched) == ({"amount": 50, "band": "high"}, None)
    assert [(hit.owner, hit.rules) for hit in cost.tables] == [("fee", (2,))]
    assert note.output == "high 2"


def test_a_declared_input_must_be_set_and_of_its_type():
    model = load(
        definitions(
            input_data("n", "number"),
            decision("d", literal("if n = null then 0 else n + other"), inputs=["n"]),
        )
    )
    assert [f.message for f in model.find("d").evaluate({}).failures] == [
        "decision 'd': the input 'n' is not set"
    ]
    assert 'must be number; found "5"' in model.find("d").evaluate({"n": "5"}).failures[0].message
    assert model.find("d").evaluate({"n": None}).failures == []


def test_a_graph_drawn_for_camunda_runs():
    content = definitions(
        '<inputData id="picture" name="Season of the year"/>',
        decision(
            "dish", table("season -> main", '== "winter" -> "stew"'), name="The dish", inputs=["picture"]
        ),
        decision("drink", table("main | dish -> drink", '"stew" | "stew" -> "ale"'), decisions=["dish"]),
    )
    drink = load(content).find("drink")
    assert drink.evaluate({"season": "winter"}).output == "ale"
    assert [need.path for need in needs_of(drink)] == [("season",)]


def test_a_decision_named_after_its_formula_does_not_hide_it():
    inputs = input_data("Price"), input_data("Discount")
    model = load(
        definitions(
            *inputs,
            decision("d", literal("Price - Discount"), "Price - Discount", inputs=["Price", "Discount"]),
        )
    )
    assert model.find("d").evaluate(normalize({"Price": 5, "Discount": 2})).output == 3


def test_knowledge_models_may_call_one_another():
    model = load(
        definitions(
            knowledge("up", ["n"], literal("if n = 0 then true else down(n - 1)"), knowledge=["down"]),
            knowledge("down", ["n"], literal("if n = 0 then false else up(n - 1)"), knowledge=["up"]),
        )
    )
    assert model.find("up").evaluate(normalize({"n": 7})).output is False


def test_a_large_table_can_be_called_for_each_of_many_items():
    rates = table("n -> rate", *(f"{n} -> {n * 2}" for n in range(500)))
    total = literal("sum(for i in 1..2000 return rate(modulo(i, 500)))")
    model = load(definitions(knowledge("rate", ["n"], rates), decision("d", total, knowledge=["rate"])))
    assert model.find("d").evaluate({}).output == 998_000


def test_boxed_expressions():
    def part(name, text):
        return f"<{name}>{literal(text)}</{name}>"

    entries = {
        "rows": f'<relation><column name="n"/><row>{literal("1")}</row><row>{literal("2")}</row></relation>',
        "big": f"<filter>{part('in', 'rows')}{part('match', 'n > 1')}</filter>",
        "twice": f'<for iteratorVariable="r">{part("in", "rows")}{part("return", "r.n * 2")}</for>',
        "any": f'<some iteratorVariable="r">{part("in", "twice")}{part("satisfies", "r = 4")}</some>',
        "word": f"<conditional>{part('if', 'any')}{part('then', '1')}{part('else', '2')}</conditional>",
        "all": f"<list>{literal('word')}{literal('big')}</list>",
    }
    context = "".join(f'<contextEntry><variable name="{k}"/>{v}</contextEntry>' for k, v in entries.items())
    logic = f"<context>{context}<contextEntry>{literal('[all, twice]')}</contextEntry></context>"
    assert load(definitions(decision("d", logic))).find("d").evaluate({}).output == [[1, [{"n": 2}]], [2, 4]]


def test_a_decision_service_takes_its_input_decisions_as_arguments():
    parts = '<outputDecision href="#b"/><inputDecision href="#a"/>'
    service = f'<decisionService id="s" name="s">{parts}</decisionService>'
    model = load(
        definitions(decision("a", literal("1")), decision("b", literal("a + 1"), decisions=["a"]), service)
    )
    assert model.find("s").evaluate(normalize({"a": 10})).output == 11


def test_an_import_is_pinned_with_the_decision_that_needs_it():
    common = definitions(ORDER, knowledge("age", ["o"], literal("o.placed on")), namespace="urn:common")
    main = definitions(
        f'<import namespace="urn:common" name="lib" importType="{DMN_13}"/>',
        input_data("order", "lib.tOrder"),
        decision("d", literal('lib.age(order) + @"P1D"'), inputs=["order"], knowledge=["urn:common#age"]),
    )
    assert read_document("main.dmn", main).problems == ()
    library = Library([("main.dmn", main), ("common.dmn", common)])
    subject = pinned_decision(Models(library.pins(Reference("decision", "d")), library.source), "d")
    assert plain(subject.evaluate({"order": {"placed on": "2030-01-31"}}).output) == "2030-02-01"
    assert [(need.path[1], need.type, need.choices) for need in needs_of(subject)] == [
        ("placed on", "date", []),
        ("tier", "string", ["gold", "tin"]),
    ]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (
            [decision("d", table("x -> y", "1 -> 1", "> -> 2"))],
            "rule 2: '>' cannot be read: expected a value",
        ),
        ([decision("d", table("x -> y", "1 | 2 -> 1"))], "rule 1 needs 1 input and 1 output entries"),
        ([decision("d", literal("1"), decisions=["gone"])], "requires '#gone', which is not there"),
        (
            [decision("d", literal("1"), decisions=["e"]), decision("e", literal("1"), decisions=["d"])],
            "circle",
        ),
        (
            [
                decision(
                    "d", '<literalExpression expressionLanguage="groovy"><text>1</text></literalExpression>'
                )
            ],
            "not groovy",
        ),
        ([knowledge("d", [], literal('{document: "risk.pmml"}'), kind="PMML")], "PMML functions: risk.pmml"),
        (
            [decision("d", literal('(function() external {java: {class: "java.lang.Math"}})()'))],
            "Java functions: java.lang.Math",
        ),
    ],
)
def test_what_cannot_run_is_a_problem_when_read_and_an_error_when_run(parts, message):
    (problem,) = read_document("x.dmn", definitions(*parts)).errors
    assert message in problem.message
    assert problem.element in ("d", "e") and problem.line == 1
    with pytest.raises(EvaluationError):
        load(definitions(*parts)).find("d").evaluate({"x": None})


def test_a_files_first_definition_is_its_top_decision():
    content = definitions(
        knowledge("tax", [], literal("1")), decision("net", literal("1"), knowledge=["tax"])
    )
    assert [each.reference.key for each in read_document("x.dmn", content).definitions][:2] == ["net", "tax"]


def test_other_xml_is_not_dmn():
    assert "expected DMN" in read_document("x.dmn", b"<definitions/>").problems[0].message
