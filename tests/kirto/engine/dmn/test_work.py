"""Decisions called from a case."""

import pytest

from kirto.engine import Library
from kirto.engine.dmn.entries import DecisionEvaluated
from kirto.engine.scenarios import Play
from kirto.engine.values import normalize, plain
from tests.support.dmn import decision, definitions, input_data, literal, table

PROCESS = b"""<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:kirto="urn:kirto:flow:1">
<process id="p" isExecutable="true"><startEvent id="start"/><userTask id="wait"/>
<businessRuleTask id="decide"><extensionElements>
<kirto:calledDecision ref="due" resultVariable="due"/></extensionElements></businessRuleTask>
<sequenceFlow id="a" sourceRef="start" targetRef="decide"/><sequenceFlow id="b" sourceRef="decide" targetRef="wait"/>
</process></definitions>"""  # noqa: E501


def play(variables, due="today() + term"):
    term = table("amount -> term", '<= 100 -> @"P2D"', '>= 100 -> @"P30D"')
    decisions = definitions(
        input_data("amount", "number"),
        decision("term", term, inputs=["amount"]),
        decision("due", literal(due), decisions=["term"]),
    )
    return Play(Library([("p.bpmn", PROCESS), ("d.dmn", decisions)]), "p", normalize(variables), checked=True)


def test_the_record_holds_each_decision_and_today_is_the_steps():
    played = play({"amount": 500})
    entries = [e for _, entries in played.runs[0].steps for e in entries if isinstance(e, DecisionEvaluated)]
    assert [(e.element, e.decision, plain(e.inputs), plain(e.output), e.matched) for e in entries] == [
        ("decide", "term", {"amount": 500}, "P30D", (2,)),
        ("decide", "due", {"term": "P30D"}, "2030-01-31", None),
    ]
    assert plain(played.variables["due"]) == "2030-01-31"


def test_an_error_inside_feel_is_an_incident():
    played = play({"amount": 5}, due="term / 0")
    assert (played.status, "due" in played.variables) == ("incident", False)


@pytest.mark.parametrize(
    ("variables", "due", "code", "words"),
    [
        ({}, "term", "VARIABLE_UNSET", "decision 'term': the input 'amount' is not set"),
        ({"amount": "5"}, "term", "DECISION_INPUT_INVALID", "'amount' must be number"),
        ({"amount": 100}, "term", "DECISION_HIT_POLICY", "UNIQUE allows one match, but rules 1 and 2 match"),
        ({"amount": 5}, "for i in 1..10**9 return i", "EXPRESSION_FAILED", "budget"),
    ],
)
def test_what_a_case_must_not_carry_on_from_is_an_incident(variables, due, code, words):
    (incident,) = play(variables, due).runs[0].case.state.incidents.values()
    assert (incident.code, incident.element) == (code, "decide")
    assert words in incident.message
