from contextlib import nullcontext
from datetime import datetime, timedelta

import pytest
from rest_framework.exceptions import ValidationError
from standardwebhooks import Webhook, WebhookVerificationError

from cases.events import posting
from cases.events.delivering import LEASE
from cases.events.serializers import check_url
from kirto.accounts import workspaces
from kirto.engine.documents import read_document
from kirto.notices.models import Notice
from tests.audit.test_erasure import tables_holding
from tests.support.diagrams import connection
from tests.support.far_ends import FarEnd, Reply, refusing_address
from tests.support.inbox import process_file, user_task
from tests.support.workspaces import Department

LIFE = ["case.started", "task.opened", "task.completed", "case.ended"]


@pytest.fixture
def far_end(runtime):
    runtime.publish(process_file("a", user_task("a")))
    with FarEnd() as far_end:
        yield far_end


class Subscription:
    def __init__(self, runtime, url, events=("case.started",)):
        made = runtime.post("subscriptions", {"url": url, "events": list(events)}, expect=201)
        self.runtime, self.path, self.secret = runtime, f"subscriptions/{made['id']}", made["secret"]

    def log(self):
        return self.runtime.get(f"{self.path}/deliveries")["results"]

    def post(self, action, expect=200, **body):
        return self.runtime.post(f"{self.path}/{action}", body, expect=expect)

    def change(self, **body):
        return self.runtime.request("PATCH", self.path, body)


def verified(request, secret):
    return Webhook(secret).verify(request.body, request.headers)


def test_the_library_verifies_each_event_which_comes_once_and_in_its_case_s_order(runtime, far_end):
    runtime.start("p", "earlier")
    subscription = Subscription(runtime, f"{far_end.url}/in?token=tangerine", ["case.*", "task.*"])
    runtime.complete(case := runtime.start("p"))
    runtime.wait(times=2)
    heard = [verified(request, subscription.secret) for request in far_end.received]
    assert [event.pop("timestamp") for event in heard] == [event["time"] for event in heard]
    assert heard == runtime.get(f"events?case={case}")["results"] and [each["type"] for each in heard] == LIFE
    assert [request.headers["webhook-id"] for request in far_end.received] == [each["id"] for each in heard]
    assert tables_holding(subscription.secret[6:]) == set() and "secret" not in runtime.get(subscription.path)
    assert tables_holding("tangerine") == {"subscriptions_subscription"}


def test_a_subscription_hears_only_its_types_its_own_test_and_its_workspace(runtime, far_end):
    workspaces.add("hr", None)
    Subscription(Department(runtime, "hr"), f"{far_end.url}/hr", ["*"])
    ends, tested = (
        Subscription(runtime, f"{far_end.url}/{name}", ["case.ended"]) for name in ("ends", "tested")
    )
    tested.post("test", expect=202)
    runtime.complete(runtime.start("p"))
    runtime.wait()
    assert sorted((each.target, each.json["type"]) for each in far_end.received) == [
        ("/ends", "case.ended"),
        ("/tested", "case.ended"),
        ("/tested", "subscription.tested"),
    ]
    assert [each["status"] for each in ends.log()] == ["delivered"]


def test_retries_last_over_a_day_then_admins_are_told_and_can_resend(runtime, far_end):
    with refusing_address() as down:
        subscription = Subscription(runtime, down)
        runtime.start("p")
        runtime.wait()
        while due := subscription.log()[0]["next_attempt"]:
            last = subscription.log()[0]["attempts"][-1]["at"]
            runtime.wait(seconds=(datetime.fromisoformat(due) - datetime.fromisoformat(last)).total_seconds())
    (delivery,) = subscription.log()
    times = [datetime.fromisoformat(each["at"]) for each in delivery["attempts"]]
    assert delivery["status"] == "failed" and times[-1] - times[0] > timedelta(days=1)
    assert "No connection" in delivery["attempts"][0]["error"]
    assert Notice.objects.get(kind="subscription.failing").text == f"Events could not be delivered to {down}"
    assert subscription.change(url=far_end.url)["failed"] == 1
    assert subscription.post("resend") == {"resent": 1}
    runtime.wait(seconds=2)
    assert [verified(each, subscription.secret)["id"] for each in far_end.received] == [
        delivery["event"]["id"]
    ]
    assert subscription.post("resend") == {"resent": 0}
    assert subscription.post("resend", delivery=delivery["id"]) == {"resent": 1}


@pytest.mark.parametrize(
    ("reply", "status", "error"),
    [
        (Reply("a private reply", 500), 500, ""),
        (Reply(status=307, headers={"location": "/elsewhere"}), 307, "redirect"),
        (Reply(drop=True), None, "broke off"),
        (Reply(hang=True), None, "No answer"),
    ],
)
def test_a_failure_is_logged_and_sent_again_under_the_same_id(
    runtime, far_end, monkeypatch, reply, status, error
):
    subscription = Subscription(runtime, far_end.url)
    far_end.will(reply)
    runtime.start("p")
    with monkeypatch.context() as patch:
        patch.setattr(posting, "TIMEOUT_SECONDS", 1 if reply.hang else 60)
        runtime.wait()
    runtime.wait(seconds=3)
    (delivery,) = subscription.log()
    assert [each["status"] for each in delivery["attempts"]] == [status, 200]
    assert error in delivery["attempts"][0]["error"] and "private" not in repr(delivery)
    assert {(each.target, each.headers["webhook-id"]) for each in far_end.received} == {
        ("/", delivery["event"]["id"])
    }


def test_retry_after_is_kept_and_gone_pauses_without_losing_anything(runtime, far_end):
    subscription = Subscription(runtime, far_end.url)
    far_end.will(Reply(status=429, headers={"retry-after": "600"}), Reply(status=410))
    runtime.start("p")
    runtime.wait()
    runtime.wait(minutes=9)
    assert len(far_end.received) == 1
    runtime.wait(minutes=2)
    runtime.start("p")
    runtime.wait(days=40)
    assert len(far_end.received) == 2 and runtime.get(subscription.path)["paused"]
    assert subscription.change(paused=False)["waiting"] == 2
    runtime.wait()
    assert len(far_end.received) == 4 and runtime.get(subscription.path)["waiting"] == 0


def test_a_lost_wake_up_only_delays_a_delivery(runtime, far_end):
    subscription = Subscription(runtime, far_end.url)
    runtime.start("p")
    runtime.work()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runtime, "send_task", lambda *arguments, **options: None)
        runtime.wait()
    assert [each["status"] for each in subscription.log()] == ["waiting"]
    runtime.wait(seconds=LEASE.seconds)
    assert len(far_end.received) == 1


def test_after_a_rotation_both_secrets_sign_for_a_while(runtime, far_end):
    subscription = Subscription(runtime, far_end.url)
    new = subscription.post("rotate")["secret"]
    for hours in (0, 25):
        runtime.start("p")
        runtime.wait(hours=hours)
    newest = subscription.post("rotate", overlap_hours=0)["secret"]
    runtime.start("p")
    runtime.wait()
    during, after, at_once = far_end.received
    assert verified(during, subscription.secret) and verified(during, new)
    assert verified(after, new) and verified(at_once, newest)
    for request, former in ((after, subscription.secret), (at_once, new)):
        with pytest.raises(WebhookVerificationError):
            verified(request, former)


def test_an_erased_case_s_events_are_not_sent_and_leave_the_log(runtime, far_end):
    subscription = Subscription(runtime, far_end.url, ["*"])
    subscription.change(paused=True)
    runtime.complete(case := runtime.start("p", "Quillon"))
    runtime.wait()
    runtime.post(f"cases/{case}/erase", {"why": "Asked"}, expect=204)
    subscription.change(paused=False)
    runtime.wait()
    assert [each.json["type"] for each in far_end.received] == ["case.erased"]
    assert len(subscription.log()) == 1 and tables_holding("Quillon") == set()


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"url": "file:///etc/passwd"}, "starts with https://"),
        ({"url": "example.test/hook"}, "starts with https://"),
        ({"url": "http://example.test:99999"}, "starts with https://"),
        ({"url": "https://me:pw@example.test"}, "user name or password"),
        ({"url": "https://${env.HOST}/in"}, "Write the address out"),
        (
            {"url": "https://example.test", "events": ["case.complete"]},
            "No event has the type 'case.complete'",
        ),
        ({"url": "https://example.test", "events": []}, "may not be empty"),
    ],
)
def test_a_subscription_that_could_not_work_is_refused(runtime, body, said):
    assert said in runtime.post("subscriptions", body, expect=400)["detail"]


@pytest.mark.parametrize(
    ("url", "usable"),
    [
        *(
            (url, True)
            for url in ("https://erp.example.test/in?key=1", "http://10.0.0.7:81", "http://[::1]/in")
        ),
        *((url, False) for url in ("ftp://example.test", "https://", "//example.test", "http://[::1")),
        *(
            (url, False)
            for url in ("http://example.test:0", "http://example.test/#a", "http://a.test/\r\nB: c")
        ),
        *(
            (url, False)
            for url in ("http://me@example.test", "http://a.test\\@b.test", " http://example.test")
        ),
    ],
)
def test_an_address_is_judged_as_a_connections_is(url, usable):
    with nullcontext() if usable else pytest.raises(ValidationError):
        check_url(url)
    assert (not read_document(*connection("erp", url)).errors) == usable
