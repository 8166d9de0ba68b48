"""Importing a model from another engine."""

import pytest
from playwright.sync_api import expect

from tests.support.bpmn import flows, model, tag
from tests.support.browser import button, closed, dialog, select_shape, serious_findings, shape, sign_in
from tests.support.camunda import AGENT, REST, form_data, form_field, zeebe_job


@pytest.mark.long
def test_an_upload_shows_its_report_and_is_converted_by_choice(page, server):
    rate = {
        "url": "https://rates.example/eur",
        "authentication.type": "bearer",
        "authentication.token": "abc",
    }
    agent = {
        "provider.type": "openai",
        "provider.openai.model.model": "small",
        "data.userPrompt.prompt": "=question",
    }
    content = model(
        tag("startEvent", "start"),
        zeebe_job("rate", REST, rate, {"resultExpression": "={rate: response.body.rate}"}),
        tag("userTask", "check", form_data(form_field("reason", "string"), form_field("on", "date"))),
        zeebe_job("help", AGENT, agent, (), (), zeebe_job("refund", "refund"), element="adHocSubProcess"),
        tag("serviceTask", "book", camunda_class="com.example.<b>Book</b>"),
        flows("start > rate > check > help > book"),
    )
    sign_in(page, server, "mira", ["modeler"])
    page.goto(f"{server.url}/models")

    def upload():
        file = {"name": "orders.bpmn", "mimeType": "text/xml", "buffer": content}
        page.get_by_label("Files to import", exact=True).set_input_files(file)

    upload()
    expect(dialog(page).get_by_role("list", name="When converted")).to_contain_text("is now http:request")
    report = dialog(page).get_by_role("group", name="orders.bpmn")
    expect(report.get_by_role("list", name="Left to do")).to_contain_text("com.example.<b>Book</b>")
    assert serious_findings(page) == []
    button(dialog(page), "Cancel").click()
    closed(page)
    expect(page.get_by_text("p-check")).to_have_count(0)

    upload()
    button(dialog(page), "Convert and import").click()
    closed(page)
    expect(page.get_by_role("table", name="Models")).to_contain_text("p-rates-example")
    drafts = {each["filename"]: each["id"] for each in server.api.get("/models").json()["results"]}
    page.goto(f"{server.url}/models/{drafts['orders.bpmn']}")
    select_shape(page, "rate")
    expect(page.get_by_role("combobox", name="Connection")).to_have_value("p-rates-example")
    page.goto(f"{server.url}/models/{drafts['p-help.cmmn']}")
    expect(shape(page, "refund")).to_be_visible()
    page.goto(f"{server.url}/models/{drafts['p-check.form']}")
    expect(page.get_by_text("reason", exact=True).first).to_be_visible()
