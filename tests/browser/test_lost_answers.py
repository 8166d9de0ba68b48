"""A start whose answer never reaches the browser."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, serious_findings, sign_in
from tests.support.inbox import form_file, process_file, user_task

AMOUNT = {"type": "number", "key": "amount", "label": "Amount"}


def lose_answer(page, path, action, arrives=True):
    """The server's answer is replaced by a proxy's 504, and the person reloads."""

    def lose(route):
        if arrives:
            assert route.fetch().status == 201
        route.fulfill(status=504, body="")

    page.route(f"**/api/v1/{path}", lose, times=1)
    button(page, action).click()
    expect(page.get_by_text("The server answered 504")).to_be_visible()
    page.errors[:] = [error for error in page.errors if "504" not in error]
    page.reload()
    expect(page.get_by_text("Your last attempt got no answer")).to_be_visible()


def cases(server, **filters):
    return server.api.get("/cases", params=filters).json()["results"]


@pytest.mark.long
def test_a_case_is_started_once_whatever_is_lost_published_or_edited_meanwhile(page, server):
    def publish(task):
        server.deploy(
            process_file(task, user_task(task), key="lost", start_form="lost"), form_file("lost", AMOUNT)
        )

    def begin(amount, arrives=True):
        page.goto(f"{server.url}/start/lost")
        page.get_by_label("Amount").fill(amount)
        expect(page.get_by_text("Your last attempt got no answer")).to_have_count(0)
        lose_answer(page, "cases", "Start case", arrives)

    def amounts_after(action):
        button(page, action).click()
        page.wait_for_url("**/cases/*")
        return sorted(case["variables"]["amount"] for case in cases(server, definition="lost"))

    publish("a")
    sign_in(page, server, "lotte", ["participant"])
    begin("10")
    assert amounts_after("Start case") == [10]

    begin("20")
    publish("b")
    page.reload()
    assert amounts_after("Start case") == [10, 20]

    begin("30", arrives=False)
    page.get_by_label("Amount").fill("31")
    assert amounts_after("Start case") == [10, 20, 31]

    begin("40")
    page.get_by_label("Amount").fill("41")
    button(page, "Start case").click()
    expect(page.get_by_text("Your earlier attempt did start a case")).to_be_visible()
    assert serious_findings(page) == []
    assert amounts_after("Open that case") == [10, 20, 31, 40]

    begin("50")
    page.get_by_label("Amount").fill("51")
    button(page, "Start case").click()
    button(page, "Let me start a second one").click()
    assert amounts_after("Start case") == [10, 20, 31, 40, 50, 51]


@pytest.mark.long
def test_a_plan_is_started_once_and_reads_rejected_once_it_is(page, server):
    sign_in(page, server, "lars", ["operator"])
    page.get_by_role("link", name="Start from a goal").click()
    page.get_by_role("textbox", name="Goal").fill("Reorder what is low on stock.")
    lose_answer(page, "plans", "Write the plan")
    button(page, "Write the plan").click()
    page.wait_for_url("**/plans/*-*")
    (plan,) = cases(server, starter="lars")

    server.case_when(plan["id"], lambda case: case["waiting"] == ["confirm_plan"])
    button(page, "Reject").click()
    page.get_by_role("dialog").get_by_role("button", name="Reject").click()
    server.case_when(plan["id"], lambda case: case["status"] == "rejected")
    page.goto(f"{server.url}/cases?status=rejected")
    page.get_by_role("link", name=plan["business_key"]).first.click()
    expect(page.get_by_text("The plan was rejected")).to_be_visible()
    expect(page.get_by_text("The case completed")).to_have_count(0)
