from playwright.sync_api import expect

from tests.support.browser import serious_findings, sign_in
from tests.support.diagrams import connection, process, request, user_task
from tests.support.far_ends import FarEnd, Reply


def confirm(page, button, why="Mending"):
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Why").fill(why)
    dialog.get_by_role("button", name=button, exact=True).click()


def set_variable(page, name, value):
    page.get_by_role("button", name="Set a variable").click()
    page.get_by_label("Name of variable 1").first.fill(name)
    page.get_by_label("Value of variable 1").fill(value)


def closed(page):
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_an_operator_mends_incidents_in_bulk_migrates_the_cases_and_steers_one(page, server):
    server.deploy(process("audit", user_task("check", assignee="=owner"), user_task("file")))
    cases = [server.start_case("audit", business_key=f"AU-{n}") for n in range(3)]
    sign_in(page, server, "otto", ["operator"])

    page.goto(f"{server.url}/incidents?definition=audit&code=VARIABLE_UNSET&element=check")
    page.get_by_role("button", name="Retry all 3").click()
    set_variable(page, "owner", "ada")
    assert serious_findings(page) == []
    confirm(page, "Retry 3 incidents", "The owner was missing")
    expect(page.get_by_role("dialog")).to_contain_text("3 of 3 done")
    page.get_by_role("button", name="Done").click()
    closed(page)
    assert [server.api.get(f"/cases/{id}").json()["waiting"] for id in cases] == [["check"]] * 3

    server.deploy(process("audit", user_task("inspect"), user_task("file")))
    page.goto(f"{server.url}/incidents/migration?definition=audit")
    expect(page.get_by_text("0 of 3 cases can move")).to_be_visible()
    page.get_by_label("check becomes").select_option("inspect")
    page.get_by_role("button", name="Move 3 cases").click()
    confirm(page, "Move 3 cases")
    page.get_by_role("button", name="Done").click()
    expect(page.get_by_text("No running case is left to move")).to_be_visible()

    page.goto(f"{server.url}/cases/{cases[0]}")
    page.get_by_role("button", name="More actions for inspect").click()
    page.get_by_role("menuitem", name="Move").click()
    page.get_by_role("combobox", name="Go on at").click()
    page.get_by_role("option", name="file").click()
    confirm(page, "Move")
    closed(page)
    expect(page.get_by_role("button", name="More actions for file")).to_be_visible()
    for item, button in (
        ("Suspend", "Suspend"),
        ("Resume", "Resume"),
        ("Cancel the case", "Cancel the case"),
    ):
        page.get_by_role("button", name="More actions", exact=True).click()
        page.get_by_role("menuitem", name=item).click()
        confirm(page, button)
        closed(page)
    expect(page.get_by_text("The case was cancelled")).to_be_visible()
    assert server.api.post(f"/cases/{cases[0]}/replay").json()["matches"]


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
        expect(page.get_by_text("Bank maintenance")).to_be_visible()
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
