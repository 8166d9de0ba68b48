import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    select_shape,
    sign_in,
    timeline,
)
from tests.support.servers import until

PROCESS = """<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"
 xmlns:kirto="urn:kirto:flow:1" id="d">
<process id="suggested"><startEvent id="start"/><sequenceFlow id="a" sourceRef="start" targetRef="check"/>
<serviceTask id="check" name="Check"><extensionElements><kirto:taskDefinition type="agent:run">
<kirto:input name="agentRef" value="rater"/><kirto:input name="prompt" value="Rate it."/>
</kirto:taskDefinition></extensionElements></serviceTask>
<sequenceFlow id="b" sourceRef="check" targetRef="risky"/><exclusiveGateway id="risky"/>
<sequenceFlow id="c" sourceRef="risky" targetRef="paid"/><endEvent id="paid" name="Paid"/>
<sequenceFlow id="e" sourceRef="risky" targetRef="held"/><endEvent id="held" name="Held"/>
</process></definitions>"""


@pytest.mark.long
def test_a_newcomer_is_offered_the_agents_answer_a_timer_and_the_gateways_conditions(page, server):
    agent = {"name": "rater", "provider": "openai", "model": "m", "maxIterations": 1}
    agent["outputSchema"] = {"properties": {"risk": {"type": "string"}}}
    server.deploy(("rater.agent.json", json.dumps(agent).encode()))
    model = server.api.post("/models", json={"type": "bpmn", "name": "Suggested", "content": PROCESS}).json()
    sign_in(page, server)
    page.goto(f"{server.url}/models/{model['id']}")
    panel = page.get_by_role("complementary")

    select_shape(page, "risky")
    panel.get_by_role("region", name="To Paid").get_by_role("checkbox").check()
    panel.get_by_role("region", name="To Held").get_by_role("textbox").fill('risk = "high"')
    select_shape(page, "check")
    panel.get_by_role("button", name="Add result").click()
    panel.get_by_label("Name of the result").fill("risk")
    panel.get_by_role("combobox", name="Part of the result").click()
    page.get_by_role("option", name="output.risk").click()
    page.locator("[data-action='attach.timer']").click()
    panel.get_by_role("textbox", name="When").fill("P2D")
    until(
        lambda: "P2D" in server.api.get(f"/models/{model['id']}").json()["content"], "the draft to be saved"
    )

    page.get_by_role("link", name="Play", exact=True).click()
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.get_by_role("button", name="Wait 2 d for Timer")).to_be_visible()
    expect(panel.get_by_label("Name", exact=True)).to_have_value("risk")
    panel.get_by_label("Value", exact=True).fill("high")
    panel.get_by_role("button", name="Complete").click()
    expect(timeline(page)).to_contain_text("Reached Held")
