import pytest

from benchmarks.checker import files_in
from benchmarks.harness import ROOT
from kirto.engine import read_document
from modeler.checker import Checker
from tests.support import dmn
from tests.support.bpmn import (
    boundary,
    definitions,
    each,
    extend,
    flows,
    model,
    on,
    process,
    tag,
    text,
    users,
)
from tests.support.checking import marked, problems, reports

FORM = {
    "id": "order",
    "components": [
        {"type": "number", "key": "amount"},
        {"type": "textfield", "key": "customer.name"},
        {"type": "select", "key": "tier", "values": [{"value": "gold"}, {"value": "silver"}]},
        {"type": "dynamiclist", "path": "lines", "components": [{"type": "number", "key": "price"}]},
    ],
}
START = tag("startEvent", "start", kirto_form="order")
AGENT = {
    "name": "triage",
    "provider": "openai",
    "model": "m",
    "maxIterations": 1,
    "outputSchema": {"type": "object", "properties": {"urgent": {"type": "boolean"}}},
}
SHOP = {"name": "shop", "type": "http", "endpoint": "https://shop.example"}


def declares(inputs):
    return extend(tag("kirto:caseSettings", inputs=inputs))


def script(id, expression, result, *inner):
    return tag(
        "scriptTask", id, *inner, text("script", expression), scriptFormat="feel", kirto_resultVariable=result
    )


def job(type, outputs=(), **inputs):
    given = [tag("kirto:input", name=name, value=value) for name, value in inputs.items()]
    kept = [tag("kirto:output", name=name, source=source) for name, source in outputs]
    return tag("serviceTask", "job", extend(tag("kirto:taskDefinition", None, *given, *kept, type=type)))


def branching(condition, *inner, before="start", **others):
    """A process that tests the condition after the elements in `before`."""
    flow = tag("sequenceFlow", "test", text("conditionExpression", condition), sourceRef="t", targetRef="end")
    content = model(*inner, START, tag("task", "t"), tag("endEvent", "end"), flows(f"{before} > t"), flow)
    return {"p.bpmn": content, "order.form": FORM} | {
        name.replace("_", "."): each for name, each in others.items()
    }


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("round(amount, 2) > 5", ("error", "round", "round half up")),
        ("decimal(amount) > 5", ("error", "decimal", None)),
        ('upper case(amount) = "A"', ("error", "upper case", None)),
        ('amount > "500"', ("error", '"500"', "500")),
        ("amount >> 500", ("error", ">>", ">")),
        ("amount => 500", ("error", "=>", ">=")),
        ("amount", ("error", "amount", None)),
        ("amount.total > 1", ("error", "total", None)),
        ('customer.name + amount = "x"', ("error", "amount", None)),
        ("amout > 500", ("warning", "amout", "amount")),
        ('"amout" = tier or amout > 500', None),
        ('customer.nmae = "x"', ("warning", "nmae", "name")),
        ('tier = "glod"', ("warning", '"glod"', '"gold"')),
        ("sum(for line in lines return line.prize) > 1", ("warning", "prize", "price")),
        ("${amout > 500}", ("warning", "amout", "amount")),
        ("${tier == 'glod'}", ("warning", "'glod'", "'gold'")),
        ("${amount > 'many'}", ("error", "'many'", None)),
    ],
)
def test_the_word_at_fault_is_marked(condition, expected):
    found = problems(branching(condition))
    if expected is None:
        assert found[-1].mark.start == condition.rindex("amout")
    else:
        assert marked(branching(condition)) == [expected]
    assert {each.element for each in found} == {"test"}


@pytest.mark.parametrize(
    "condition",
    [
        "${amount > '500' && empty customer.name}",
        'tier in ("gold", "silver") and amount between 1 and 5',
        "count(lines[price > 5]) > 0 and sum(lines.price) > amount",
        "{f: function(x) x, r: f(true)}.r",
        'today() - duration("P1D") < date("2030-01-01")',
    ],
)
def test_what_can_work_passes(condition):
    assert problems(branching(condition)) == []


def test_declared_inputs_have_their_types_and_make_any_other_name_an_error():
    inputs = declares("limit: number, order: context<id: string>, note")
    assert marked(branching('limit > amount and order.id = "A" and note.any', inputs)) == []
    assert marked(branching("limt > 1", inputs)) == [("error", "limt", "limit")]
    assert marked(branching("order.id > 1", inputs)) == [("error", "1", None)]
    assert "there is no type 'numbr'" in problems(branching("true", declares("limit: numbr")))[0].message


def test_after_a_task_with_no_form_an_unknown_name_is_taken_on_trust_and_said_to_be():
    files = branching("verdict and amout > 1", users("ask"), before="start > ask")
    assert marked(files) == [("warning", "amout", "amount")]
    assert "Nothing here sets verdict" in reports(files)[0].unchecked[0]
    declared = branching("verdict", declares("limit"), users("ask"), before="start > ask")
    assert marked(declared) == [("warning", "verdict", None)]


def test_a_variable_exists_after_its_step_and_beside_it_but_not_before():
    steps = script("early", "total + 1", "a"), script("sum", "amount * 2", "total")
    (problem,) = problems(branching("total > 1", *steps, before="start > early > sum"))
    assert problem.element == "early" and "cannot have run by then" in problem.message
    fork = tag("parallelGateway", "fork"), flows("fork > early")
    assert problems(branching("total > 1", *steps, *fork, before="start > fork > sum")) == []
    assert marked(branching('total = "x"', steps[1], before="start > sum")) == [("error", '"x"', None)]


def test_a_loops_item_has_the_type_of_its_collection_and_stays_inside():
    loop = tag("multiInstanceLoopCharacteristics", kirto_collection="=lines", kirto_elementVariable="line")
    steps = script("each", 'line.price + "1" + loopCounter', "a", loop), script("later", "line", "b")
    found = marked(branching("true", *steps, before="start > each > later"))
    assert found == [("error", '"1"', "1"), ("warning", "line", "lines")]


def test_an_agent_that_cites_needs_files_and_gives_the_fields_that_are_unverified():
    def citing(condition, citations=True, **inputs):
        task = job(
            "agent:run", [("doubts", "unverified"), ("cited", "citations")], agentRef="triage", **inputs
        )
        agent = AGENT | {"citations": citations}
        return [
            each.message
            for each in problems(branching(condition, task, before="start > job", triage_agent_json=agent))
        ]

    assert citing('count(doubts) > 0 or cited[1].verdict = "not_found"', files="=[]") == []
    assert "not_found" in citing('cited[1].verdict = "notfound"', files="=[]")[0]
    assert "found text" in citing("true", files="invoice")[0]
    assert "gives it none" in citing("true")[0]
    assert "unverified" in citing("true", citations=False)[0]


def test_an_agents_result_has_the_fields_of_its_schema_and_its_instruction_reads_the_case():
    def asking(source, condition="urgent", **more):
        task = job("agent:run", [("urgent", source)], agentRef="triage", prompt="Go")
        return branching(condition, task, before="start > job", triage_agent_json=AGENT | more)

    assert marked(asking("output.urgent", instruction="${prompt} ${amount}")) == []
    assert marked(asking("output.urgnet")) == [("error", "urgnet", "urgent")]
    assert marked(asking("output.urgent", 'urgent = "true"')) == [("error", '"true"', "true")]
    assert "did you mean 'amount'" in problems(asking("output.urgent", instruction="${amout}"))[0].message


def test_openapi_and_mcp_schemas_give_arguments_and_results():
    order = {
        "type": "object",
        "properties": {"total": {"type": "number"}, "next": {"$ref": "#/components/Order"}},
    }
    reply = {"content": {"application/json": {"schema": {"$ref": "#/components/Order"}}}}
    parameter = {"name": "orderId", "in": "path", "schema": {"type": "string"}}
    get = {"operationId": "getOrder", "parameters": [parameter], "responses": {"200": reply}}
    document = {"openapi": "3.1.0", "paths": {"/o/{orderId}": {"get": get}}, "components": {"Order": order}}
    tool = {
        "name": "getOrder",
        "inputSchema": {},
        "outputSchema": {"properties": {"total": {"type": "number"}}},
    }
    connections = {"openapi": {"document": document}, "mcp": {"toolDefinitions": [tool]}}

    def calling(type, source, tool="getOrder", arguments="={orderId: tier}"):
        task = job(f"{type}:call", [("total", source)], connection="shop", tool=tool, arguments=arguments)
        shop = SHOP | {"type": type} | connections[type]
        return marked(branching("total > 1", task, before="start > job", shop_connection_json=shop))

    assert calling("openapi", "body.next.total") == calling("mcp", "structuredContent.total") == []
    assert (
        calling("openapi", "body.totl")
        == calling("mcp", "structuredContent.totl")
        == [("warning", "totl", "total")]
    )
    assert calling("openapi", "bdy.total") == [("error", "bdy", "body")]
    assert calling("openapi", "body.total", tool="getOrdr") == [("error", "getOrdr", "getOrder")]
    assert calling("openapi", "body.total", arguments="={orderID: tier}") == [("error", "orderID", "orderId")]


def test_a_decision_is_given_what_it_reads_and_gives_its_outputs():
    def deciding(column, condition):
        task = tag(
            "businessRuleTask", "rule", extend(tag("kirto:calledDecision", ref="d", resultVariable="r"))
        )
        content = dmn.definitions(dmn.decision("d", dmn.table(f"{column} -> rate | note", '> 5 -> 1 | "a"')))
        return branching(condition, task, before="start > rule", d_dmn=content)

    assert marked(deciding("amount", "r.rate > 0")) == []
    assert marked(deciding("amount", "r.rat > 0")) == [("error", "rat", "rate")]
    assert "nothing sets 'amout'" in problems(deciding("amout", "true"))[0].message
    assert "must be a number, but here it is text" in problems(deciding("tier: number", "true"))[0].message


def test_a_call_passes_the_inputs_of_what_it_calls_and_reads_its_variables():
    inner = (
        declares("net: number"),
        tag("startEvent", "s"),
        script("add", "net * 1.2", "gross"),
        flows("s > add"),
    )

    def calling(target, source):
        mappings = (
            tag("kirto:input", name=target, value="=amount"),
            tag("kirto:output", name="due", source=source),
        )
        call = tag(
            "callActivity", "call", extend(tag("kirto:ioMapping", None, *mappings)), calledElement="vat"
        )
        return marked(
            branching("due > 1", call, before="start > call", vat_bpmn=definitions(process("vat", *inner)))
        )

    assert calling("net", "gross") == []
    assert calling("net", "gros") == [("error", "gros", "gross")]
    assert calling("nett", "gross") == [("warning", "nett", "net")]


def test_an_error_path_needs_a_failure_that_can_take_it():
    def catching(**errors):
        path = boundary("failed", "job", on("error")), flows("failed > end")
        task = job("http:request", connection="shop")
        return problems(
            branching("true", task, *path, before="start > job", shop_connection_json=SHOP | errors)
        )

    assert [(each.element, each.message[:20]) for each in catching()] == [("failed", "no failure of 'job' ")]
    assert catching(errors={"404": "GONE"}) == []


def test_a_gateways_only_flow_should_have_no_condition():
    content = model(
        START, tag("exclusiveGateway", "g"), each("endEvent", "e"), flows("start > g >[amount > 1] e")
    )
    (problem,) = problems({"p.bpmn": content, "order.form": FORM})
    assert problem.element == "g" and "only flow has a condition" in problem.message


def test_two_fields_of_one_key_are_named():
    (problem,) = problems({"f.form": {"id": "f", "components": FORM["components"][:1] * 2}})
    assert "two fields have the key 'amount'" in problem.message


def test_a_sentry_is_checked_as_a_flow_is():
    files = files_in(ROOT / "examples/claim")
    sentry = b'<sentry id="findingReady">'
    part = b'<ifPart><condition>recomendation != null and amount &gt; "500"</condition></ifPart>'
    files["claim.cmmn"] = files["claim.cmmn"].replace(sentry, sentry + part)
    assert marked(files) == [("error", '"500"', "500"), ("warning", "recomendation", "recommendation")]
    assert {each.element for each in problems(files)} == {"afterFinding"}


def test_an_element_is_offered_what_can_exist_there():
    files = files_in(ROOT / "examples/refund")
    documents = {name: read_document(name, content) for name, content in files.items()}
    checker = Checker({each.reference: each for one in documents.values() for each in one.definitions}.get)
    at_gateway = {
        each.path: each.type for each in checker.suggestions(documents["refund.bpmn"], "underLimit").variables
    }
    assert (at_gateway["limit"], at_gateway["cause"]) == (
        "number",
        "string",
    ) and "paymentId" not in at_gateway
    assert "output.cause" in [
        each.path for each in checker.suggestions(documents["refund.bpmn"], "assess").result
    ]
