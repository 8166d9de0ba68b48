import hmac
import json
import time
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from uuid import uuid4

import pytest
from django.test import Client
from standardwebhooks import Webhook

from cases.inbound import hooks
from cases.inbound.models import Delivery
from cases.models import Case, Message
from cases.outsiders.addresses import address_of
from kirto.accounts import secrets, workspaces
from kirto.accounts.people import add_user
from kirto.workspaces import within
from modeler.publishing import NotPublished, publish
from tests.audit.test_erasure import tables_holding
from tests.support.bpmn import extend, tag
from tests.support.case_models import case_file, plan_item
from tests.support.diagrams import catch, event, message, process, user_task
from tests.support.inbound import HOOK_SECRET, signed, webhook

STARTS = event("startEvent", "start", message("paid"))
STARTED = process("payment", user_task("book"), start=STARTS)
AWAITING = process("order", catch("paid", message("paid", "=order")))
BANK = webhook(key="=body.reference", id="=body.id", variables="={bankRef: body.id, sum: body.sum}")
WHSEC = "whsec_" + b64encode(b"k" * 24).decode()

pytestmark = pytest.mark.usefixtures("deliveries")


def post(body, headers=None, path="/hooks/bank", type="application/json"):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    client = Client(enforce_csrf_checks=True)
    return client.post(path, body, type, headers=signed(body) if headers is None else headers)


def again(runtime, delivery, **options):
    return runtime.post(f"inbound/deliveries/{delivery['id']}/again", b"", **options)


def test_a_signed_request_moves_its_case_once(runtime, deliveries):
    runtime.publish(AWAITING, BANK)
    other, case, twin = (runtime.start("order", order=key) for key in ("B", "A", "A"))
    body = b'\xef\xbb\xbf{"id": 8841, "reference": "A", "sum": 0.10}\n'
    assert [post(body).json()["repeat"] for _ in range(2)] == [False, True]
    assert post({"id": "8841", "reference": "A", "try": 2}).status_code == 200
    assert [runtime.case(each)["status"] for each in (other, case, twin)] == [
        "running",
        "completed",
        "running",
    ]
    assert runtime.case(case)["variables"] == {"order": "A", "bankRef": 8841, "sum": Decimal("0.10")}
    first, repeat = deliveries()
    assert (first["status"], first["cases"], first["repeats"], first["key"]) == ("delivered", [case], 2, "A")
    assert (repeat["status"], repeat["kept"]) == ("ignored", False)
    assert runtime.replays(case)
    page = runtime.client.get(f"/api/v1/cases/{case}/evidence/page").content.decode()
    assert "A request to the webhook bank" in page


def test_a_request_reaches_a_migrated_case_and_the_process_task_of_a_cmmn_case(runtime, deliveries):
    waits = tag("processTask", "pay_def", extend(tag("kirto:ioMapping", allIn="true")), processRef="order")
    runtime.publish(AWAITING, case_file("dispute", plan_item("pay"), waits), BANK)
    migrated, dispute = runtime.start("order", order="A"), runtime.start("dispute", order="B")
    runtime.publish(process("order", catch("paid", message("paid", "=order")), user_task("ship")))
    runtime.post(f"cases/{migrated}/migrate", {"version": 2, "why": "Shipping"})
    for id, reference in enumerate("AB"):
        post({"id": id, "reference": reference})
    assert [each["cases"] for each in deliveries()] == [[migrated], [dispute]]
    assert [runtime.case(each)["status"] for each in (migrated, dispute)] == ["running", "completed"]


def test_a_form_starts_a_case_and_cannot_choose_its_variables(runtime):
    runtime.publish(STARTED, webhook())
    post(b"approved=true&name=Zo%C3%AB+B&tag=a&tag=b", type="application/x-www-form-urlencoded")
    case = runtime.case(Case.objects.get().id)
    assert case["variables"] == {"body": {"approved": "true", "name": "Zoë B", "tag": ["a", "b"]}}
    assert case["starter"] == "(webhook bank)"


def standard(body, age=0):
    at = datetime.now(UTC) - timedelta(seconds=age)
    signature = Webhook(WHSEC).sign("msg_1", at, body.decode())
    return {
        "webhook-id": "msg_1",
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": signature,
    }


def stripe(body, age=0):
    at = int(time.time()) - age
    signature = hmac.digest(HOOK_SECRET.encode(), b"%d.%s" % (at, body), "sha256").hex()
    return {"Stripe-Signature": f"t={at},v1={'0' * 64},v1={signature},v0=é"}


@pytest.mark.parametrize(("scheme", "sign"), [("standard-webhooks", standard), ("stripe", stripe)])
def test_a_stale_or_changed_request_is_refused_and_a_retry_is_a_repeat(runtime, deliveries, scheme, sign):
    if sign is standard:
        secrets.store("bank-hook", WHSEC)
    runtime.publish(STARTED, webhook(verify={"scheme": scheme}))
    body, retry = b'{"id": "evt_1", "pending": 2}', b'{"id": "evt_1", "pending": 1}'
    wrong = [(body, sign(body, 310)), (body, sign(body, -310)), (body + b" ", sign(body)), (body, {})]
    assert [post(*each).status_code for each in wrong] == [401] * 4
    assert not Case.objects.exists()
    assert [post(each, sign(each, 200)).json()["repeat"] for each in (body, retry)] == [False, True]
    assert Case.objects.count() == 1
    refused = deliveries("status=refused")
    assert len(refused) == 3 and "5 minutes" in refused[0]["reason"]
    assert not any(each["kept"] or each["can_repeat"] for each in refused)


def test_a_plain_signature_is_hex_with_or_without_its_prefix_or_base64(runtime):
    base64 = {"scheme": "hmac-sha256", "header": "X-Signature", "encoding": "base64"}
    runtime.publish(STARTED, webhook(), webhook("shop", verify=base64))
    digest = signed(b"{}")["X-Signature"]
    tries = [digest, f"sha256={digest.upper()}", digest[:-1], "é", signed(b"{}", "other")["X-Signature"]]
    assert [post(b"{}", {"X-Signature": each}).status_code for each in tries] == [200, 200, 401, 401, 401]
    encoded = b64encode(bytes.fromhex(digest)).decode()
    assert post(b"{}", {"X-Signature": encoded}, "/hooks/shop/").status_code == 200
    assert Case.objects.count() == 2


def test_what_cannot_be_taken_gets_its_own_status(runtime, deliveries):
    runtime.publish(STARTED, webhook())
    assert post({}, path="/hooks/other").status_code == post({}, path="/w/no/hooks/bank").status_code == 404
    assert Client().get("/hooks/bank").status_code == 405
    assert post(b" " * (hooks.MAX_BODY_BYTES + 1)).status_code == 413
    secrets.remove("bank-hook", None)
    assert (reply := post({})).status_code == 503 and b"bank-hook" not in reply.content
    assert "bank-hook" in deliveries()[-1]["reason"]


def test_an_event_that_is_filtered_out_does_not_use_up_its_id(runtime, deliveries):
    runtime.publish(
        STARTED, webhook(when='=body.state = "paid" and headers.`x-kind` = "live"', id="=body.id")
    )
    for body in (b'{"id": 1, "state": "pending"}', b'{"id": 1}', b'{"id": 1, "state": "paid"}'):
        post(body, signed(body) | {"X-Kind": "live"})
    assert [each["status"] for each in deliveries()] == ["ignored", "ignored", "delivered"]


def test_what_cannot_be_mapped_is_kept_and_delivered_again_once_mended(runtime, deliveries):
    runtime.publish(AWAITING, BANK)
    case = runtime.start("order", order="A")
    body = json.dumps({"id": 1, "ref": "A", "echo": HOOK_SECRET}).encode()
    post(body, signed(body) | {"Authorization": "Basic eDp5"})
    post(b"<paid/>")
    unmapped, xml = deliveries("status=undelivered")
    assert (
        unmapped["reason"].startswith("'key' (=body.reference) must give") and "neither JSON" in xml["reason"]
    )
    shown = runtime.get(f"inbound/deliveries/{unmapped['id']}")
    assert '"ref": "A"' in shown["beginning"] and HOOK_SECRET not in shown["beginning"]
    assert not {"authorization", "x-signature"} & shown["headers"].keys()
    assert runtime.get("inbound")["results"][0]["undelivered"] == 2
    runtime.publish(webhook(key="=body.ref", id="=body.id"))
    assert again(runtime, unmapped)["cases"] == [case]
    assert "a case has taken it" in again(runtime, unmapped, expect=409)["detail"]


def test_an_early_message_waits_and_a_late_one_expires(runtime, deliveries):
    runtime.publish(AWAITING, BANK)
    for id, reference in enumerate("AB"):
        post({"id": id, "reference": reference})
    assert [each["status"] for each in deliveries()] == ["waiting", "waiting"]
    runtime.start("order", order="A")
    runtime.wait(hours=2)
    assert [each["status"] for each in deliveries()] == ["delivered", "expired"]
    late = runtime.start("order", order="B")
    again(runtime, deliveries()[1])
    assert runtime.case(late)["status"] == "completed"


def test_a_delivery_whose_case_was_cancelled_can_start_another(runtime, deliveries):
    runtime.publish(STARTED, webhook())
    post({})
    (delivery,) = deliveries()
    runtime.post(f"cases/{delivery['cases'][0]}/cancel", {"why": "Mapped wrongly"})
    assert len(again(runtime, delivery)["cases"]) == 2


def test_a_taken_business_key_is_the_reason_and_names_its_case(runtime, deliveries):
    name, xml = STARTED
    unique = (
        b'isExecutable="true"><extensionElements><kirto:caseSettings unique="running"/></extensionElements>'
    )
    runtime.publish((name, xml.replace(b'isExecutable="true">', unique)), BANK)
    for id in (1, 2):
        post({"id": id, "reference": "A"})
    first, second = deliveries()
    assert (second["status"], second["cases"]) == ("refused", first["cases"])
    assert "already running" in second["reason"] and second["can_repeat"]


def test_a_request_that_was_kept_before_a_crash_is_mapped_by_the_sweeper(runtime, monkeypatch):
    runtime.publish(STARTED, webhook())
    monkeypatch.setattr(hooks, "dispatch", lambda delivery: None)
    post({})
    runtime.wait(times=2, minutes=1)
    assert Case.objects.count() == 1


def test_a_stop_switch_keeps_requests_until_it_is_released(runtime, deliveries):
    runtime.publish(STARTED, webhook())
    switch = {"kind": "connection", "key": "bank", "why": "A leak"}
    runtime.post("holds", switch)
    assert post({}).status_code == 200
    runtime.wait(minutes=5)
    assert not Case.objects.exists() and "waits while" in deliveries()[0]["reason"]
    runtime.post("holds/release", switch)
    runtime.wait(minutes=2)
    assert Case.objects.count() == 1


def test_erasing_any_case_that_it_started_erases_a_delivery_for_good(runtime, deliveries):
    runtime.publish(process("first", start=STARTS), process("second", start=STARTS), webhook())
    post({"name": "Zoë"})
    runtime.post(f"cases/{Case.objects.get(definition='second').id}/erase", {"why": "Asked for"})
    assert post({"name": "Zoë"}).json()["repeat"]
    assert not Delivery.objects.exists() and Case.objects.count() == 2


def test_a_delivery_is_forgotten_after_thirty_days_unless_it_waits(runtime, deliveries):
    runtime.publish(AWAITING, webhook(key="=body.reference", ttl="P60D"))
    post({"reference": "A"})
    post({})
    runtime.wait(days=29)
    assert len(deliveries()) == 2
    runtime.wait(days=2)
    assert [each["status"] for each in deliveries()] == ["waiting"]
    assert Message.objects.get().status == "waiting"


def test_each_workspace_has_its_own_address_secret_and_repeats(runtime, deliveries):
    runtime.publish(STARTED, webhook())
    workspaces.add("hr", None)
    with within("hr"):
        secrets.store("bank-hook", "another secret")
        publish([STARTED, webhook()], None)
    assert post(b"{}", path="/w/hr/hooks/bank").status_code == 401
    assert not post(b"{}", signed(b"{}", "another secret"), "/w/hr/hooks/bank").json()["repeat"]
    assert deliveries() == [] and not post(b"{}").json()["repeat"]
    assert sorted(Case.everywhere.values_list("workspace", flat=True)) == ["default", "hr"]
    offer = {"kind": "connection", "key": "bank", "to": "hr"}
    assert "only brings messages in" in runtime.post("offers", offer, expect=400)["detail"]


def test_a_modeler_cannot_make_a_webhook_of_any_secret(runtime):
    with pytest.raises(NotPublished, match="Only an admin"):
        publish([webhook()], add_user("mo", ["modeler"]))


def test_a_task_link_that_a_request_quotes_is_not_kept(runtime, deliveries):
    runtime.publish(STARTED, webhook())
    address = address_of(uuid4(), 1)
    post({"bounced": f"Hello,\n{address}\nThank you"})
    got = runtime.case(deliveries()[0]["cases"][0])["variables"]["body"]["bounced"]
    assert got == f"Hello,\n{address[:-44]}{'x' * 43}k\nThank you"
    assert tables_holding(address[-44:]) == set()
