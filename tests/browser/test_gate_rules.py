import pytest
from playwright.sync_api import expect

from tests.support.browser import button, closed, dialog, region, serious_findings, sign_in
from tests.support.servers import until

REFUND = {"orderId": "A-1002", "amount": 17.41, "claim": "Two of the four mugs arrived broken."}


@pytest.mark.long
def test_a_rule_is_written_tried_run_in_shadow_and_then_enforced(server, page, request):
    def refund():
        case = server.start_case("refund", REFUND)
        path = f"/gate/trail?case={case}&hop=http"
        return case, until(lambda: server.api.get(path).json()["results"], "the payment")[0]["decided"]

    def publish(version):
        button(page, "Publish").click()
        dialog(page).get_by_role("button", name="Publish").click()
        closed(page)
        # A call with a key that is refused still names the files that this process has.
        until(lambda: [each["version"] for each in in_force()] == [version], "Gate to have it")

    def in_force():
        reply = server.client(key).get(f"{server.url}/v1/none")
        return server.api.get(f"/gate/trail/{reply.headers['kirto-trail']}").json()["decided"]["rule_files"]

    key = server.api.post("/gate/keys", json={"name": "rules-probe"}).json()["key"]
    request.addfinalizer(
        lambda: server.api.post("/deployments/retirements", json={"retires": ["gate:odd-sums"]})
    )
    paid, _ = refund()
    server.case_when(paid, lambda seen: seen["status"] == "completed")
    sign_in(page, server, "rhea", ["modeler"])
    page.goto(f"{server.url}/gate/rules")
    page.get_by_role("link", name="Add the workspace's rules").click()
    dialog(page).get_by_label("Name").fill("Odd sums")
    button(page, "Create").click()

    button(page, "Add a rule").click()
    rule = page.get_by_role("group", name="Rule 1")
    rule.get_by_label("Name").fill("not-17")
    rule.get_by_label("Condition").fill("")
    rule.get_by_label("Condition").press_sequentially('service == "payments" && bdy.amount == 17.41')
    expect(rule.get_by_role("alert")).to_contain_text("undeclared reference to 'bdy.amount'")
    rule.get_by_label("Condition").fill('service == "payments" && body.amount == 17.41')
    rule.get_by_label("Message to the caller").fill("<b>not</b> this: sum # ever")
    expect(button(page, "No problems")).to_be_visible()
    button(page, "Try the draft").click()
    expect(region(page, "Would now be refused").get_by_role("link", name="Case")).to_have_text(
        f"Case {paid[:8]}"
    )

    button(page, "Add a budget of a value").click()
    page.get_by_label("Amount").fill("900000000000000000.05")
    button(page, "Add a guardrail").click()
    button(page.get_by_role("group", name="Guardrail 1"), "Remove").click()
    page.get_by_label("Only when").fill('key.name == "rules-probe"')
    rule.get_by_label("In shadow").check()
    assert serious_findings(page) == []
    page.get_by_text("YAML", exact=True).click()
    text = page.get_by_label("The file as YAML")
    assert "amount: 900000000000000000.05" in text.input_value()
    text.fill("# Asked for by the controller.\n" + text.input_value())
    publish(1)
    _, shadowed = refund()
    assert (shadowed["verdict"], [each["rule"] for each in shadowed["shadows"]]) == ("allowed", ["not-17"])

    rule.get_by_label("In shadow").uncheck()
    publish(2)
    stopped, refused = refund()
    request.addfinalizer(lambda: server.api.post(f"/cases/{stopped}/cancel", json={"why": "tried"}))
    assert (refused["rule_file"], refused["message"]) == ("odd-sums", "<b>not</b> this: sum # ever")
    assert "of odd-sums version 2" in server.api.get(f"/cases/{stopped}/evidence/page").text

    rule.get_by_label("Condition").fill("body.amount == 17.42")
    button(page, "Try the draft").click()
    expect(region(page, "Would now be let through").get_by_role("link", name="Case")).to_have_text(
        f"Case {stopped[:8]}"
    )
    page.get_by_text("YAML", exact=True).click()
    assert text.input_value().startswith("# Asked for by the controller.\n")
    page.get_by_role("link", name="Versions").click()
    page.get_by_role("link", name="Recall the cases that it touched").click()
    expect(page.locator(f'main a[href^="/cases/{stopped}"]').first).to_be_visible()
    expect(page.locator(f'main a[href^="/cases/{paid}"]')).to_have_count(0)

    page.goto(f"{server.url}/gate/rules")
    expect(region(page, "Every caller, in odd-sums")).to_contain_text("Version 2")
    page.goto(f"{server.url}/gate?verdict=shadow")
    page.get_by_text("In shadow, not-17 would deny it").click()
    expect(dialog(page)).to_contain_text("odd-sums, version 1")
