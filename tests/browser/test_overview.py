"""An operator reads the insights, follows them to the case list, and exports it."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    region,
    serious_findings,
    sign_in,
)
from tests.support.inbox import process_file, user_task


@pytest.mark.long
def test_an_operator_goes_from_the_heat_map_to_the_waiting_cases_and_exports_them(page, server):
    tasks = (user_task(id, f"{id.title()} the parcel", assignee="root") for id in ("pack", "ship"))
    server.deploy(process_file("pack > ship", *tasks, key="parcel"))
    packed, _, _ = (server.start_case("parcel", business_key=key) for key in ("P-1", "P-2", "=P-3"))
    (task,) = server.api.get("/tasks", params={"case": packed}).json()["results"]
    server.api.post(f"/tasks/{task['id']}/complete", json={}).raise_for_status()

    sign_in(page, server, "olive", ["operator"])
    page.get_by_role("link", name="Insights").click()
    page.get_by_label("Definition").select_option("parcel")
    heat = region(page, "Heat map")
    expect(page.get_by_role("img", name="3 cases started, of which 0 completed")).to_be_visible()
    heat.locator("[data-element-id=ship]").click()
    expect(heat.get_by_role("status")).to_have_text("Ship the parcel: reached by 33% of cases, 1 visit.")
    assert serious_findings(page) == []

    region(page, "Waiting work").get_by_role("link", name="Pack the parcel").click()
    rows = page.locator("tbody tr")
    expect(rows).to_have_text([re.compile("=P-3.*Pack the parcel"), re.compile("P-2")])
    server.start_case("parcel", business_key="Q-4")
    expect(rows).to_have_count(3)
    page.get_by_label("Search cases").fill("p-")
    expect(rows).to_have_count(2)
    page.reload()
    expect(rows).to_have_count(2)
    assert serious_findings(page) == []
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    exported = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert [row["business_key"] for row in exported] == ["'=P-3", "P-2"]
    page.get_by_label("Started up to").fill("2001-01-01")
    expect(page.get_by_text("No case matches")).to_be_visible()

    page.goto(f"{server.url}/admin")
    expect(page.get_by_text("This page is not open to you")).to_be_visible()
