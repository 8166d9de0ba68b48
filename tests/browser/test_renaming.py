"""Renaming, deleting and mending in a model from another tool."""

import pytest
from playwright.sync_api import expect

from tests.support.bpmn import definitions, each, extend, flows, process, tag
from tests.support.browser import button, region, select_shape, serious_findings, shape, sign_in
from tests.support.drafts import Draft, panel

LOAN = definitions(
    process(
        "loan",
        each("startEvent", "start"),
        tag("scriptTask", "rate", "<script>5</script>", scriptFormat="feel", camunda_resultVariable="score"),
        tag("userTask", "first", name="First look", camunda_candidateGroups="clerks", startQuantity=2),
        tag("userTask", "second", extend(tag("kirto:userTask", notBy="starter, first", asignee="ann"))),
        tag(
            "serviceTask",
            "pay",
            extend(tag("zeebe:taskDefinition", type="payout"), tag("camunda:executionListener")),
        ),
        flows("start > rate >[=score > 3] first > second > pay"),
    )
)


@pytest.mark.long
def test_errors_are_mended_in_the_panel_and_references_follow(page, server):
    sign_in(page, server, "rena", ["modeler"])
    draft, fields = Draft(page, server, "bpmn", LOAN), panel(page)
    select_shape(page, "first")
    expect(fields.get_by_role("textbox", name="Candidate groups")).to_have_text("clerks")
    fields.get_by_role("textbox", name="Candidate groups").fill("lenders")
    button(fields, "Set it to 1").click()
    select_shape(page, "second")
    button(fields, "Correct the spelling").click()
    select_shape(page, "pay")
    expect(fields.get_by_role("textbox", name="Topic")).to_have_value("payout")
    button(fields, "Remove the listeners").click()
    content = draft.having("executionListener", times=0)
    assert 'camunda:candidateGroups="lenders"' in content and ' assignee="ann"' in content
    expect(page.locator(".kirto-badge-error")).to_have_count(0)

    select_shape(page, "rate")
    fields.get_by_label("Result variable").press_sequentially("my_")
    offer = region(page, "The old name is still in use")
    expect(offer).to_contain_text("score is now my_score")
    assert serious_findings(page) == []
    button(offer, "Rename the uses").click()
    draft.having("=my_score &gt; 3")
    button(page, "Undo").click()
    assert '"my_score"' in draft.having("=score &gt; 3")

    select_shape(page, "first")
    fields.get_by_label("Id", exact=True).fill("one")
    page.keyboard.press("Enter")
    draft.having('notBy="one, starter"')
    expect(shape(page, "one")).to_be_visible()
    page.get_by_title("Delete", exact=True).click()
    draft.having('notBy="starter"')
    expect(page.get_by_text("no longer bars whoever did “First look”")).to_be_visible()
    button(page, "Undo").click()
    draft.having('notBy="one, starter"')
