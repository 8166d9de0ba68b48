import json

import pytest
from mcp.server import MCPServer
from playwright.sync_api import expect

from tests.support import diagrams
from tests.support.browser import (
    button,
    closed,
    dialog,
    open_model,
    region,
    serious_findings,
    sign_in,
    timeline,
)
from tests.support.documents import text_pdf
from tests.support.far_ends import FarEnd, Reply, calls, hosted, says
from tests.support.inbox import agent_files, agent_task, process_file
from tests.support.servers import until
from tests.support.token_server import CLIENT_SECRET, TokenServer


@pytest.mark.long
def test_an_agent_is_tried_on_a_prompt_and_its_turns_are_read(page, server):
    sign_in(page, server)
    open_model(page, server, "refund-assessor.agent.json")
    expect(page.get_by_role("table", name="Tools that the agent can call")).to_contain_text(
        "getOrder on orders"
    )
    trial = page.get_by_role("complementary", name="Trial")
    trial.get_by_label("orderId").fill("A-1007")
    trial.get_by_label("amount").fill("329")
    trial.get_by_label("Prompt").fill("Cancel it. <b>Still waiting</b>")
    trial.get_by_role("button", name="Run agent").click()

    expect(trial).to_contain_text("Answered in 3 turns")
    for words in (
        "A rule-based stand-in answered",
        "Office chair",
        "Not sent in trial",
        "<b>Still waiting</b>",
    ):
        expect(trial).to_contain_text(words)
    assert serious_findings(page) == []


@pytest.mark.long
def test_an_agent_is_tried_on_a_pdf_and_a_field_whose_words_are_not_in_it_is_marked(page, server, tmp_path):
    (pdf := tmp_path / "Reçu 1041.pdf").write_bytes(text_pdf("Example Supplies", "Total due 120.00"))
    cited = [
        {"field": "total", "file": "file:1", "page": 2, "words": "Total due 120.00"},
        {"field": "iban", "file": "file:1", "page": 1, "words": "<b>Pay to</b> DE02"},
    ]
    schema = {"type": "object", "properties": {"total": {"type": "number"}, "iban": {"type": "string"}}}
    with FarEnd() as model:
        model.will(says(json.dumps({"total": 120, "iban": "DE02", "_citations": cited})))
        server.deploy(diagrams.agent("invoice-reader", model.url, outputSchema=schema))
        sign_in(page, server)
        open_model(page, server, "invoice-reader.agent.json")
        page.get_by_label("Send files").select_option("native")
        page.get_by_role("switch", name="Cite the page and words for each field").check()
        trial = page.get_by_role("complementary", name="Trial")
        trial.locator("input[type=file]").set_input_files(pdf)
        expect(trial.get_by_role("group", name=pdf.name)).to_be_visible()
        trial.get_by_role("button", name="Run agent").click()
        expect(trial.get_by_role("list", name="Citations").get_by_role("listitem")).to_have_text(
            [
                "totalFoundTotal due 120.00 in Reçu 1041.pdf, page 2",
                "ibanNot in the file<b>Pay to</b> DE02 in Reçu 1041.pdf, page 1",
            ]
        )
        assert model.received[0].json["messages"][1]["content"][1]["type"] == "file"
    trial.get_by_role("list", name="Citations").scroll_into_view_if_needed()
    assert serious_findings(page) == []


@pytest.mark.long
def test_an_agents_form_writes_its_file_and_keeps_what_it_does_not_show(page, server):
    agent = {"name": "edited", "provider": "openai", "model": "m", "maxIterations": 3, "x-owner": "ops"}
    server.deploy(("edited.agent.json", json.dumps(agent).encode()))
    sign_in(page, server)
    open_model(page, server, "edited.agent.json")
    page.get_by_label("Deadline in seconds").press_sequentially("1.05")
    page.get_by_role("button", name="Add field").click()
    page.get_by_label("Name of field 1").press_sequentially("limit")
    page.get_by_label("Type of limit").select_option("Number")
    page.get_by_label("Most turns").clear()
    expect(region(page, "Bounds")).to_contain_text("'maxIterations' is required")
    page.get_by_label("Most turns").fill("5")

    page.get_by_role("radiogroup", name="View").get_by_text("JSON").click()
    written = json.loads(page.get_by_label("The file as JSON").input_value())
    assert written.pop("outputSchema")["properties"] == {"limit": {"type": "number"}}
    assert written == {**agent, "maxIterations": 5, "deadlineSeconds": 1.05}


def get_stock(sku: str) -> int:
    return 3


@pytest.mark.long
def test_a_changed_mcp_server_is_shown_as_a_difference_and_approved(page, server):
    stock = MCPServer("stock", log_level=None)
    stock.add_tool(get_stock, description="Counts the stock.")
    with hosted(stock.streamable_http_app()) as url:
        connection = {"name": "stock", "type": "mcp", "endpoint": f"{url}/mcp", "tools": ["get_stock"]}
        server.deploy(("stock.connection.json", json.dumps(connection).encode()))
        stock.remove_tool("get_stock")
        stock.add_tool(get_stock, description="Counts and reserves the stock.")
        sign_in(page, server)
        open_model(page, server, "stock.connection.json")
        page.get_by_role("button", name="Test connection").click()
        trial = page.get_by_role("complementary", name="Trial")
        expect(trial).to_contain_text("− Counts the stock.+ Counts and reserves the stock.")
    assert serious_findings(page) == []

    trial.get_by_role("button", name="Approve change").click()
    expect(trial).to_contain_text("definitions match the server's")
    button(page, "Publish").click()
    button(dialog(page), "Publish version 2").click()
    closed(page)
    published = {one["name"]: one for one in server.api.get("/connections").json()["results"]}
    assert published["stock"]["tools"][0]["description"] == "Counts and reserves the stock."


@pytest.mark.long
def test_a_connection_gets_oauth_a_rate_limit_and_paging_in_the_editor(page, server):
    server.api.put("/secrets/erp-client", json={"value": CLIENT_SECRET}).raise_for_status()
    with TokenServer() as login, FarEnd(login.guard) as erp:
        connection = {"name": "erp", "type": "http", "endpoint": erp.url, "secretRef": "erp-client"}
        server.deploy(("erp.connection.json", json.dumps(connection).encode()))
        sign_in(page, server)
        open_model(page, server, "erp.connection.json")
        page.get_by_label("Sign in with OAuth 2.0 client credentials").check()
        for label, name in (("Token URL", "tokenUrl"), ("Client ID", "clientId"), ("Scope", "scope")):
            page.get_by_label(label).fill(login.settings[name])
        page.get_by_label("Calls per second").fill("2.5")
        page.get_by_label("Follow the pages of a list").check()
        page.get_by_label("The items are at").fill("value")
        page.get_by_label("The next page is").fill("=reply.body.next")
        trial = page.get_by_role("complementary", name="Trial")
        button(page, "Test connection").click()
        expect(trial).to_contain_text("issued a token")
        erp.will({}, {"value": [1], "next": "?page=2"}, {"value": [2]})
        page.get_by_label("A list to try the paging on").fill("/orders")
        button(page, "Test connection").click()
        expect(trial).to_contain_text("Two pages of /orders were read")
    assert serious_findings(page) == []

    page.get_by_role("radiogroup", name="View").get_by_text("JSON").click()
    assert json.loads(page.get_by_label("The file as JSON").input_value()) == connection | {
        "oauth2": login.settings,
        "rateLimit": {"perSecond": 2.5},
        "paging": {"maxPages": 20, "items": "value", "next": "=reply.body.next"},
    }


@pytest.mark.long
def test_the_operations_of_an_uploaded_openapi_document_become_tools(page, server):
    connection = {"name": "pets", "type": "http", "endpoint": server.url}
    server.deploy(("pets.connection.json", json.dumps(connection).encode()))
    sign_in(page, server)
    open_model(page, server, "pets.connection.json")
    page.get_by_label("Type", exact=True).select_option("OpenAPI")
    document = b"openapi: 3.1.0\npaths:\n  /pets:\n    get: {operationId: listPets}"
    page.locator("fieldset input[type=file]").set_input_files(
        {"name": "a.yaml", "mimeType": "text/yaml", "buffer": document}
    )
    page.get_by_label("Agents may call listPets").check()
    expect(page.get_by_label("listPets only reads")).to_be_checked()

    page.get_by_role("radiogroup", name="View").get_by_text("JSON").click()
    written = json.loads(page.get_by_label("The file as JSON").input_value())
    assert (written["tools"], list(written["document"]["paths"])) == (["listPets"], ["/pets"])


@pytest.mark.long
def test_an_agent_gets_a_fallback_and_leave_to_ask_and_its_question_is_answered(page, server):
    with FarEnd() as model:
        server.deploy(
            process_file("work", agent_task("work", "asker"), key="asking"),
            *agent_files(model.url, model.url, name="asker"),
        )
        server.user("desk-clerk", "participant", groups=["desk"])
        sign_in(page, server)
        open_model(page, server, "asker.agent.json")
        page.get_by_label("Reasoning effort").select_option("low")
        page.get_by_label("Extra request fields").press_sequentially('{"seed": 7')
        expect(region(page, "Model")).to_contain_text("not a JSON object yet")
        page.get_by_label("Extra request fields").press_sequentially("}")
        page.get_by_label("Shorten old tool results").uncheck()
        page.get_by_label("May ask a person").check()
        expect(region(page, "Questions")).to_contain_text("only operators and admins")
        for label, name in (("Fallbacks", "spare"), ("Groups to ask", "desk")):
            page.get_by_role("combobox", name=label).fill(name)
            page.keyboard.press("Enter")
        assert serious_findings(page) == []
        button(page, "Publish").click()
        button(dialog(page), "Publish version 2").click()
        closed(page)

        gone = Reply({"error": {"message": "No such model."}}, 404)
        model.will(gone, calls(("askPerson", {"question": "Which <b>order</b> is meant?"})), says("Done"))
        case = server.start_case("asking", {})
        (task,) = until(lambda: server.api.get("/tasks", params={"case": case}).json()["results"])
        sign_in(page, server, "desk-clerk")
        page.goto(f"{server.url}/inbox/{task['id']}")
        expect(region(page, "The agent asks")).to_contain_text("Which <b>order</b> is meant?")
        page.get_by_role("textbox", name="Answer").fill("A-7")
        assert serious_findings(page) == []
        button(page, "Send answer").click()
        server.case_when(case, lambda case: case["status"] == "completed")

    last = model.received[-1].json
    assert (last["model"], last["reasoning_effort"], last["seed"]) == ("spare", "low", 7)
    assert last["messages"][-1]["content"] == "A-7"
    page.goto(f"{server.url}/cases/{case}")
    expect(timeline(page)).to_contain_text("m failed with HTTP_404, so the agent asks spare")
    expect(timeline(page)).to_contain_text("desk-clerk answered the agent: A-7")
