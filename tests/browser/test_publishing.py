"""Publishing what was played, retiring, and having another file or an agent's guard in the way."""

import json

import pytest
from playwright.sync_api import expect

from tests.modeler.test_saved_scenarios import BANK, PAY, PAYMENT
from tests.support.browser import button, closed, dialog, serious_findings, sign_in
from tests.support.inbox import agent_files, form_file, process_file, user_task


def model_named(server, filename):
    return next(each for each in server.api.get("/models").json()["results"] if each["filename"] == filename)


def edit(server, filename, old, new):
    model = server.api.get(f"/models/{model_named(server, filename)['id']}").json()
    change = {"content": model["content"].replace(old, new), "revision": model["revision"]}
    server.api.put(f"/models/{model['id']}", json=change).raise_for_status()


def open_model(page, server, filename):
    page.goto(f"{server.url}/models/{model_named(server, filename)['id']}")


@pytest.mark.long
def test_a_form_replaces_another_teams_only_by_choice_and_they_can_go_back(page, server):
    theirs, ours = (form_file("sign-off", {"type": "textfield", "key": key})[1] for key in ("sum", "days"))
    server.api.post("/models/import", files={"files": ("leave.form", ours)}).raise_for_status()
    sign_in(page, server, "hanna", ["modeler"])
    open_model(page, server, "leave.form")
    button(page, "Publish").click()
    expect(button(dialog(page), "Publish version 1")).to_be_enabled()

    server.deploy(("travel.form", theirs), process_file("a", user_task("a", form="sign-off"), key="travel"))
    expect(dialog(page)).to_contain_text("already defined by travel.form")
    expect(dialog(page)).to_contain_text("used by process 'travel'")
    expect(button(dialog(page), "Replace and publish")).to_be_disabled()
    assert serious_findings(page) == []
    dialog(page).get_by_label("Replace travel.form").check()
    button(dialog(page), "Replace and publish").click()
    closed(page)
    expect(page.get_by_text("Version 2", exact=True)).to_be_visible()

    open_model(page, server, "travel.form")
    expect(page.get_by_text("Replaced", exact=True)).to_be_visible()
    button(page, "Publish").click()
    dialog(page).get_by_label("Replace leave.form").check()
    expect(dialog(page)).to_contain_text("days")
    button(dialog(page), "Replace and publish").click()
    expect(page.get_by_text("Version 3", exact=True)).to_be_visible()


@pytest.mark.long
def test_a_renamed_tool_is_published_together_with_the_agent_that_guards_it(page, server):
    guard = {"confirmNamespaces": ["http:teller-bank:pay"], "approvers": {"groups": ["finance"]}}
    server.deploy(*agent_files("https://model.example", "https://bank.example", "teller", **guard))
    edit(server, "teller-bank.connection.json", json.dumps("pay"), json.dumps("transfer"))
    sign_in(page, server, "ivo", ["modeler"])
    open_model(page, server, "teller-bank.connection.json")
    button(page, "Publish").click()
    expect(dialog(page)).to_contain_text("'http:teller-bank:pay' would cover no tool")
    expect(dialog(page).get_by_role("link", name="Edit the draft of teller")).to_be_visible()
    expect(button(dialog(page), "Publish version 2")).to_be_disabled()

    edit(server, "teller.agent.json", ":pay", ":transfer")
    dialog(page).get_by_label("Publish the draft of teller with it").check()
    expect(dialog(page)).to_contain_text("http:teller-bank:transfer")
    assert serious_findings(page) == []
    button(dialog(page), "Publish version 2").click()
    closed(page)
    assert model_named(server, "teller.agent.json")["version"] == 2


@pytest.mark.long
def test_what_was_played_is_published_and_an_old_id_is_retired(page, server):
    def files(name, content):
        return name.replace("bank", "till"), content.replace(b'"bank"', b'"till"').replace(
            b'"payment"', b'"checkout"'
        )

    server.deploy(files(*BANK), files("checkout.bpmn", PAYMENT[1]))
    edit(server, "till.connection.json", "DECLINED", "REFUSED")
    edit(server, "checkout.bpmn", "amount: amount", "amount: 12")
    sign_in(page, server, "petra", ["modeler"])
    open_model(page, server, "checkout.bpmn")
    page.get_by_role("link", name="Play", exact=True).click()
    button(page, "Play").click()
    expect(page.get_by_role("group", name="Failures").get_by_role("button")).to_have_text(
        ["Fail with REFUSED", "Fail with an incident"]
    )
    button(page, "Fail with REFUSED").click()
    expect(page.get_by_role("group", name="Failures")).to_be_hidden()
    page.get_by_label("Save this run as a scenario").fill("A refusal is not paid")
    button(page, "Save").click()
    expect(page.get_by_role("region", name="Scenarios")).to_contain_text("A refusal is not paid")

    button(page, "Publish").click()
    expect(dialog(page)).to_contain_text("The scenario passes.")
    dialog(page).get_by_label("Publish the draft of till with it").uncheck()
    expect(dialog(page)).to_contain_text(
        "A refusal is not paid: in a real case, 'Pay' cannot end with the error REFUSED"
    )
    expect(button(dialog(page), "Publish version 2 anyway")).to_be_enabled()
    assert serious_findings(page) == []
    dialog(page).get_by_label("Publish the draft of till with it").check()
    button(dialog(page), "Publish version 2").click()
    closed(page)
    assert model_named(server, "till.connection.json")["version"] == 2

    edit(server, "checkout.bpmn", '"checkout"', '"paying"')
    open_model(page, server, "checkout.bpmn")
    page.locator(f'[data-element-id="{PAY}"]').click(position={"x": 20, "y": 15})
    page.get_by_title("Change element").click()
    page.get_by_text("Manual task").click()
    expect(page.get_by_role("complementary", name="Properties")).to_contain_text("Manual task")
    button(page, "Publish").click()
    expect(dialog(page)).to_contain_text("'Pay' is not waiting")
    expect(dialog(page).get_by_label("Retire the process checkout")).to_be_checked()
    dialog(page).get_by_label("Retire the process checkout").uncheck()
    button(dialog(page), "Publish version 1 anyway").click()
    closed(page)
    model = server.api.get(f"/models/{model_named(server, 'checkout.bpmn')['id']}").json()
    assert "taskDefinition" not in model["content"]

    button(page, "More actions").click()
    page.get_by_role("menuitem", name="Duplicate").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("copy")
    button(page, "Publish").click()
    expect(dialog(page)).to_contain_text("This will be the first version.")

    page.goto(f"{server.url}/models?search=checkout")
    expect(page.get_by_text("Still live as checkout, version 2.")).to_be_visible()
    button(page, "Retire checkout").click()
    button(dialog(page), "Retire").click()
    expect(page.get_by_text("Still live as checkout")).to_be_hidden()
    assert "checkout" not in [each["key"] for each in server.api.get("/definitions").json()["results"]]
