"""An admin mends an address, and then tries a changed connection on half of the new cases."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, closed, dialog, region, serious_findings, sign_in, timeline
from tests.support.diagrams import connection, process, request
from tests.support.far_ends import FarEnd


@pytest.mark.long
def test_an_address_is_set_in_the_browser_and_a_change_is_tried_and_promoted(page, server):
    with FarEnd() as depot:
        server.api.put("/secrets/depot-key", json={"value": "hush-hush"}).raise_for_status()
        book = request("book", connection="depot", path="/slots")
        server.deploy(connection("depot", "${env.DEPOT}/v1", secretRef="depot-key"), process("slot", book))
        case = server.start_case("slot")
        (incident,) = server.case_when(case, lambda found: found["incidents"])["incidents"]

        sign_in(page, server, "edda", ["admin"])
        page.goto(f"{server.url}/admin/environment")
        row = page.get_by_role("row").filter(has_text="DEPOT")
        expect(row).to_contain_text("Not set")
        row.get_by_role("button", name="Set").click()
        dialog(page).get_by_label("Value").fill("depot.example")
        button(page, "Set the variable").click()
        expect(dialog(page)).to_contain_text("starts with https:// or http://")
        dialog(page).get_by_label("Value").fill(depot.url)
        button(page, "Set the variable").click()
        closed(page)
        expect(row).to_contain_text(f"The secret depot-key may not go to {depot.url}")
        assert serious_findings(page) == []
        row.get_by_role("button", name="Allow").click()
        expect(row).not_to_contain_text("may not go")
        server.api.post(f"/incidents/{incident['id']}/retry", json={"why": "Set."}).raise_for_status()
        server.case_when(case, lambda found: found["status"] == "completed")
        page.goto(f"{server.url}/cases/{case}")
        timeline(page).get_by_text("Book succeeded").click()
        expect(page.get_by_text("Sent to", exact=True).locator("..")).to_contain_text(depot.url)

        listed = server.api.get("/definitions").json()["results"]
        page.goto(f"{server.url}/models/{next(each['model'] for each in listed if each['key'] == 'depot')}")
        expect(page.get_by_text(f"In this workspace it is {depot.url}/v1")).to_be_visible()
        page.get_by_label("Endpoint", exact=True).fill("${env.DEPOT}/v2")
        button(page, "Publish").click()
        dialog(page).get_by_label("Who gets it").select_option("50")
        button(page, "Publish version 2").click()
        badge = page.get_by_role("link", name="Version 2 on 50%")
        expect(badge).to_be_visible()
        for id in [server.start_case("slot") for _ in range(6)]:
            server.case_when(id, lambda found: found["status"] == "completed")
        tried = sum(each.target == "/v2/slots" for each in depot.received)

        badge.click()
        sides = region(page, "Being tried on 50% of new cases")
        started = sides.get_by_role("row").filter(has_text="Cases started").get_by_role("cell")
        expect(started).to_have_text(["Cases started", str(6 - tried), str(tried)])
        assert serious_findings(page) == []
        button(sides, "Promote").click()
        button(dialog(page), "Promote").click()
        expect(region(page, "Was tried on 50% of new cases")).to_contain_text("promoted")
        server.case_when(server.start_case("slot"), lambda found: found["status"] == "completed")
        assert depot.received[-1].target == "/v2/slots"
