"""Two people raise the refund limit, and then look at what the new rule has decided."""

from playwright.sync_api import expect

from tests.support import dmn
from tests.support.bpmn import extend, flows, tag
from tests.support.browser import button, dialog, new_page, region, serious_findings, sign_in
from tests.support.inbox import process_file, user_task

RULES = dmn.table("cause -> limit: number", '"lost" -> 100', '"damaged" -> 200', "- -> 50", policy="FIRST")
LIMITS = dmn.definitions(
    dmn.input_data("cause"), dmn.decision("limit", RULES, "Refund limit", inputs=["cause"])
)
REFUND = process_file(
    "decide > check >[amount > limit] approve",
    tag(
        "businessRuleTask", "decide", extend(tag("kirto:calledDecision", ref="limit", resultVariable="limit"))
    ),
    tag("exclusiveGateway", "check", default="check-end"),
    user_task("approve", "Approve the refund", assignee="root"),
    flows("check > end"),
    key="refund",
)
SCENARIO = "start: refund\nvariables: {cause: lost, amount: 150}\nsteps:\n  - expect: {waiting: [approve]}"


def refunds(server, *claims):
    for cause, amount in claims:
        id = server.start_case("refund", {"cause": cause, "amount": amount}, business_key=f"{cause}-{amount}")
        for task in server.api.get("/tasks", params={"case": id}).json()["results"]:
            server.api.post(f"/tasks/{task['id']}/complete", json={}).raise_for_status()


def test_one_raises_the_limit_another_signs_it_off_and_recalls_its_cases(
    page, browser, start_server, tmp_path
):
    # A server of its own, since nobody else could publish on one with sign-off.
    server = start_server()
    server.deploy(("limit.dmn", LIMITS), REFUND)
    models = {each["type"]: each["id"] for each in server.api.get("/models").json()["results"]}
    server.api.post(
        f"/models/{models['bpmn']}/scenarios", json={"name": "Lost", "text": SCENARIO}
    ).raise_for_status()
    # Between the old limit and the new one: 249.90 + 500 + 320.35 = 1,070.25. All six: 2,150.25.
    refunds(server, *(("damaged", each) for each in (80, 249.9, 500, 320.35, 700)), ("lost", 300))
    server.api.patch("/workspaces/default", json={"sign_off": True}).raise_for_status()

    sign_in(page, server, "ann", ["modeler"])
    page.goto(f"{server.url}/models/{models['dmn']}")
    page.locator(".tjs-table").get_by_text("200", exact=True).click()
    page.keyboard.press("Control+a")
    page.keyboard.type("500")
    expect(page.get_by_text("Unpublished changes")).to_be_visible()
    button(page, "Propose").click()
    expect(dialog(page).locator("ins")).to_have_text("500")
    dialog(page).get_by_label("Note").fill("Damage is our own fault, and we approve nearly all of it.")
    button(page, "Propose version 2").click()
    expect(region(page, "Sign-off")).to_contain_text("You are one of its authors")
    expect(button(page, "Approve and publish")).to_have_count(0)

    bob = new_page(browser)
    sign_in(bob, server, "bob", ["modeler"])
    region(bob, "Changes that need a second person").get_by_role("link", name="Publish Refund limit").click()
    expect(region(bob, "Loosens control").get_by_role("listitem")).to_contain_text(
        [
            'In rule 2, limit is raised from 200 to 500 when cause is "damaged".',
            "3 cases would no longer go through 'Approve the refund'. Their total amount is 1,070.25.",
        ]
    )
    expect(bob.locator("tr[data-changed]")).to_have_text('2"damaged"200 500')
    bob.get_by_text("Every changed line").click()
    expect(bob.get_by_role("group", name="Changed lines").locator("ins", has_text=">500<")).to_have_count(1)
    backtest = region(bob, "Back-test")
    expect(backtest.get_by_role("row", name="Approve the refund").get_by_role("cell")).to_contain_text(
        ["No longer", "3", "1,070.25"]
    )
    expect(backtest).to_contain_text("The total amount is 2,150.25 either way")
    expect(region(bob, "Scenarios")).to_contain_text("1 passed")
    expect(region(bob, "What else it reaches")).to_contain_text(
        "The process refund uses the decision Refund limit."
    )
    assert serious_findings(bob) == []
    bob.get_by_label("Comment").fill("Agreed with finance.")
    button(bob, "Approve and publish").click()
    expect(region(page, "History")).to_contain_text("bob signed it off")

    # The new rule decides three of these four: 410.10 + 35 + 900 = 1,345.10.
    refunds(server, ("damaged", 410.1), ("lost", 60), ("damaged", 35), ("damaged", 900))
    with bob.expect_download() as report:
        bob.get_by_role("link", name="Export the report").click()
    checked = server.run("kirto", "audit", "proposal", report.value.path())
    assert checked.returncode == 0, checked.stdout + checked.stderr
    assert "Approved by bob" in checked.stdout and "a total amount of 1,070.25" in checked.stdout
    bob.get_by_role("link", name="Recall its cases").click()
    expect(region(bob, "Sums")).to_contain_text("4 cases")
    bob.get_by_label("Rule", exact=True).fill("2")
    bob.keyboard.press("Enter")
    expect(region(bob, "Sums")).to_contain_text("1,345.10")
    expect(region(bob, "Cases").locator("tbody tr")).to_contain_text(
        ["damaged-410.1", "damaged-35", "damaged-900"]
    )

    (tmp_path / "limit.dmn").write_bytes(LIMITS.replace(b">100<", b">160<"))
    dry = server.run("kirto", "deploy", tmp_path / "limit.dmn", "--dry-run")
    assert dry.returncode == 1
    assert "is raised from 100 to 160" in dry.stdout and "Fails: Lost" in dry.stdout
    assert server.api.get("/proposals", params={"view": "waiting"}).json()["results"] == []

    bob.context.close()
    assert bob.errors == []
