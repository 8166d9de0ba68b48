"""A document goes from the sender to the agent, the approver and the evidence."""

import json
import re
from base64 import b64encode

import httpx2
import pytest
from playwright.sync_api import expect
from pytest import approx

from tests.support import case_models, diagrams
from tests.support.bpmn import extend, tag
from tests.support.browser import (
    button,
    closed,
    dialog,
    new_page,
    open_model,
    region,
    serious_findings,
    sign_in,
    timeline,
)
from tests.support.documents import locked_pdf, picture, text_pdf
from tests.support.far_ends import FarEnd, says
from tests.support.files import value_of
from tests.support.inbox import form_file, process_file, user_task

INVOICE = text_pdf(
    "Example Supplies Ltd\n12 Sample Street\n \nInvoice 1041\n \nTen ofﬁce chairs at 112.00 EUR",
    "Net 1120.00 EUR\nFreight 120.00 EUR\n \n"
    "Total due 1240.00 EUR\nwithin thirty days\n \nPay to DE89 3704 0044",
)
NAME = 'Reçu "1041" ..\\请求/<b>.pdf'
READ = {
    "supplier": ("Example Supplies Ltd", 1, "Example Supplies Ltd"),
    "total": (1240, 2, "Total due 1240.00 EUR within thirty days"),
    "iban": ("DE02 1203 0000", 2, "Pay to DE02 1203 0000"),
}
# The words of the page's own text that lie under each mark, if the mark is in sight.
LIT = """(sheets) => [...sheets.querySelectorAll("mark")].flatMap((mark) => {
  const { left, top, width, height } = mark.getBoundingClientRect();
  const under = document.elementFromPoint(left + width / 2, top + height / 2);
  return sheets.contains(under) ? under.textContent : [];
})"""


def given(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def drop(target, *files):
    carried = target.page.evaluate_handle(
        """(files) => {
          const data = new DataTransfer();
          for (const [name, bytes] of files) data.items.add(new File([new Uint8Array(bytes)], name));
          return data;
        }""",
        [(name, list(content)) for name, content in files],
    )
    target.dispatch_event("drop", {"dataTransfer": carried})


def card(within, name):
    return within.get_by_role("group", name=name, exact=True)


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path().read_bytes()


def lit(page, marks):
    expect(region(page, "Document").locator("mark")).to_have_count(marks)
    expect(region(page, "Document").locator("mark").first).to_be_in_viewport()
    return region(page, "Document").evaluate(LIT)


def publish_invoices(server, model):
    kinds = {"supplier": "string", "total": "number", "iban": "string"}
    schema = {"type": "object", "properties": {name: {"type": kind} for name, kind in kinds.items()}}
    mappings = (
        tag("kirto:input", name="agentRef", value="bill-reader"),
        tag("kirto:input", name="files", value="=pdf"),
        tag("kirto:output", name="bill", source="output"),
    )
    read = extend(tag("kirto:taskDefinition", None, *mappings, type="agent:run"))
    picker = {"type": "filepicker", "key": "pdf", "label": "Invoice", "accept": ".pdf"}
    server.deploy(
        diagrams.agent("bill-reader", model.url, citations=True, outputSchema=schema),
        form_file("bill-in", picker | {"validate": {"required": True}}),
        form_file(
            "bill-check",
            {"type": "textfield", "key": "bill.supplier", "label": "Supplier"},
            {"type": "number", "key": "bill.total", "label": "Total"},
            {"type": "textfield", "key": "bill.iban", "label": "IBAN"},
            {"type": "checkbox", "key": "approved", "label": "Approved"},
        ),
        process_file(
            "read > check",
            tag("serviceTask", "read", read, name="Read the invoice"),
            user_task("check", "Check the invoice", assignee="petra", form="bill-check"),
            key="bills",
            start_form="bill-in",
        ),
    )
    cited = [{"field": name, "page": page, "words": words} for name, (_, page, words) in READ.items()]
    model.will(says(json.dumps({name: value for name, (value, *_) in READ.items()} | {"_citations": cited})))


def test_an_invoice_is_uploaded_read_corrected_approved_and_verified_offline(page, browser, server, tmp_path):
    asked = []
    page.context.on("request", lambda request: asked.append(request.url))
    with FarEnd() as model:
        publish_invoices(server, model)
        sign_in(page, server)
        page.goto(f"{server.url}/start/bills")
        button(page, "Start case").click()
        expect(page.get_by_text("Field is required.")).to_be_visible()
        with (tmp_path / "huge.pdf").open("wb") as huge:
            huge.truncate(128 * 2**20 + 1)
        for file, answer in (
            (given("empty.pdf", b""), "'empty.pdf' is empty"),
            (given("notes.txt", b"Pay"), "Expected .pdf, but 'notes.txt' is of type text/plain."),
            (given("page.pdf", b"<html>Sign in</html>"), "'page.pdf' is not what its name says"),
            (huge.name, "'huge.pdf' is too large. A file may have up to 128 MB."),
        ):
            page.locator("input[type=file]").set_input_files(file)
            expect(page.locator(".kirto-form").get_by_role("alert")).to_contain_text(answer)
        drop(page.get_by_text("or drop it here"), (NAME, INVOICE))
        expect(card(page, NAME)).to_be_visible()
        page.reload()
        expect(card(page, NAME)).to_be_visible()
        assert serious_findings(page) == []
        button(page, "Start case").click()
        expect(timeline(page)).to_contain_text("Check the invoice")
    case = page.url
    assert not any("pdf." in url.lower() or "/Pdf-" in url for url in asked)

    phone = new_page(browser, viewport={"width": 390, "height": 844}, is_mobile=True, has_touch=True)
    sign_in(phone, server, "petra", ["participant"])
    phone.goto(f"{server.url}/inbox")
    region(phone, "Tasks").get_by_role("link", name="Check the invoice").click()
    phone.get_by_label("Total", exact=True).tap()
    assert lit(phone, 2) == ["Total due 1240.00 EUR", "within thirty days"]
    button(phone, "Approve").scroll_into_view_if_needed()
    expect(region(phone, "Document")).to_be_in_viewport(ratio=1)
    assert phone.evaluate("document.documentElement.scrollWidth") == 390 and phone.errors == []
    task = phone.url
    phone.context.close()

    page.context.clear_cookies()
    sign_in(page, server, "petra")
    page.goto(task)
    expect(page.get_by_label("Total", exact=True)).to_have_value("1240")
    page.get_by_label("Supplier", exact=True).focus()
    assert lit(page, 1) == ["Example Supplies Ltd"]
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    assert lit(page, 2) == ["Total due 1240.00 EUR", "within thirty days"]
    doubt = page.get_by_role("button", name="These words are not in the file: “Pay to DE02 1203 0000”")
    expect(doubt).to_have_attribute("data-doubt", "true")
    assert serious_findings(page) == []
    page.get_by_label("IBAN", exact=True).fill("DE89 3704 0044")
    expect(doubt).to_contain_text("Changed from DE02 1203 0000")
    expect(page.locator("mark")).to_have_count(0)
    button(page, "Approve").click()
    expect(region(page, "Outcome")).to_contain_text("Approved by you")
    expect(region(page, "Outcome")).to_contain_text("DE89 3704 0044")

    page.context.clear_cookies()
    sign_in(page, server)
    page.goto(case)
    assert downloaded(page, button(page, f"Download {NAME}").first) == INVOICE
    button(page, "Export").click()
    evidence = downloaded(page, page.get_by_role("menuitem", name="Evidence, with Gate's calls"))
    assert all(url.startswith((server.url, "blob:", "data:")) for url in asked)

    keys = tmp_path / "jwks.json"
    keys.write_bytes(httpx2.get(f"{server.url}/.well-known/jwks.json", trust_env=False).content)

    def verify(content):
        (tmp_path / "evidence.jsonl").write_bytes(content)
        return server.run("kirto-flow-replay", tmp_path / "evidence.jsonl", "--keys", keys)

    whole = verify(evidence)
    assert whole.returncode == 0 and "Files that match their hashes: 1" in whole.stdout
    forged = verify(evidence.replace(b64encode(INVOICE), b64encode(INVOICE.replace(b"PDF-1.7", b"PDF-1.6"))))
    assert forged.returncode == 1 and "was altered" in forged.stdout


@pytest.mark.long
def test_a_claims_files_are_shown_if_that_is_safe_and_say_why_not(page, server):
    picker = {"type": "filepicker", "key": "proofs", "label": "Proofs", "multiple": True}
    server.deploy(
        form_file("proofs", picker),
        process_file(
            "add > look",
            user_task("add", "Add proofs", assignee="root", form="proofs"),
            user_task("look", "Look at the proofs", assignee="root"),
            key="proofs",
        ),
    )
    case = server.start_case("proofs", {"guess": value_of(b"unseen", "guess.pdf")})
    sign_in(page, server)
    page.goto(f"{server.url}/inbox?case={case}")
    region(page, "Tasks").get_by_role("link", name="Add proofs").click()
    expect(region(page, "Document")).to_contain_text("erased, or it is not one that you may open")
    button(region(page, "Facts"), "Download guess.pdf").click()
    expect(region(page, "Facts").get_by_role("alert")).to_contain_text("not one that you may open")

    drawing = b'<svg xmlns="http://www.w3.org/2000/svg"><script>console.error("ran")</script></svg>'
    files = {
        "dent.png": picture(),
        "plan.svg": drawing,
        "locked.pdf": locked_pdf(),
        "scan.pdf": picture("PDF"),
    }
    held = []
    page.route("**/api/v1/files", lambda route: held.append(route), times=1)
    answer = region(page, "Your answer")
    drop(answer.get_by_text("or drop them here"), ("slow.txt", b"x"), ("empty.txt", b""), *files.items())
    expect(answer.get_by_role("progressbar")).to_have_count(6)
    expect(button(page, "Complete task")).to_be_disabled()
    button(page, "Stop uploading slow.txt").click()
    expect(answer.get_by_role("group")).to_have_text([re.compile(name) for name in files])
    expect(answer.get_by_role("alert")).to_contain_text("'empty.txt' is empty")
    button(page, "Complete task").click()

    region(page, "Tasks").get_by_role("link", name="Look at the proofs").click()
    shown, choice = region(page, "Document"), page.get_by_label("Document to show")
    expect(choice.get_by_role("option")).to_have_count(4)
    choice.select_option(value_of(files["dent.png"])["sha256"])
    expect(shown.get_by_role("img", name="dent.png")).to_have_js_property("naturalWidth", 60)
    choice.select_option(value_of(files["locked.pdf"])["sha256"])
    expect(shown).to_contain_text("It is protected by a password.")
    expect(button(page, "plan.svg")).to_have_count(0)
    assert downloaded(page, button(page, "Download plan.svg")) == drawing
    button(page, "scan.pdf").click()
    middle = "(c) => [...c.getContext('2d').getImageData(c.width / 2, c.height / 2, 1, 1).data]"
    assert dialog(page).locator("canvas").evaluate(middle) == approx([0, 128, 128, 255], abs=4)


@pytest.mark.long
def test_a_file_is_given_without_a_form_in_a_case_file_by_an_operator_and_in_play(page, server):
    work = case_models.plan_item("sign"), case_models.human_task("sign", assignee="root")
    server.deploy(case_models.case_file("deeds", *work, file="deed"))
    case = server.start_case("deeds")
    sign_in(page, server)
    page.goto(f"{server.url}/cases/{case}")
    item = page.get_by_role("listitem", name="Deed")
    button(page, "Add Deed").click()
    page.get_by_label("Type", exact=True).select_option("File")
    for name, content in (("draft.pdf", text_pdf("Draft")), ("signed.pdf", text_pdf("Signed"))):
        dialog(page).locator("input[type=file]").set_input_files(given(name, content))
        expect(card(dialog(page), name)).to_be_visible()
        button(page, "Save").click()
        assert downloaded(page, button(item, f"Download {name}")) == content
        button(page, "Edit Deed").click()
    button(dialog(page), "Cancel").click()
    expect(timeline(page)).to_contain_text("draft.pdf")
    expect(timeline(page)).not_to_contain_text("sha256")

    button(page, "More actions").click()
    page.get_by_role("menuitem", name="Change variables").click()
    page.get_by_role("combobox", name="Name of variable 1").fill("annexes")
    page.get_by_label("Type of variable 1").select_option("Files")
    page.get_by_label("Value of variable 1").set_input_files([given("a.txt", b"A"), given("b.txt", b"B")])
    dialog(page).locator("textarea").last.fill("They came by post.")
    expect(card(dialog(page), "b.txt")).to_be_visible()
    button(dialog(page), "Change variables").click()
    closed(page)
    assert downloaded(page, button(page, "Download a.txt").first) == b"A"

    open_model(page, server, "deeds.cmmn")
    page.get_by_role("link", name="Play", exact=True).click()
    button(page, "Add a value").click()
    page.get_by_label("Name", exact=True).fill("deed")
    page.get_by_label("Type", exact=True).select_option("File")
    page.get_by_label("Value", exact=True).set_input_files(given("trial.pdf", text_pdf("On trial")))
    expect(card(page, "trial.pdf")).to_be_visible()
    button(page, "Play").click()
    expect(button(page, "Complete")).to_be_visible()
    button(page, "trial.pdf").click()
    expect(dialog(page)).to_contain_text("On trial")


def test_a_phone_offers_its_camera_and_the_photo_starts_a_case(browser, server):
    picker = {"type": "filepicker", "key": "photo", "label": "Photo"}
    look = user_task("look", "Look at the photo", assignee="root")
    server.deploy(form_file("snap", picker), process_file("look", look, key="snaps", start_form="snap"))
    phone = new_page(browser, viewport={"width": 390, "height": 844}, is_mobile=True, has_touch=True)
    sign_in(phone, server)
    phone.goto(f"{server.url}/start/snaps")
    with phone.expect_file_chooser() as camera:
        button(phone, "Take a photo").tap()
    assert camera.value.element.get_attribute("capture") == "environment"
    camera.value.set_files(given("dent.png", picture()))
    expect(card(phone, "dent.png")).to_be_visible()
    button(phone, "Start case").tap()
    phone.wait_for_url("**/cases/*")
    (case,) = server.api.get("/cases", params={"definition": "snaps"}).json()["results"]
    assert (
        server.api.get(f"/cases/{case['id']}/files/{case['variables']['photo']['sha256']}").content
        == picture()
    )
    assert phone.errors == []
    phone.context.close()
