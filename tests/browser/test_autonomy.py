"""Granting autonomy in the modeler, playing it, and taking it away again."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, closed, dialog, region, select_shape, sign_in, timeline
from tests.support.drafts import Draft, panel
from tests.support.far_ends import FarEnd
from tests.support.reviews import FORM, LOW, invoice_case, invoice_process, reader, reply

pytestmark = pytest.mark.long


@pytest.mark.parametrize(("type", "model"), [("bpmn", invoice_process), ("cmmn", invoice_case)])
def test_autonomy_is_granted_in_the_panel_and_played(page, server, type, model):
    server.deploy(FORM, reader())
    sign_in(page, server)
    draft = Draft(page, server, type, model(reviews="")[1].replace(b'id="p"', f'id="alone_{type}"'.encode()))

    select_shape(page, "check")
    panel(page).get_by_label("Agent step it reviews").select_option(label="Read the invoice")
    panel(page).get_by_label("Pass it without a person").check()
    panel(page).get_by_label("Spot checks").fill("0.25")
    panel(page).get_by_role("textbox", name="Only when").fill("=due != null")
    assert 'agreement="0.9" sample="0.25"' in draft.having('when="=due != null"')
    select_shape(page, "assess")
    panel(page).get_by_label("Id", exact=True).fill("read_it")
    page.keyboard.press("Tab")
    draft.having('reviews="read_it"')

    page.goto(f"{server.url}/models/{draft.id}?view=play")
    play = page.get_by_role("complementary", name="Play")
    button(play, "Play").click()
    record = play.get_by_label("The agent's record at Check the invoice")
    record.select_option(label="It has earned autonomy")
    expect(button(play, "Step back")).to_be_enabled()
    expect(record).to_have_value("earned")
    values = region(play, "Read the invoice").get_by_label("Value", exact=True)
    values.first.fill("250")
    values.nth(1).fill("soon")
    button(play, "Complete").click()
    expect(timeline(page)).to_contain_text("Nobody was asked to do Check the invoice, because people agreed")


def test_a_mistake_and_a_stop_switch_take_it_away(page, server):
    _, content = invoice_process(LOW | {"segment": "=supplier"})

    def started(until):
        return server.case_when(server.start_case("invoices", {"supplier": "Acme"}), until)["id"]

    with FarEnd(lambda request: reply()) as model:
        server.deploy(
            ("invoices.bpmn", content.replace(b'id="p"', b'id="invoices"')), FORM, reader(model.url)
        )
        for _ in range(4):
            (task,) = server.approver.get(
                "/tasks", params={"case": started(lambda case: case["waiting"] == ["check"])}
            ).json()["results"]
            server.approver.post(f"/tasks/{task['id']}/complete", json={"variables": {"approved": True}})
        passed = started(lambda case: case["status"] == "completed")

    sign_in(page, server)
    page.goto(f"{server.url}/cases/{passed}")
    answers = region(page, "The agent's answers")
    expect(answers).to_contain_text("people agreed with the agent in 4 of its last 4 reviews for “Acme”")
    button(answers, "Report a mistake").click()
    dialog(page).get_by_label("Value of amount").fill("205")
    dialog(page).get_by_label("Why").fill("The digits were swapped")
    button(dialog(page), "Report the mistake").click()
    expect(answers).to_contain_text("root reported a mistake")

    page.goto(f"{server.url}/insights/scorecards?definition=invoices&element=assess")
    expect(region(page, "Autonomy")).to_contain_text("Not earnedNeeds 3 more agreeing reviews")
    page.get_by_text("root reported a mistake in amount").click()
    disagreements = region(page, "Disagreements")
    expect(disagreements.get_by_role("cell")).to_have_text(["amount", "250", "205"])
    expect(disagreements).to_contain_text("Read it.")
    button(page, "Review all of Acme").click()
    dialog(page).get_by_label("Why").fill("A new layout")
    button(dialog(page), "Return to full review").click()
    closed(page)
    expect(region(page, "Under full review")).to_contain_text("Acme at the step assess of invoices")
    expect(region(page, "Autonomy")).to_contain_text("Full review")
