"""Giving a payment its approval in the modeler, and playing it."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.approval_cases import case, human, payment
from tests.support.approvals import approve, pay
from tests.support.bpmn import flows, model, tag
from tests.support.browser import button, region, serious_findings, shape, sign_in
from tests.support.servers import until

PROCESS = model(
    tag("startEvent", "start") + tag("endEvent", "end"),
    tag("exclusiveGateway", "size", default="size-pay") + tag("exclusiveGateway", "ok", default="ok-end"),
    approve(approves="") + pay(approvals=""),
    flows("start > size >[amount > 200] approve > ok >[approved] pay > end", "size > pay", "ok > end"),
)
CASE = case(
    human("approve", approves=""), payment(("approve", "approved"), (None, "amount <= 200"), approvals="")
)
ON_PATH = re.compile("mark-path")


def opened(page, server, type, content, view="design"):
    made = server.api.post("/models", json={"type": type, "name": "Payment", "content": content}).json()
    sign_in(page, server, "mira", ["modeler"], ["finance"])
    page.goto(f"{server.url}/models/{made['id']}?view={view}")
    return f"/models/{made['id']}"


@pytest.mark.parametrize(
    ("type", "content", "way"),
    [("bpmn", PROCESS, "size-pay"), ("cmmn", CASE, "pay_entry1")],
    ids=["bpmn", "cmmn"],
)
@pytest.mark.long
def test_a_payment_is_given_its_approval(page, server, type, content, way):
    path = opened(page, server, type, content.decode())
    panel = page.get_by_role("complementary", name="Properties")

    panel.get_by_label("Inputs").fill("amount: number, order, invoice")
    shape(page, "approve").click()
    values = panel.get_by_role("combobox", name="Values it approves")
    values.click()
    page.get_by_role("option", name="amount", exact=True).click()
    values.press_sequentially("=invoice.iban")
    values.press("Enter")
    panel.get_by_label("Confirm with a passkey").check()
    shape(page, "pay").click()
    needed = panel.get_by_role("textbox", name="Approvals needed")
    needed.fill("1")
    button(page, "1 problem").click()
    button(page, "Show the path").click()
    expect(shape(page, way)).to_have_class(ON_PATH)
    expect(shape(page, "approve")).not_to_have_class(ON_PATH)
    needed.fill("=if amount > 200 then 1 else 0")
    expect(button(page, "No problems")).to_be_visible()
    expect(shape(page, way)).not_to_have_class(ON_PATH)
    saved = 'approves="amount, invoice.iban" signed="true"'
    until(lambda: saved in server.api.get(path).json()["content"], "the saved draft")


@pytest.mark.long
def test_a_lapsed_approval_is_played_and_asked_for_again(page, server):
    opened(page, server, "bpmn", model(approve(), pay(), flows("approve > pay")).decode(), "play")
    side = page.get_by_role("complementary", name="Play")

    def enter_amount(within, amount):
        within.get_by_label("Name", exact=True).fill("amount")
        within.get_by_label("Type", exact=True).select_option("Number")
        within.get_by_label("Value", exact=True).fill(amount)

    side.get_by_label("Started by").fill("sam")
    button(side, "Add a value").click()
    enter_amount(side, "250")
    button(side, "Play").click()
    expect(region(side, "Values to approve")).to_contain_text("250")
    side.get_by_label("Done by").fill("sam")
    button(side, "Approve").click()
    expect(side).to_contain_text("someone other than sam")
    side.get_by_label("Done by").fill("ann")
    button(side, "Approve").click()
    expect(region(side, "pay")).to_be_visible()
    button(side, "Change a variable").click()
    enter_amount(region(side, "Change a variable"), "990")
    button(side, "Set").click()
    expect(side).to_contain_text("ann's approval of amount has lapsed")
    button(side, "Ask again").click()
    expect(region(side, "Values to approve")).to_contain_text(re.compile("990.*Approved before.*250"))
    assert serious_findings(page) == []
    button(side, "Approve").click()
    expect(region(side, "pay")).to_contain_text("990")
    side.get_by_label("Save this run as a scenario").fill("Asked again")
    button(side, "Save").click()
    expect(region(side, "Scenarios")).to_contain_text(re.compile("passed", re.IGNORECASE))


def test_a_connection_is_told_to_send_permits(page, server):
    bank = {"name": "gate-bank", "type": "http", "endpoint": "https://gate.example/http/bank"}
    path = opened(page, server, "connection", json.dumps(bank))
    page.get_by_role("switch", name="Send a permit with each write").check()
    until(lambda: json.loads(server.api.get(path).json()["content"]).get("permits"), "the saved draft")
    assert server.api.get(path).json()["problems"] == []
