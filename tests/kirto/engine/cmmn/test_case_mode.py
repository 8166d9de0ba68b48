"""An agent whose tools the case decides, on real connectors with the far end of the wire scripted."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from kirto.engine import Case, Library, Reference, Refused
from kirto.engine.agent.entries import TurnRequested
from kirto.engine.cmmn.entries import ItemPlanned, PlanItemTransitioned
from kirto.engine.cmmn.inputs import TransitionPlanItem
from kirto.engine.inputs import CompleteTask, SetVariables, StartCase
from kirto.engine.values import normalize
from kirto.files.sources import ScratchFiles
from tests.support.far_ends import FarEnd, Reply, calls, says
from tests.support.one_task import OneTask

MODEL = Path(__file__).parent / "models" / "assisted.cmmn"
THOUGHT = {"type": "thinking", "thinking": "Hm.", "signature": "bound"}


class Assisted(OneTask):
    def __init__(self, model, bank, provider="openai", **more):
        self.model, self.bank, self.provider = model, bank, provider
        self.files = ScratchFiles()
        agent = {
            "name": "helper",
            "provider": provider,
            "model": "m",
            "baseURL": f"{model.url}/v1",
            "secretRef": "key",
            "allowedToolNamespaces": ["http:bank:getAccount", "http:bank:sendMoney"],
            "approvers": {"groups": ["finance"]},
            "caseMode": True,
            "maxIterations": 8,
            **more,
        }
        tools = [
            {"name": "getAccount", "method": "GET", "path": "/account"},
            {"name": "sendMoney", "method": "POST", "path": "/payments", "inputSchema": {"type": "object"}},
            {"name": "closeAccount", "method": "DELETE", "path": "/account"},
        ]
        connection = {"name": "bank", "type": "http", "endpoint": bank.url, "tools": tools}
        self.library = Library()
        for name, content in (
            ("helper.agent.json", json.dumps(agent).encode()),
            ("bank.connection.json", json.dumps(connection).encode()),
            (MODEL.name, MODEL.read_bytes()),
        ):
            assert not self.library.add(name, content).errors
        self.case, self.steps, self.secret, self.now = (
            Case(self.library.source),
            [],
            "sk-key",
            datetime.now(UTC),
        )

    def start(self, *turns, **variables):
        """Each turn is the model's text, or its calls as (name, arguments)."""
        self.model.will(*map(self._reply, turns))
        root, variables = Reference("case", "assisted"), normalize({"frozen": False, **variables})
        self.take(StartCase, "case-1", root, self.library.pins(root), variables)
        return self

    def _reply(self, turn):
        if self.provider == "openai":
            return says(turn) if isinstance(turn, str) else calls(*turn)
        uses = [] if isinstance(turn, str) else turn
        content = [
            {"type": "tool_use", "id": f"toolu_{id(turn)}_{index}", "name": name, "input": given}
            for index, (name, given) in enumerate(uses)
        ]
        return {
            "id": "msg",
            "type": "message",
            "model": "m",
            "content": [THOUGHT, *(content or [{"type": "text", "text": turn}])],
            "stop_reason": "tool_use" if uses else "end_turn",
            "usage": {"input_tokens": 3, "output_tokens": 5},
        }

    def task(self, element):
        return [task for task in self.tasks if task.element == element]

    def told(self):
        """The last message that the model was sent."""
        return json.dumps(self.model.received[-1].json["messages"][-1])

    def history(self, element):
        return [entry.transition for entry in self.entries(PlanItemTransitioned) if entry.element == element]


@pytest.fixture
def assisted():
    with FarEnd() as model, FarEnd() as bank:
        yield lambda *arguments, **more: Assisted(model, bank, *arguments, **more)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_the_tools_are_the_items_that_apply_at_each_turn_within_the_allowlist(assisted, provider):
    case = assisted(provider)
    case.bank.will({"balance": 70})
    case.start([("getAccount", {})], [("closeAccount", {}), ("getAccount", {})], "Done").run()

    offered = [("getAccount", "ask"), ("sendMoney", "ask"), ("sendMoney", "ask")]
    assert [turn.offered for turn in case.entries(TurnRequested)] == offered
    sent = [request.json for request in case.model.received]
    assert [tuple(tool.get("function", tool)["name"] for tool in body["tools"]) for body in sent] == offered
    assert "balance" in json.dumps(sent[1]["messages"][-1])
    assert json.dumps(sent[2]["messages"]).count("TOOL_NOT_ALLOWED") == 2
    assert [(request.method, request.target) for request in case.bank.received] == [("GET", "/account")]
    assert [(entry.element, entry.planner) for entry in case.entries(ItemPlanned)] == [("lookUp", "helper")]
    assert case.history("lookUp") == ["create", "start", "complete"]
    assert (case.result, case.case.state.variables["account"]) == ("Done", {"balance": 70})


def test_anthropic_gets_back_only_the_thinking_that_was_bound_to_the_tools_now_offered(assisted):
    case = assisted("anthropic").start([("getAccount", {})], [("closeAccount", {})], "Done").run()

    replies = [each for each in case.model.received[2].json["messages"] if each["role"] == "assistant"]
    assert [THOUGHT in reply["content"] for reply in replies] == [False, True]


def test_a_call_to_an_item_that_stopped_applying_while_the_model_thought_is_not_allowed(assisted):
    case = assisted().start([("getAccount", {})], "Done")
    case.take(SetVariables, {"frozen": True})
    case.run()

    assert "TOOL_NOT_ALLOWED" in case.told()
    assert (case.bank.received, case.entries(ItemPlanned)) == ([], [])


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_proposal_runs_only_once_a_person_starts_it_and_a_rejection_goes_to_the_model(assisted, provider):
    case = assisted(provider)
    case.start([("sendMoney", {"amount": 900})], [("sendMoney", {"amount": 90})], "Paid", account={}).run()

    (first,) = case.task("pay")
    assert (first.purpose, first.candidate_groups) == ("activation", ("finance",))
    assert first.details["arguments"] == {"amount": 900}
    with pytest.raises(Refused, match="in the inbox"):
        case.take(TransitionPlanItem, first.node, "manualStart")
    case.decide(first, False, "Too much").run()
    assert "Too much" in case.told()
    assert case.bank.received == []

    case.decide(case.task("pay")[0], True).run()
    assert [request.json for request in case.bank.received] == [{"amount": 90}]
    assert case.history("pay") == [
        "create",
        "enable",
        "disable",
        "exit",
        "create",
        "enable",
        "manualStart",
        "complete",
    ]
    assert case.result == "Paid"


def test_arguments_that_the_diagram_fixes_are_shown_and_sent_as_they_were_approved(assisted):
    case = assisted().start([("sendMoney", {"amount": 900})], "Paid", fixed=True, sum=5).run()
    (task,) = case.task("payFixed")
    case.take(SetVariables, normalize({"sum": 5000}))
    case.decide(task, True).run()

    assert task.details["arguments"] == {"amount": 5}
    assert [request.json for request in case.bank.received] == [{"amount": 5}]


def test_a_discretionary_human_task_lets_the_agent_ask_a_person(assisted):
    case = assisted().start([("ask", {"question": "Is it covered?"})], "Done").run()
    (task,) = case.task("ask")
    assert (task.details, task.candidate_groups) == (
        {"question": "Is it covered?", "agent": "helper"},
        ("claims",),
    )

    case.take(CompleteTask, task.id, {"answer": "Since May"})
    assert "Since May" in case.run().told()


def test_a_failed_call_goes_to_the_model_but_a_write_with_an_unknown_outcome_does_not(assisted):
    case = assisted()
    case.bank.will(Reply(status=404), Reply(drop=True))
    case.start([("getAccount", {})], [("sendMoney", {})], fixed=True, sum=5)
    case.run()
    assert (case.history("lookUp")[-1], case.incidents) == ("fault", [])
    assert "404" in case.told()

    case.decide(case.task("payFixed")[0], True).run()
    assert (case.incidents, len(case.model.received)) == (["OUTCOME_UNKNOWN"], 2)


def test_an_agent_that_passes_its_deadline_takes_back_its_proposal_and_fails_its_task(assisted):
    case = assisted(deadlineSeconds=60).start([("sendMoney", {"amount": 9})], account={}).run()
    case.advance(61)

    assert (case.task("pay"), case.history("pay")[-1]) == ([], "exit")
    assert (case.history("assist")[-1], case.history("stopped")[-1], case.incidents) == ("fault", "occur", [])
    case.checked()


def test_suspending_the_agents_task_holds_its_loop(assisted):
    case = assisted().start([("getAccount", {})], "Done")
    agent = case.jobs[0].node
    case.take(TransitionPlanItem, agent, "suspend")
    assert case.run().bank.received == []

    case.take(TransitionPlanItem, agent, "resume")
    assert (len(case.run().bank.received), case.result) == (1, "Done")


def test_a_person_can_be_asked_beside_the_items_of_the_case(assisted):
    case = assisted(asks={"users": ["ana"]}).start([("askPerson", {"question": "Why?"})], "Done").run()
    (task,) = [task for task in case.tasks if task.purpose == "question"]
    assert (task.candidate_users, task.candidate_groups, case.entries(ItemPlanned)) == (("ana",), (), [])
    case.take(CompleteTask, task.id, {"answer": "A typo."}, by="ana")
    assert "A typo." in case.run().told()
