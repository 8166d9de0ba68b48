from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    button,
    closed,
    dialog,
    pick,
    region,
    serious_findings,
    sign_in,
    timeline,
)
from tests.support.diagrams import connection, process, request, user_task
from tests.support.far_ends import FarEnd, Reply

WORKED = Path(__file__).parents[1] / "cases/casework/worked.cmmn"


def confirm(page, action, why="Mending"):
    dialog(page).get_by_label("Why").fill(why)
    button(dialog(page), action).click()


def set_variable(page, name, value):
    page.get_by_role("button", name="Set a variable").click()
    page.get_by_role("combobox", name="Name of variable 1").fill(name)
    page.get_by_label("Value of variable 1").fill(value)


def choose(page, name, item):
    page.get_by_role("button", name=f"More actions for {name}").click()
    page.get_by_role("menuitem", name=item).click()


def finished(page, progress):
    expect(dialog(page)).to_contain_text(progress)
    button(page, "Done").click()
    closed(page)


@pytest.mark.long
def test_an_operator_mends_incidents_in_bulk_migrates_the_cases_and_steers_one(page, server):
    server.deploy(process("audit", user_task("check", assignee="=owner"), user_task("file")))
    cases = [server.start_case("audit", business_key=f"AU-{n}") for n in range(3)]
    sign_in(page, server, "otto", ["operator"])

    page.goto(f"{server.url}/incidents?definition=audit&code=VARIABLE_UNSET&element=check")
    page.get_by_role("button", name="Retry all 3").click()
    set_variable(page, "owner", "otto")
    assert serious_findings(page) == []
    confirm(page, "Retry 3 incidents", "The owner was missing")
    finished(page, "3 of 3 done")
    assert [server.api.get(f"/cases/{id}").json()["waiting"] for id in cases] == [["check"]] * 3

    server.deploy(process("audit", user_task("inspect"), user_task("file")))
    page.goto(f"{server.url}/incidents/migration?definition=audit")
    expect(page.get_by_text("0 of 3 cases can move")).to_be_visible()
    page.get_by_label("check becomes").select_option("inspect")
    page.get_by_role("button", name="Move 3 cases").click()
    confirm(page, "Move 3 cases")
    finished(page, "3 of 3 done")
    expect(page.get_by_text("No running case is left to move")).to_be_visible()

    page.goto(f"{server.url}/cases/{cases[0]}")
    choose(page, "inspect", "Move")
    pick(page, "Go on at", "file")
    confirm(page, "Move")
    closed(page)
    expect(page.get_by_role("button", name="More actions for file")).to_be_visible()
    for item, action in (
        ("Suspend", "Suspend"),
        ("Resume", "Resume"),
        ("Cancel the case", "Cancel the case"),
    ):
        page.get_by_role("button", name="More actions", exact=True).click()
        page.get_by_role("menuitem", name=item).click()
        confirm(page, action)
        closed(page)
    expect(region(page, "Details")).to_contain_text("The case was cancelled")
    assert server.api.post(f"/cases/{cases[0]}/replay").json()["matches"]


@pytest.mark.long
def test_a_payment_in_doubt_is_still_asked_about_after_its_case_is_cancelled(page, server):
    with FarEnd() as bank:
        bank.will(Reply(status=500))
        server.deploy(connection("payroll", bank.url), process("wages", request("pay", connection="payroll")))
        case = server.start_case("wages")
        server.case_when(case, lambda seen: seen["incidents"])
        server.api.post(f"/cases/{case}/cancel", json={"why": "Stuck"}).raise_for_status()
        sign_in(page, server, "oona", ["operator"])
        page.goto(f"{server.url}/cases/{case}")
        expect(page.get_by_text("Cancelled, write in doubt")).to_be_visible()
        button(region(page, "Details"), "Did it happen?").click()
        dialog(page).get_by_label("Yes, it took effect").check()
        assert serious_findings(page) == []
        confirm(page, "Record the answer", "It is on the statement")
        expect(timeline(page)).to_contain_text("oona said that the request of Pay took effect")
        expect(page.get_by_text("Cancelled, write in doubt")).to_have_count(0)
        assert len(bank.received) == 1


@pytest.mark.long
def test_an_operator_releases_a_connection_and_says_that_a_call_happened(page, server):
    with FarEnd() as bank:
        bank.will(Reply(status=500))
        server.deploy(
            connection("treasury", bank.url), process("payout", request("pay", connection="treasury"))
        )
        sign_in(page, server, "olga", ["operator"])
        page.goto(f"{server.url}/incidents/holds")
        page.get_by_role("button", name="Stop treasury").click()
        confirm(page, "Stop", "Bank maintenance")
        closed(page)
        case = server.start_case("payout")
        expect(region(page, "Connections")).to_contain_text("Bank maintenance")
        assert (serious_findings(page), bank.received) == ([], [])
        page.get_by_role("button", name="Release treasury").click()
        confirm(page, "Release")
        closed(page)

        page.goto(f"{server.url}/cases/{case}")
        page.get_by_role("button", name="Did it happen?").click()
        page.get_by_label("Yes, it took effect").check()
        set_variable(page, "paymentId", "0042")
        confirm(page, "Go on", "It is on the bank statement")
        ended = server.case_when(case, lambda now: now["status"] == "completed")
        assert (ended["variables"], len(bank.received)) == ({"paymentId": "0042"}, 1)


@pytest.mark.long
def test_an_operator_changes_variables_skips_and_moves_incidents(page, server):
    server.deploy(
        process("stock", user_task("count", assignee="=owner"), user_task("book"), user_task("sign"))
    )
    cases = [server.start_case("stock", business_key=f"ST-{n}") for n in range(3)]
    sign_in(page, server, "oona", ["operator"])
    page.goto(f"{server.url}/incidents?definition=stock&code=VARIABLE_UNSET&element=count")

    choose(page, "count", "Change variables")
    page.get_by_role("combobox", name="Name of variable 1").fill("limit")
    page.get_by_label("Type of variable 1").select_option("Number")
    page.get_by_label("Value of variable 1").fill("19.99")
    confirm(page, "Change variables (3 incidents)")
    finished(page, "3 of 3 done")

    page.get_by_label("Select ST-0").check()
    choose(page, "ST-0", "Skip")
    set_variable(page, "counted", "by eye")
    confirm(page, "Skip")
    closed(page)
    expect(page.get_by_role("button", name="Retry all 2")).to_be_visible()

    choose(page, "count", "Move")
    page.get_by_role("combobox", name="Go on at").click()
    expect(page.get_by_role("listbox", name="Go on at").get_by_role("option")).to_have_text(
        ["count", "book", "sign", "end"]
    )
    page.get_by_role("option", name="sign").click()
    confirm(page, "Move (2 incidents)")
    finished(page, "2 of 2 done")

    now = [server.api.get(f"/cases/{id}").json() for id in cases]
    assert [(case["waiting"], case["variables"]) for case in now] == [
        (["book"], {"limit": 19.99, "counted": "by eye"}),
        *[(["sign"], {"limit": 19.99})] * 2,
    ]
    assert all(server.api.post(f"/cases/{id}/replay").json()["matches"] for id in cases)


@pytest.mark.long
def test_a_case_is_moved_within_the_process_that_it_has_called(page, server):
    server.deploy(
        process("packing", user_task("pick"), user_task("wrap")),
        process("shipping", '<callActivity id="pack" calledElement="packing"/>', user_task("post")),
    )
    case = server.start_case("shipping")
    sign_in(page, server)
    page.goto(f"{server.url}/cases/{case}")
    choose(page, "pick", "Move")
    pick(page, "Go on at", "wrap")
    confirm(page, "Move")
    closed(page)
    assert server.api.get(f"/cases/{case}").json()["waiting"] == ["wrap"]


@pytest.mark.long
def test_a_cmmn_case_migrates_unless_an_open_item_is_gone_and_its_task_is_skipped(page, server):
    server.deploy(WORKED)
    moving, staying = server.start_case("worked"), server.start_case("worked")
    server.api.post(f"/cases/{moving}/skip", json={"element": "intake", "why": "Done"}).raise_for_status()
    server.deploy((WORKED.name, WORKED.read_bytes().replace(b'id="intake"', b'id="look" name="Look"')))
    mapped = server.api.post(f"/cases/{staying}/migrate", json={"mapping": {"intake": "look"}, "why": "New"})
    assert mapped.status_code == 409 and "takes no mapping" in mapped.text

    sign_in(page, server)
    page.goto(f"{server.url}/incidents/migration?definition=worked")
    expect(page.get_by_text("Added: Look")).to_be_visible()
    expect(page.get_by_role("row", name="Stays")).to_contain_text("no plan item with its id 'intake'")
    page.get_by_role("button", name="Move 1 case").click()
    confirm(page, "Move 1 case")
    finished(page, "1 of 1 done")

    page.goto(f"{server.url}/cases/{moving}")
    item = page.get_by_role("listitem", name="Look")
    expect(item).to_contain_text("Someone to do 'Look'")
    expect(region(page, "Waiting")).to_have_count(0)
    choose(page, "Look", "Skip")
    confirm(page, "Skip")
    closed(page)
    expect(item).to_have_count(0)
    assert [server.api.get(f"/cases/{id}").json()["version"] for id in (moving, staying)] == [2, 1]
    assert server.api.post(f"/cases/{moving}/replay").json()["matches"]
