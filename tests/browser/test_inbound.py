import json
import re

import httpx2
import pytest
from playwright.sync_api import expect

from tests.support.browser import button, closed, dialog, layout_faults, serious_findings, sign_in, timeline
from tests.support.diagrams import event, message, process, user_task
from tests.support.inbound import HOOK_SECRET, signed


def publish(page):
    button(page, "Publish").click()
    page.get_by_role("button", name=re.compile("Publish version")).click()
    closed(page)


@pytest.mark.long
def test_a_webhook_is_made_in_the_editor_and_a_refused_request_is_delivered_again(page, server):
    server.api.put("/secrets/parcel-hook", json={"value": HOOK_SECRET}).raise_for_status()
    server.deploy(
        process("lost", user_task("search"), start=event("startEvent", "start", message("parcels")))
    )
    sign_in(page, server)
    page.goto(f"{server.url}/models")
    button(page, "New").first.click()
    page.get_by_role("menuitem", name=re.compile("^Connection")).click()
    dialog(page).get_by_label("Name").fill("Parcels")
    dialog(page).get_by_label("A webhook that").check()
    button(page, "Create").click()
    page.get_by_role("combobox", name="Secret", exact=True).fill("parcel-hook")
    page.get_by_label("Key", exact=True).fill("=body.tracking")
    address = page.get_by_text(re.compile("/hooks/parcels$")).inner_text()
    publish(page)

    body = json.dumps({"parcel": "JD-4711", "note": "<b>lost</b>"}).encode()
    httpx2.post(address, content=body, headers=signed(body), trust_env=False).raise_for_status()
    page.get_by_role("link", name="See what came in").click()
    expect(page.get_by_text("'key' (=body.tracking) must give")).to_be_visible()
    button(page, "Show what came").click()
    expect(page.locator("pre")).to_contain_text('"note": "<b>lost</b>"')
    assert layout_faults(page) == serious_findings(page) == []

    page.go_back()
    page.get_by_label("Key", exact=True).fill("=body.parcel")
    publish(page)
    page.get_by_role("link", name="See what came in").click()
    button(page, "Deliver again").click()
    page.get_by_role("link", name=re.compile("^Case [0-9a-f]{8}")).click()
    expect(page.get_by_role("heading", name="lost · JD-4711")).to_be_visible()
    expect(timeline(page)).to_contain_text("The webhook parcels started the case")
    page.get_by_role("link", name="the webhook parcels").click()
    expect(page.get_by_text("message parcels · key JD-4711")).to_be_visible()
