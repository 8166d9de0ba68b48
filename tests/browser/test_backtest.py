"""Back-testing the refund limit on the demo's own cases."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    button,
    dialog,
    region,
    serious_findings,
    sign_in,
)
from tests.support.servers import Kirto, until


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A server of its own, since the counts are of exactly the seeded cases."""
    kirto = Kirto(
        tmp_path_factory.mktemp("demo"),
        "--demo",
        env={"KIRTO_DEMO_THINKING_SECONDS": "0", "KIRTO_DEMO_SEED": "1"},
    )
    try:
        kirto.start()

        def last_seed_waits():
            found = kirto.api.get("/cases", params={"business_key": "A-1001"}).json()["results"]
            return found and found[0]["waiting"] == ["approve"]

        until(last_seed_waits, seconds=240)
        (model,) = [
            m for m in kirto.api.get("/models").json()["results"] if m["filename"] == "refund-limit.dmn"
        ]
        kirto.limits = kirto.api.get(f"/models/{model['id']}").json()
        yield kirto
    finally:
        kirto.close()


def draft_limit(demo, limit):
    path = f"/models/{demo.limits['id']}"
    content = demo.limits["content"].replace("<text>200</text>", f"<text>{limit}</text>")
    assert demo.api.put(
        path, json={"content": content, "revision": demo.api.get(path).json()["revision"]}
    ).is_success
    return path


def finished(demo, path):
    id = demo.api.post(f"{path}/backtests", json={}).json()["id"]
    until(lambda: demo.api.get(f"/backtests/{id}").json()["status"] == "done")
    return id


def case_of(demo, key):
    return demo.api.get("/cases", params={"business_key": key}).json()["results"][0]["id"]


@pytest.mark.long
def test_raising_the_limit_lists_exactly_the_cases_that_would_have_needed_no_approval(demo):
    id = finished(demo, draft_limit(demo, 300))
    spared = demo.api.get(f"/backtests/{id}/cases", params={"lost": "process:refund#approve"}).json()[
        "results"
    ]
    assert [(each["business_key"], each["waits_for"]) for each in spared] == [
        ("A-1001", ["the result of http:request at 'Pay the refund'"])
    ]


def test_on_the_unchanged_table_every_case_is_the_same(demo):
    run = demo.api.get(f"/backtests/{finished(demo, draft_limit(demo, 200))}").json()
    assert run["report"]["same"] == run["total"] == 8


def test_cases_in_which_an_agent_planned_the_work_are_the_same_on_their_own_model(demo):
    (model,) = [each for each in demo.api.get("/models").json()["results"] if each["type"] == "cmmn"]
    run = demo.api.get(f"/backtests/{finished(demo, '/models/' + str(model['id']))}").json()
    assert run["report"]["same"] == run["total"] > 0


@pytest.mark.long
def test_lowering_the_limit_lists_the_cases_that_would_now_wait_for_approval(page, demo):
    path = draft_limit(demo, 30)
    sign_in(page, demo)
    page.goto(demo.url + path)
    button(page, "Publish").click()
    page.get_by_role("button", name="Back-test 8 cases").click()
    expect(dialog(page)).to_contain_text("2 cases would now go through “Approve the refund”.")
    assert serious_findings(page) == []
    page.get_by_role("link", name="Open the report").click()

    added = region(page, "Tasks added and removed").get_by_role("row", name="Approve the refund")
    expect(added).to_contain_text("221")
    expect(page.locator('[data-element-id="approve"].mark-added')).to_be_visible()
    added.get_by_role("button").click()
    listed = region(page, "Cases").get_by_role("link")
    expect(listed).to_have_count(2)
    expect(listed).to_contain_text(["A-1006", "A-1005"])
    expect(region(page, "Cases")).to_contain_text("each one's amount as recorded")
    expect(added.get_by_role("cell", name="221")).to_have_css("font-weight", "620")
    assert serious_findings(page) == []

    listed.filter(has_text="A-1005").click()
    expect(page.get_by_role("status").filter(has_text="now gives 30 instead of 200")).to_be_visible()
    expect(region(page, "As recorded").locator('[data-element-id="pay"].mark-done')).to_be_visible()
    on_draft = region(page, "On the draft")
    expect(on_draft.locator('[data-element-id="approve"].mark-active')).to_be_visible()
    assert serious_findings(page) == []


@pytest.mark.long
def test_a_case_is_asked_what_if_and_saved_as_a_scenario(page, demo):
    draft_limit(demo, 200)
    sign_in(page, demo)
    page.goto(f"{demo.url}/cases/{case_of(demo, 'A-1003')}")
    button(page, "Try").click()
    page.get_by_role("menuitem", name="What if").click()
    values = page.get_by_label("Recorded value")
    values.select_option(label=values.locator("option", has_text="approved").inner_text())
    expect(page.get_by_label("Had it been")).to_have_value("true")
    page.get_by_label("Had it been").select_option("false")
    page.get_by_role("button", name="Show what follows").click()
    expect(page.get_by_role("status").filter(has_text="'Declined' is now reached")).to_be_visible()
    assert serious_findings(page) == []

    page.get_by_role("link", name="Back to the case").click()
    button(page, "Try").click()
    page.get_by_role("menuitem", name="Save as scenario").click()
    page.get_by_role("button", name="Save scenario").dblclick(delay=20)
    link = page.get_by_role("link", name="the model's scenarios").get_attribute("href")
    scenarios = demo.api.get(link.partition("?")[0] + "/scenarios").json()["scenarios"]
    (saved,) = [each for each in scenarios if "A-1003" in each["name"]]
    assert (saved["name"], saved["failure"]) == ("Refund · A-1003", None)
    assert [step["complete"] for step in saved["steps"] if "complete" in step] == ["assess", "approve", "pay"]
