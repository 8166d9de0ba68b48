import pytest
from playwright.sync_api import expect

from tests.support.browser import sign_in, timeline

ROWS_ABUT = """() => {
  const rows = [...document.querySelectorAll("[aria-label=Timeline] [data-index]")];
  const boxes = rows.map((row) => row.getBoundingClientRect());
  return boxes.slice(1).every((box, above) => Math.abs(box.top - boxes[above].bottom) <= 1);
}"""


@pytest.mark.long
def test_rows_keep_their_heights_when_the_model_arrives_after_the_record(page, server):
    claim = {"orderId": "A-1007", "amount": 329, "claim": "Cancel the order and refund me."}
    case = server.start_case("refund", claim)
    server.case_when(case, lambda seen: "approve" in seen["waiting"])
    sign_in(page, server)
    page.route("**/sources/*", lambda route: None)
    with page.expect_request("**/sources/*"):
        page.goto(f"{server.url}/cases/{case}")
    expect(timeline(page)).to_contain_text("Approve the refund waits for finance")
    page.wait_for_function(ROWS_ABUT)

    # The model's arrival adds a row for the condition, above rows that have been measured.
    page.unroute("**/sources/*")
    expect(timeline(page)).to_contain_text("amount <= limit does not hold")
    page.wait_for_function(ROWS_ABUT)
