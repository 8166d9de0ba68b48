import httpx2
import pytest
from playwright.sync_api import expect

from tests.support.browser import button, closed, dialog, region, serious_findings, sign_in
from tests.support.gate.permits import Flow, approved
from tests.support.gate.processes import bearer
from tests.support.gate.upstreams import Upstreams

CONFIGURATION = """
http_services: [{name: bank, url: "${BANK}", permit: required}]
access_rules:
  - {name: two-hundred, at: [http], action: deny, message: needs an approval of this amount,
     condition: 'body.amount > 200 && !(size(permit.approvers) > 0 && permit.approved.amount == body.amount)'}
budgets: [{amount: 50000, of: body.amount, when: "size(permit.approvers) == 0", per: month}]
"""


@pytest.mark.long
def test_a_payment_shows_its_permit_and_draws_on_the_budget(start_server, page, tmp_path, request):
    bank = Upstreams()
    request.addfinalizer(bank.close)
    (tmp_path / "gate.yaml").write_text(CONFIGURATION)
    server = start_server(env={"KIRTO_GATE_CONFIG": str(tmp_path / "gate.yaml"), "BANK": bank.url})
    key, flow = (
        server.api.post("/gate/keys", json={"name": "payments"}).json()["key"],
        Flow(server.folder / "data"),
    )

    def pay(amount, **claims):
        body = b'{"amount": %d}' % amount
        headers = bearer(key) | flow.headers(body, **claims) | {"content-type": "application/json"}
        url = f"{server.url}/http/bank/payments"
        return httpx2.post(url, content=body, headers=headers, trust_env=False).status_code

    values = {"amount": 329, "orderId": "<b>A-1007</b>"}
    signed = approved(signature=flow.signature("ada", **values), **values)
    assert [pay(150), pay(900), pay(150, exp=1), pay(329, approvals=signed)] == [200, 403, 403, 200]

    sign_in(page, server)
    page.goto(f"{server.url}/gate")
    expect(page.get_by_role("table", name="Calls")).to_contain_text("The permit has expired")
    page.get_by_text("Approved by ada").click()
    expect(dialog(page)).to_contain_text("ada, with a passkey")
    expect(dialog(page)).to_contain_text("<b>A-1007</b>")
    assert serious_findings(page) == []
    page.keyboard.press("Escape")
    closed(page)

    page.get_by_role("tab", name="Spending").click()
    expect(region(page, "50,000.00 in body.amount a month")).to_contain_text("150.00")

    page.goto(f"{server.url}/gate/rules")
    expect(page.get_by_role("table", name="Doors")).to_contain_text("Writes need a permit")
    page.get_by_label("Body").fill('{"amount": 250}')
    button(page, "Try it").click()
    expect(page.get_by_role("alert")).to_contain_text("needs a permit")
    page.get_by_label("It comes with a permit").check()
    button(page, "Try it").click()
    expect(page.get_by_role("alert")).to_contain_text("Needs an approval of this amount")
    page.get_by_label("Approvers").fill("ada")
    page.get_by_label("Approved values").fill('{"amount": 250.00}')
    button(page, "Try it").click()
    expect(page.get_by_role("alert")).to_contain_text("Gate would let it leave")
