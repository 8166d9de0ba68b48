import pytest
from aiosmtpd.controller import Controller
from playwright.sync_api import expect

from tests.support.browser import button, layout_faults, new_page, serious_findings
from tests.support.diagrams import process, user_task
from tests.support.inbox import form_file
from tests.support.mailbox import Mailbox
from tests.support.outsiders import DELIVERY, address_in, invite, mail_connection
from tests.support.servers import free_port, until

PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}
PUBLIC = '<extensionElements><kirto:caseSettings public="true"/></extensionElements>'
NOTE = {"name": "note.txt", "mimeType": "text/plain", "buffer": b"Two parcels"}


def test_on_a_phone_an_outsider_starts_a_case_and_answers_its_mail(browser, server):
    smtp = Controller(Mailbox(), hostname="127.0.0.1", port=free_port())
    smtp.start()
    start, confirm = (
        '<startEvent id="start" kirto:form="delivery"/>',
        user_task("confirm", form="delivery", link="P1D"),
    )
    server.deploy(
        DELIVERY,
        mail_connection(smtp.port),
        process("announced", invite(), confirm, start=start, beside=PUBLIC),
    )
    page, asked = new_page(browser, **PHONE), []
    page.on("request", lambda request: asked.append(request.url.removeprefix(server.url)))
    try:
        page.goto(f"{server.url}/public/start/announced")
        page.get_by_label("Parcels").fill("2")
        page.get_by_label("Delivery note").set_input_files(NOTE)
        expect(button(page, "Remove note.txt")).to_be_visible()
        page.reload()
        expect(button(page, "Remove note.txt")).to_be_visible()
        assert layout_faults(page) + serious_findings(page) == []
        button(page, "Send").click()
        reference = page.get_by_role("status").locator("b").inner_text()
        (case,) = server.api.get("/cases", params={"search": reference}).json()["results"]
        server.case_when(case["id"], lambda now: now["waiting"] == ["confirm"])

        page.goto(address_in(until(lambda: smtp.handler.messages)[0]))
        with page.expect_download() as download:
            button(page, "Download note.txt").click()
        assert download.value.path().read_bytes() == NOTE["buffer"]
        page.get_by_label("Parcels").fill("3")
        button(page, "Send").click()
        expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    finally:
        page.context.close()
        smtp.stop()
    assert server.case_when(case["id"], lambda now: now["status"] == "completed")["variables"]["parcels"] == 3
    assert [
        url for url in asked if not url.startswith(("/public/", "/api/public/", "/static/", "blob:"))
    ] == []
    assert page.errors == []


@pytest.mark.long
def test_what_someone_typed_stays_text_in_a_forms_text_view(page, server):
    view = {"type": "text", "text": "**Said:**\n\n{{said}}\n\n`{{said}}`\n\n[Track]({{address}})"}
    server.deploy(
        form_file("quoting", view), process("quoted", user_task("read", form="quoting", link="P1D"))
    )
    said = "# <b>a</b> ![b](/b) [c](/c) _d_ &amp; {{1 + 1}} `e` \"f\" 'g'"
    address = f"{server.url}/a_b(2)?c=1&d=2"
    case = server.start_case("quoted", {"said": said, "address": address})
    (task,) = server.api.get("/tasks", params={"case": case}).json()["results"]
    page.goto(server.api.post(f"/tasks/{task['id']}/link").json()["url"])
    shown = page.locator(".fjs-form-field-text")
    expect(shown).to_have_text(f"Said: {said} {said} Track")
    expect(shown.locator("code")).to_have_text(said)
    expect(shown.locator("strong")).to_have_text("Said:")
    expect(shown.get_by_role("link")).to_have_attribute("href", address)
