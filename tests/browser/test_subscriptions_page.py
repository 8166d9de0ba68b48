import pytest
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.support.browser import button, closed, dialog, region, sign_in
from tests.support.far_ends import FarEnd, Reply


@pytest.mark.long
def test_an_admin_subscribes_sees_a_test_event_fail_and_resumes(page, server):
    with FarEnd() as receiver:
        receiver.will(Reply(status=410))
        sign_in(page, server)
        page.goto(f"{server.url}/admin/subscriptions")
        button(page, "New subscription").click()
        page.get_by_label("Address").fill(receiver.url)
        page.get_by_label("All events").uncheck()
        page.get_by_label("checkpoint.made").check()
        button(dialog(page), "Subscribe").click()
        secret = page.get_by_test_id("shown-once").inner_text()
        page.keyboard.press("Escape")
        closed(page)
        page.get_by_role("link", name=receiver.url).click()
        button(page, "Send a test event").click()
        expect(region(page, "Deliveries")).to_contain_text("Answered 410")
        button(page, "Resume").click()
        expect(region(page, "Deliveries")).to_contain_text("Answered 200")
        button(page, "Remove").click()
        button(dialog(page), "Remove").click()
        expect(page.get_by_role("link", name=receiver.url)).to_have_count(0)
    last = receiver.received[-1]
    assert Webhook(secret).verify(last.body, last.headers)["type"] == "subscription.tested"
