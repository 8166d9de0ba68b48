import json

import pytest

from tests.support import dmn
from tests.support.bpmn import definitions, each, extend, flows, process, tag

FORM = {
    "id": "claim",
    "components": [
        {"id": "a", "type": "number", "key": "amount", "label": "The amount"},
        {"id": "b", "type": "textfield", "key": "reason", "conditional": {"hide": "=amount < 10"}},
    ],
}
RULES = dmn.definitions(
    dmn.decision("risk", dmn.table("amount: number -> risky: boolean", "> 100 -> true", "<= 100 -> false"))
)
CLAIM = definitions(
    process(
        "claims",
        "<!-- amount -->",
        tag("startEvent", "start", kirto_form="claim"),
        tag("businessRuleTask", "judge", extend(tag("kirto:calledDecision", ref="risk"))),
        tag(
            "userTask",
            "check",
            extend(tag("kirto:userTask", assignee="ann", approves="amount")),
            name="Check",
        ),
        flows("start > judge >[risk and amount > 0] check"),
    )
)
SCENARIO = """start: claims
variables: {amount: 500}
steps:
  - expect: {waiting: [Check]}
  - {complete: check, variables: {approved: true}}
"""
CASE = b"""<definitions xmlns="http://www.omg.org/spec/CMMN/20151109/MODEL" xmlns:kirto="urn:kirto:flow:1">
<case id="appeal" kirto:form="claim"><casePlanModel id="plan">
<planItem id="big" definitionRef="m"><entryCriterion id="e" sentryRef="s"/></planItem>
<sentry id="s"><ifPart><condition>amount > 900</condition></ifPart></sentry><milestone id="m"/>
</casePlanModel></case></definitions>"""


def caller(id, mapping):
    call = tag("callActivity", "call", extend(mapping), calledElement="claims")
    return definitions(process(id, each("startEvent", "start"), call, flows("start >[amount > 1] call")))


class Library:
    def __init__(self, client):
        self.client, self.ids = client, {}

    def post(self, path, **body):
        reply = self.client.post(f"/api/v1/models{path}", body, format="json")
        assert reply.status_code < 300, reply.content
        return reply.json()

    def add(self, name, type, content):
        self.ids[name] = self.post("", type=type, name=name, content=content.decode())["id"]

    def get(self, name, path=""):
        return self.client.get(f"/api/v1/models/{self.ids[name]}{path}").json()

    def content(self, name):
        return self.get(name)["content"]

    def save(self, name, content):
        body = {"content": content, "revision": self.get(name)["revision"]}
        return self.client.put(f"/api/v1/models/{self.ids[name]}", body, format="json").json()

    def rename(self, name, old, new):
        """Make an edit, and take the one offer that follows."""
        before = self.content(name)
        after = before.replace(old, new, 1)
        self.save(name, after)
        (offer,) = self.post(f"/{self.ids[name]}/renames", before=before, content=after)["results"]
        asked = {key: offer[key] for key in ("kind", "old", "new")}
        self.save(
            name, self.post(f"/{self.ids[name]}/rename-uses", content=after, **asked)["content"] or after
        )
        return offer

    def failures(self):
        return [each["failure"] for each in self.get("claims", "/scenarios")["scenarios"]]


@pytest.fixture
def library(client_of):
    library = Library(client_of("mo", "modeler"))
    library.add("form", "form", json.dumps(FORM).encode())
    library.add("rules", "dmn", RULES)
    library.add("claims", "bpmn", CLAIM)
    library.post(f"/{library.ids['claims']}/scenarios", name="A large claim", text=SCENARIO)
    assert library.failures() == [None]
    return library


def test_a_form_field_is_renamed_wherever_its_variable_reaches_and_nowhere_else(library):
    library.add("appeal", "cmmn", CASE)
    library.add("all", "bpmn", caller("all", tag("kirto:ioMapping", allIn="true")))
    mapping = tag("kirto:ioMapping", None, tag("kirto:input", name="amount", value="=amount"))
    library.add("one", "bpmn", caller("one", mapping))
    library.add("stranger", "bpmn", stranger := caller("stranger", ""))

    offer = library.rename("form", '"key": "amount"', '"key": "total"')

    assert (offer["scenarios"], offer["clashes"], offer["doubts"]) == (["A large claim"], [], [])
    assert "=total < 10" in library.content("form") and "The amount" in library.content("form")
    assert "<text>total</text>" in library.content("rules")
    for words in ("risk and total &gt; 0", 'approves="total"', "<!-- amount -->"):
        assert words in library.content("claims")
    assert "total &gt; 900" in library.content("appeal")
    assert "total &gt; 1" in library.content("all")
    assert 'name="total" value="=amount"' in library.content("one")
    assert library.content("stranger") == stranger.decode()
    assert library.failures() == [None]


def test_a_decision_takes_its_callers_and_its_result_along(library):
    library.rename("rules", 'id="risk"', 'id="danger"')
    assert 'ref="danger"' in library.content("claims") and "danger and amount" in library.content("claims")
    assert library.failures() == [None]


@pytest.mark.parametrize(("old", "new"), [('name="Check"', 'name="Look, and decide"'), ('"check"', '"look"')])
def test_a_task_is_renamed_in_the_saved_tests(library, old, new):
    assert library.rename("claims", old, new)["scenarios"] == ["A large claim"]
    assert new.rpartition("=")[2].strip('"') in library.get("claims", "/scenarios")["scenarios"][0]["text"]


def test_a_required_decision_is_renamed_in_its_file(library):
    net = dmn.decision("net", dmn.literal("1"), "Net price")
    gross = dmn.decision(
        "gross", dmn.literal("Net price * 2 + sum(for Net price in [1] return Net price)"), decisions=["net"]
    )
    library.add("prices", "dmn", dmn.definitions(net, gross))
    library.rename("prices", 'name="Net price"', 'name="Base"')
    assert "Base * 2 + sum(for Net price in [1] return Net price)" in library.content("prices")


def test_adding_a_decision_does_not_rename_the_model(library):
    above = dmn.decision("top", dmn.literal("1"), "Top", decisions=["risk"])
    saved = library.save("rules", RULES.decode().replace("<decision ", f"{above}<decision ", 1))
    assert (saved["name"], saved["defines"]) == ("risk", [["decision", "risk"], ["decision", "top"]])


def test_a_tables_output_is_renamed_by_each_path_that_leads_to_it(library):
    terms = dmn.decision("terms", dmn.table("size -> rate | days", "- -> 1 | 2"), "Loan terms")
    cost = dmn.decision("cost", dmn.literal("Loan terms.rate + rate + other.rate"), decisions=["terms"])
    library.add("terms", "dmn", dmn.definitions(terms, cost))
    for name, condition, kept in (
        ("spread", "rate > other.rate", {}),
        ("kept", "offer.rate > rate", {"resultVariable": "offer"}),
    ):
        task = tag("businessRuleTask", "t", extend(tag("kirto:calledDecision", ref="terms", **kept)))
        steps = task, each("endEvent", "end"), flows(f"t >[{condition}] end")
        library.add(name, "bpmn", definitions(process(name, *steps)))

    offer = library.rename("terms", 'name="rate"', 'name="percent"')

    assert (offer["old"], offer["new"]) == ("Loan terms.rate", "Loan terms.percent")
    assert "Loan terms.percent + percent + other.rate" in library.content("terms")
    assert "percent &gt; other.rate" in library.content("spread")
    assert "offer.percent &gt; rate" in library.content("kept")


def test_a_decision_is_offered_the_variables_of_its_callers(library):
    offered = library.get("rules", "/suggestions?element=risk")["variables"]
    assert offered == [{"path": "amount", "type": "number"}, {"path": "reason", "type": "string"}]
