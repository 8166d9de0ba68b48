import httpx2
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


def test_a_key_is_made_its_call_appears_live_and_it_is_revoked(server, page):
    sign_in(page, server)
    page.goto(f"{server.url}/gate/keys")
    # An empty list offers the button a second time.
    button(page, "New key").first.click()
    dialog(page).get_by_label("Name").fill("night-shift")
    pick(page, "Profile", "refunds")
    page.get_by_role("button", name="Make the key").click()
    key = page.get_by_test_id("shown-once").inner_text()

    def ask(model, **fields):
        body = {"model": model, "messages": [{"role": "user", "content": "Hello"}], **fields}
        headers = {"authorization": f"Bearer {key}"}
        return httpx2.post(f"{server.url}/v1/chat/completions", json=body, headers=headers, trust_env=False)

    page.goto(f"{server.url}/gate?key=night-shift")
    expect(page.get_by_text("No call matches")).to_be_visible()
    ask("<b>x</b>-preview")
    ask("rule-based-stand-in")
    expect(page.get_by_role("table", name="Calls").get_by_role("row")).to_have_count(3)
    page.get_by_role("radiogroup", name="Verdict").get_by_text("Refused").click()
    expect(page.get_by_role("table", name="Calls").get_by_role("row")).to_have_count(2)
    page.get_by_role("button", name="Verify the trail").click()
    expect(page.get_by_text("The trail is whole")).to_be_visible()
    assert serious_findings(page) == []
    page.get_by_role("button", name="<b>x</b>-preview").click()
    expect(dialog(page)).to_contain_text("AI-7")
    page.keyboard.press("Escape")
    closed(page)

    ask("rule-based-stand-in", max_tokens=5_000_000)
    page.goto(f"{server.url}/gate?key=night-shift")
    page.get_by_role("button", name="rule-based-stand-in").first.click()
    expect(dialog(page)).to_contain_text("Lowered from 5,000,000 to")
    expect(dialog(page)).to_contain_text("Changed to limit its output")
    page.keyboard.press("Escape")
    closed(page)

    page.get_by_role("tab", name="Spending").click()
    expect(region(page, "1,000 calls a day")).to_contain_text("Key night-shift")
    page.get_by_role("tab", name="Keys").click()
    page.get_by_role("button", name="Revoke night-shift").click()
    page.get_by_role("button", name="Revoke the key").click()
    expect(page.get_by_role("row", name="night-shift")).to_contain_text("Revoked")


@pytest.mark.long
def test_a_case_shows_gates_verdict_and_the_trail_leads_back_to_it(server, page):
    claim = {"orderId": "A-1007", "amount": 329, "claim": "Cancel the order and refund me."}
    case = server.start_case("refund", claim)
    server.case_when(case, lambda seen: "approve" in seen["waiting"])
    sign_in(page, server)
    page.goto(f"{server.url}/cases/{case}")
    timeline(page).get_by_text("cancelOrder gave ACCESS_DENIED").click()
    page.get_by_role("link", name="Gate: refused").click()
    expect(dialog(page)).to_contain_text("refunds-agent-reads-orders-only")
    dialog(page).get_by_role("link", name=case).click()
    page.wait_for_url(f"**/cases/{case}*")


@pytest.mark.long
def test_a_sample_call_is_tried_against_the_rules_in_force(server, page):
    sign_in(page, server)
    page.goto(f"{server.url}/gate/rules")
    expect(region(page, "Every caller")).to_contain_text('!name.startsWith("get")')
    page.get_by_role("radiogroup", name="Kind of call").get_by_text("Tool").click()
    pick(page, "Key", "refunds")
    page.get_by_label("Tool name").fill("cancelOrder")
    button(page, "Try it").click()
    expect(page.get_by_role("alert")).to_contain_text("The refunds agent may read orders, not change them")
    assert serious_findings(page) == []
