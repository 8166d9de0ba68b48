"""Every button does just what it says, and once."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_operating import WORKED, choose, confirm, finished
from tests.support.browser import button, closed, dialog, region, serious_findings, sign_in, timeline
from tests.support.diagrams import agent, connection, process, request, service, user_task
from tests.support.far_ends import FarEnd, Reply, says


def test_bulk_actions_keep_to_what_was_counted_and_say_how_it_came_out(page, server):
    def fail(*keys):
        ids = [server.start_case("parcels", business_key=key) for key in keys]
        return [server.case_when(id, lambda case: case["incidents"])["id"] for id in ids]

    def batches(why):
        return [each for each in server.api.get("/batches").json()["results"] if each["why"] == why]

    def lose(route):
        assert route.fetch().status == 202
        route.fulfill(status=504, body="")

    with FarEnd(lambda _: Reply(status=404)) as old, FarEnd() as new:
        steps = request("book", connection="carrier"), user_task("label")
        server.deploy(connection("carrier", old.url), process("parcels", *steps))
        counted = fail("PA-1", "PA-2")
        sign_in(page, server, "bruno", ["operator"])
        page.goto(f"{server.url}/incidents?definition=parcels&code=HTTP_404&element=book")

        choose(page, "book", "Cancel the cases")
        dialog(page).get_by_label("Why").fill("Ordered twice")
        later = fail("PA-3", "PA-4", "PA-5")
        server.api.post(f"/cases/{counted[1]}/cancel", json={"why": "First"}).raise_for_status()
        button(dialog(page), "Cancel 2 cases").dblclick(delay=60)
        expect(dialog(page)).to_contain_text("PA-2: the case has already ended")
        finished(page, "1 of 2 done, 1 refused")
        assert len(batches("Ordered twice")) == 1
        assert [server.api.get(f"/cases/{id}").json()["status"] != "cancelled" for id in later] == [True] * 3

        button(page, "Retry all 3").click()
        page.route("**/api/v1/batches", lose, times=1)
        confirm(page, "Retry 3 incidents", "It may be back")
        expect(dialog(page)).to_contain_text("The server answered 504")
        page.errors[:] = [error for error in page.errors if "504" not in error]
        button(dialog(page), "Retry 3 incidents").click()
        expect(dialog(page)).to_contain_text("PA-4: failed again")
        expect(dialog(page)).to_contain_text("0 of 3 done, 3 failed again")
        finished(page, "0 of 3 done, 3 failed again")
        assert len(batches("It may be back")) == 1

        server.deploy(connection("carrier", new.url))
        page.get_by_label("Select PA-3").check()
        page.get_by_label("Select PA-4").check()
        button(page, "Retry 2").click()
        page.get_by_label("Use the latest connection or agent").check()
        expect(dialog(page)).to_contain_text(f"version 2 of the connection carrier ({new.url})")
        confirm(page, "Retry 2 incidents", "The carrier moved")
        finished(page, "2 of 2 done")
        assert [server.api.get(f"/cases/{id}").json()["waiting"] for id in later[:2]] == [["label"]] * 2
        assert len(new.received) == 2 and server.api.get(f"/cases/{later[2]}").json()["incidents"]
        page.goto(f"{server.url}/cases/{later[0]}")
        expect(timeline(page)).to_contain_text("bruno gave the case the latest connection or agent")


def test_a_case_goes_on_with_its_mended_agent(page, server):
    with FarEnd(lambda _: Reply(status=404)) as old, FarEnd(lambda _: says("Sorted.")) as new:
        server.deploy(
            agent("sorter", old.url), process("post", service("sort", "agent:run", agentRef="sorter"))
        )
        case = server.start_case("post")
        server.case_when(case, lambda seen: seen["incidents"])
        server.deploy(agent("sorter", new.url))
        sign_in(page, server, "bruno", ["operator"])
        page.goto(f"{server.url}/cases/{case}")
        button(region(page, "Details"), "Retry").click()
        page.get_by_label("Use the latest connection or agent").check()
        expect(dialog(page)).to_contain_text(f"version 2 of the agent sorter ({new.url})")
        confirm(page, "Retry", "The model moved")
        expect(timeline(page)).to_contain_text("The case completed")
        assert (len(old.received), len(new.received)) == (1, 1)


@pytest.mark.long
def test_a_payment_in_doubt_shows_its_request_and_is_made_anew_from_a_corrected_amount(page, server):
    with FarEnd(lambda _: Reply(status=500)) as bank:
        bank.will(Reply(status=502), Reply(status=500))
        pay = request("pay", connection="tills", body="={amount: amount}", outputs={"receipt": "body.id"})
        server.deploy(connection("tills", bank.url), process("change", pay))
        case = server.start_case("change", variables={"amount": 106})
        server.case_when(case, lambda seen: seen["incidents"])
        mend = {"variables": {"amount": 6.66}, "why": "A typing slip"}
        server.api.post(f"/cases/{case}/variables", json=mend).raise_for_status()
        sign_in(page, server, "berit", ["operator"])
        page.goto(f"{server.url}/cases/{case}")

        button(region(page, "Details"), "Did it happen?").click()
        page.get_by_label("No, it did not").check()
        page.get_by_label("Send the old request as it was").check()
        confirm(page, "Send again", "The bank has no trace of it")
        closed(page)
        expect(region(page, "Details")).to_contain_text(
            re.compile("Attempt 1: HTTP_502.*Attempt 2: HTTP_500")
        )

        button(region(page, "Details"), "Did it happen?").click()
        page.get_by_label("No, it did not").check()
        page.get_by_label("Send the old request as it was").check()
        expect(region(page, "The request that will go")).to_contain_text("amount106")
        page.get_by_label("Send a new request from today's values").check()
        expect(region(page, "The request that will go")).to_contain_text("amount6.66")
        assert serious_findings(page) == []
        confirm(page, "Send the new request", "Not on the statement")
        closed(page)
        expect(timeline(page)).to_contain_text("berit said that the request of Pay did not take effect")
        server.case_when(case, lambda seen: seen["incidents"] and len(bank.received) == 3)
        assert [each.json for each in bank.received] == [{"amount": 106}, {"amount": 106}, {"amount": 6.66}]

        page.reload()
        button(region(page, "Details"), "Did it happen?").click()
        page.get_by_label("Yes, it took effect").check()
        button(page, "Give a result").click()
        expect(dialog(page)).to_contain_text("The model puts this in receipt.")
        page.get_by_label("Value of body.id").fill("R-77")
        confirm(page, "Go on")
        ended = server.case_when(case, lambda seen: seen["status"] == "completed")
        assert ended["variables"]["receipt"] == "R-77"


@pytest.mark.long
def test_picked_cases_move_from_a_removed_task_to_one_that_stays(page, server):
    signing = user_task("sign", assignee="mona")
    server.deploy(process("leases", user_task("screen", assignee="mats"), signing))
    moving, staying = (server.start_case("leases", business_key=key) for key in ("LE-1", "LE-2"))
    server.deploy(process("leases", signing))
    sign_in(page, server, "mona", ["operator", "participant"])
    page.goto(f"{server.url}/incidents/migration?definition=leases")
    page.get_by_label("screen becomes").select_option("sign")
    expect(page.get_by_text("2 of 2 cases can move")).to_be_visible()
    page.get_by_label("Select LE-2").uncheck()
    button(page, "Move 1 case").click()
    confirm(page, "Move 1 case")
    finished(page, "1 of 1 done")
    tasks = [server.api.get("/tasks", params={"case": id}).json()["results"][0] for id in (moving, staying)]
    assert [(task["name"], task["assignee"]) for task in tasks] == [("sign", "mona"), ("screen", "mats")]
    assert server.api.post(f"/cases/{moving}/replay").json()["matches"]

    page.goto(f"{server.url}/inbox/{tasks[0]['id']}")
    page.get_by_label("Write a comment").fill("Signed on paper")
    with page.expect_response("**/comments") as posted:
        button(page, "Add comment").dblclick(delay=60)
    assert posted.value.ok
    assert server.api.get(f"/tasks/{tasks[0]['id']}").text.count("Signed on paper") == 1


@pytest.mark.long
def test_a_tool_is_planned_from_a_form_a_task_once_and_an_event_asks_before_it_ends_the_case(page, server):
    fields = {
        "days": {"type": "integer", "description": "How far back to look"},
        "depth": {"enum": ["brief", "full"]},
        "note": {"type": "string"},
    }
    schema = {"type": "object", "properties": fields, "required": ["days"]}
    tool = {"name": "search", "method": "POST", "path": "/search", "inputSchema": schema}
    task = (
        '<task id="search_def" name="Search"><extensionElements>'
        '<k:taskDefinition xmlns:k="urn:kirto:flow:1" type="http:request">'
        '<k:input name="connection" value="archive"/><k:input name="tool" value="search"/>'
        "</k:taskDefinition></extensionElements></task>"
    )
    model = (
        WORKED.read_text()
        .replace('id="worked"', 'id="vetoed"')
        .replace(
            "</planningTable>",
            f'<discretionaryItem id="search" definitionRef="search_def"/></planningTable>{task}',
        )
    )
    with FarEnd() as archive:
        server.deploy(connection("archive", archive.url, tools=[tool]), ("vetoed.cmmn", model.encode()))
        case = server.start_case("vetoed")
        sign_in(page, server, "bodil", ["operator"], ["supervisors"])
        page.goto(f"{server.url}/cases/{case}")
        button(page, "Plan Search").click()
        expect(dialog(page)).to_contain_text("How far back to look")
        page.get_by_label("Days").fill("30")
        page.get_by_label("Depth").select_option(label="full")
        assert serious_findings(page) == []
        button(dialog(page), "Plan").click()
        closed(page)
        server.case_when(case, lambda _: archive.received)
        assert json.loads(archive.received[0].body) == {"days": 30, "depth": "full"}

    page.get_by_role("button", name="Plan audit").dblclick(delay=150)
    page.get_by_role("button", name="Raise veto").click()
    expect(dialog(page)).to_contain_text("This event ends the case")
    items = server.api.get(f"/cases/{case}/plan").json()["items"]
    assert [item["element"] for item in items].count("audit") == 1
    button(dialog(page), "Raise").click()
    server.case_when(case, lambda seen: seen["status"] == "terminated")
