"""An approver's day, at a desk and on a phone."""

import re

from playwright.sync_api import expect

from tests.support.browser import (
    button,
    region,
    serious_findings,
    sign_in,
)
from tests.support.far_ends import FarEnd, calls, says
from tests.support.inbox import agent_files, agent_task, form_file, process_file, user_task
from tests.support.servers import until

AMOUNT = {"type": "number", "key": "amount", "label": "Amount", "validate": {"required": True}}
NOTE = {"type": "textarea", "key": "note", "label": "Note", "validate": {"required": True}}


def test_a_newcomer_is_led_from_home_through_the_inbox_to_a_finished_case(page, server):
    tasks = user_task(
        "check", "Check the expense", candidateGroups="expenses", form="expense-check", dueIn="P2D"
    )
    server.deploy(
        process_file(
            "check > file",
            tasks,
            user_task("file", "File it", assignee="nina"),
            key="expense",
            start_form="expense",
        ),
        form_file("expense", AMOUNT),
        form_file("expense-check", AMOUNT | {"readonly": True}, NOTE),
    )
    sign_in(page, server, "nina", ["participant"], ["expenses"])
    expect(page.get_by_role("navigation", name="Sections").get_by_role("link")).to_have_text(
        ["Home", re.compile("Inbox"), "Cases", "Reports"]
    )
    page.get_by_role("link", name="Choose a process").click()
    page.get_by_role("link", name="expense", exact=True).click()
    page.get_by_label("Business key").fill("E-77")
    page.get_by_label("Amount").fill("19.99")
    assert serious_findings(page) == []
    button(page, "Start case").click()
    page.wait_for_url("**/cases/*")
    case = page.url.rpartition("/")[2].partition("?")[0]

    page.get_by_role("link", name="Home").click()
    page.get_by_role("link", name="Open your task").click()
    expect(page.get_by_label("Amount")).to_have_value("19.99")
    button(page, "Complete task").click()
    expect(page.get_by_text("Some fields need your attention.")).to_be_visible()
    page.get_by_label("Note").fill("Receipt seen")
    page.get_by_label("Write a comment").fill("<img src=x> is only text")
    page.reload()
    expect(page.get_by_label("Note")).to_have_value("Receipt seen")
    button(page, "Claim").click()
    expect(page.get_by_text("Assigned to you")).to_be_visible()
    button(page, "Add comment").click()
    expect(page.get_by_label("Write a comment")).to_have_value("")
    page.locator("input[type=file]").set_input_files(
        {"name": "receipt.txt", "mimeType": "text/plain", "buffer": b"19.99"}
    )
    activity = region(page, "Comments and files")
    expect(activity.get_by_role("link", name="receipt.txt")).to_be_visible()
    expect(activity.locator("span", has_text="<img src=x> is only text")).to_be_visible()
    assert serious_findings(page) == []
    button(page, "Complete task").click()
    expect(region(page, "Outcome")).to_contain_text("Completed by you")

    region(page, "Tasks").get_by_role("link", name="File it").click()
    button(page, "Add a value").click()
    page.get_by_label("Name", exact=True).fill("amount")
    page.get_by_label("Type", exact=True).select_option("Number")
    page.get_by_label("Value", exact=True).fill("12345678901234567890.01")
    button(page, "Complete task").click()
    expect(region(page, "Your answer").get_by_role("alert")).to_contain_text("Another step set this variable")
    page.get_by_label("Name", exact=True).fill("booked")
    button(page, "Complete task").click()
    expect(region(page, "Outcome")).to_contain_text("12,345,678,901,234,567,890.01")
    assert (
        '{"amount":19.99,"note":"Receipt seen","booked":12345678901234567890.01}'
        in server.api.get(f"/cases/{case}").text
    )

    page.get_by_role("link", name="Home").click()
    expect(page.get_by_role("link", name="Open the record")).to_have_attribute("href", f"/cases/{case}")
    assert serious_findings(page) == []


def test_an_agents_call_arrives_live_and_is_approved_on_a_phone(page, server):
    page.set_viewport_size({"width": 375, "height": 740})
    with FarEnd() as model, FarEnd() as bank:
        approval = {"confirmNamespaces": ["http"], "approvers": {"assignee": "paul"}}
        server.deploy(
            process_file("work", agent_task("work", "payer"), key="payout"),
            *agent_files(model.url, bank.url, "payer", **approval),
        )
        arguments = {"amount": 19.99, "to": "Robin\u202e"}
        model.will(
            lambda asked: calls((asked.json["tools"][0]["function"]["name"], arguments)), says("Paid.")
        )
        sign_in(page, server, "paul", ["participant"])
        page.goto(f"{server.url}/inbox?view=mine")
        expect(region(page, "Tasks")).to_contain_text("Nothing is waiting")
        server.start_case("payout")

        region(page, "Tasks").get_by_role("link", name=re.compile("Unread")).click()
        expect(page.get_by_test_id("tool-call")).to_contain_text(r"amount19.99toRobin\u{202e}")
        assert page.evaluate(
            "[...document.querySelectorAll('main, main > *, main > * > *')].every(e => e.scrollWidth <= 375)"
        )
        assert serious_findings(page) == [] and bank.received == []
        button(page, "Approve").click()
        assert until(lambda: bank.received)[0].json == arguments
        page.get_by_role("link", name="All tasks").click()
        expect(region(page, "Tasks")).to_contain_text("Nothing is waiting")
