"""Against a real Dovecot."""

import json
import quopri
from hashlib import sha256
from uuid import uuid4

import pytest
from aiosmtpd.controller import Controller

from cases.inbound import loops, mailboxes
from cases.inbound.models import Delivery, Folder
from cases.models import Case
from cases.outsiders.addresses import address_of
from kirto.accounts import secrets
from kirto.connectors import mailbox
from kirto.files.models import Blob, Custody
from modeler.publishing import NotPublished
from tests.support.diagrams import catch, connection, event, message, process, service, user_task
from tests.support.far_ends import FarEnd
from tests.support.inbound import PASSWORD, PDF, mail
from tests.support.mailbox import Mailbox
from tests.support.servers import free_port

INVOICE = process("invoice", user_task("check"), start=event("startEvent", "start", message("invoice")))
ASKING = process(
    "query",
    user_task("prepare"),
    catch("answer", message("answered", "=&quot;same&quot;")),
    user_task("read"),
)
REPLIES = {"reply": {"message": "answered"}}


def subjects(runtime):
    ids = Case.objects.filter(definition="invoice").order_by("started_at").values_list("id", flat=True)
    return [runtime.case(id)["variables"]["mail"]["subject"] for id in ids]


def answer(case, text="Yes.", **more):
    return mail("Re: Question", text, In_Reply_To=f"<{case}-3@example.com>", **more)


def test_a_mail_starts_a_case_with_its_attachment_and_is_erased_with_it(runtime, inbox, deliveries):
    inbox.receive(mail("Long ago"), days_ago=1)
    settings = {"authservId": "mx.example.com", "when": '=mail.dmarc = "pass" and mail.from != null'}
    runtime.publish(INVOICE, inbox.connection(**settings, key="=mail.from"))
    verdicts = "mx.example.com; spf=pass; dkim=fail; dmarc=pass header.from=supplier.example"
    inbox.receive(mail("Rechnung für März", pdf=PDF, Authentication_Results=verdicts), mail("Unproven"))
    runtime.wait(times=2)
    taken, unproven = deliveries()
    assert (taken["summary"], unproven["status"]) == ("ann@supplier.example: Rechnung für März", "ignored")
    case = runtime.case(id := taken["cases"][0])
    got = case["variables"]["mail"]
    assert (case["starter"], case["business_key"]) == ("(mailbox invoices)", "ann@supplier.example")
    assert (got["text"], got["spf"], got["dkim"]) == ("Please pay.", "pass", "fail")
    file = {"name": "Rechnung März.pdf", "type": "application/pdf", "size": len(PDF)}
    assert got["attachments"] == [file | {"sha256": sha256(PDF).hexdigest()}]
    assert b"".join(runtime.client.get(f"/api/v1/cases/{id}/files/{sha256(PDF).hexdigest()}")) == PDF
    assert b"Subject: Unproven" in b"".join(
        runtime.client.get(f"/api/v1/inbound/deliveries/{unproven['id']}/content")
    )
    with inbox.opened() as imap:
        assert b"UNSEEN 3" in imap.status("INBOX", "(UNSEEN)")[1][0]
    assert runtime.replays(id)
    runtime.complete(id)
    runtime.post(f"cases/{id}/erase", {"why": "Asked for"})
    assert (Delivery.objects.count(), Custody.objects.count(), Blob.objects.count()) == (1, 1, 1)
    runtime.wait(days=31)
    assert not (Delivery.objects.exists() or Blob.objects.exists())


def test_each_mail_is_taken_once_across_a_crash_and_new_uids(runtime, inbox, monkeypatch):
    monkeypatch.setattr(mailbox, "BATCH", 2)
    inbox.receive(mail("Long ago"), days_ago=1)
    runtime.publish(INVOICE, inbox.connection())
    first = mail("1", Message_ID="<same@scanner.example>")
    inbox.receive(
        first, b"Received: by another way\r\n" + first, mail("2", Message_ID="<same@scanner.example>")
    )
    runtime.wait()
    # As if the reader had died before it noted how far it was.
    Folder.objects.update(position=Folder.objects.get().position | {"after": 0})
    runtime.wait(minutes=2)
    validity = inbox.validity()
    inbox.receive(mail("3"))
    inbox.lose_its_uids()
    assert inbox.validity() != validity
    runtime.wait(minutes=2)
    assert subjects(runtime) == ["1", "2", "3"]
    inbox.receive(mail("Moved here"), days_ago=100)
    runtime.wait(minutes=2)
    assert subjects(runtime)[3:] == ["Moved here"]
    assert not Custody.objects.exclude(expires_at=None).exists()


def test_a_task_link_that_a_mail_quotes_is_not_kept(runtime, inbox, deliveries):
    runtime.publish(INVOICE, inbox.connection())
    address = address_of(uuid4(), 1)
    inbox.receive(mail("Re: Delivery", f"Later.\n> {address}"))
    runtime.wait(times=2)
    (taken,) = deliveries()
    blanked = f"{address[:-44]}{'x' * 43}k"
    assert runtime.case(taken["cases"][0])["variables"]["mail"]["text"].endswith(blanked)
    kept = b"".join(runtime.client.get(f"/api/v1/inbound/deliveries/{taken['id']}/content"))
    assert blanked.encode() in quopri.decodestring(kept)


@pytest.mark.long
def test_a_reply_waits_for_the_very_case_whose_mail_it_answers(runtime, inbox, deliveries):
    runtime.publish(INVOICE, ASKING, inbox.connection(**REPLIES))
    older, case = runtime.start("query", "K"), runtime.start("query", "K")
    runtime.complete(older)
    inbox.receive(answer(case, pdf=PDF), answer(case, "Thanks."))
    runtime.wait()
    assert [each["status"] for each in deliveries(f"case={case}")] == ["waiting", "waiting"]
    runtime.complete(case)
    runtime.wait(days=3)
    assert runtime.case(case)["variables"]["reply"]["text"] == "Yes."
    assert Custody.objects.filter(case=case, blob=sha256(PDF).hexdigest()).exists()
    assert "reply" not in runtime.case(older)["variables"] and runtime.replays(case)
    runtime.complete(case)
    runtime.wait(minutes=2)
    late = deliveries()[1]
    assert late["status"] == "expired" and subjects(runtime) == []
    runtime.post(f"inbound/deliveries/{late['id']}/again", b"")
    assert subjects(runtime) == ["Re: Question"]


@pytest.mark.long
def test_a_reply_to_the_mail_that_a_case_really_sent_finds_it(runtime, inbox):
    smtp = Controller(sent := Mailbox(), hostname="127.0.0.1", port=free_port())
    outgoing = connection("out", f"smtp://127.0.0.1:{smtp.port}", type="email", **{"from": "ap@example.com"})
    ask = service("ask", "email:send", connection="out", to="ann@supplier.example", subject="Which order?")
    asking = process("query", ask, catch("answer", message("answered")))
    runtime.publish(INVOICE, asking, outgoing, inbox.connection(**REPLIES))
    smtp.start()
    try:
        other, case = runtime.start("query"), runtime.start("query")
        runtime.wait()
    finally:
        smtp.stop()
    (id,) = (each["Message-ID"].strip() for each in sent.messages if case in each["Message-ID"])
    inbox.receive(mail("Re: Which order?", "A-7", In_Reply_To="<forwarded@b.example>", References=id))
    runtime.wait(minutes=2)
    assert runtime.case(case)["variables"]["reply"]["text"] == "A-7"
    assert runtime.case(other)["status"] == "running" and subjects(runtime) == []


@pytest.mark.long
def test_automatic_replies_own_mails_and_endless_answers_start_nothing(
    runtime, inbox, deliveries, monkeypatch
):
    monkeypatch.setattr(loops, "MAX_DEPTH", 1)
    runtime.publish(INVOICE, ASKING, inbox.connection())
    case = runtime.start("query")
    inbox.receive(answer(case, Auto_Submitted="auto-replied"), mail(Message_ID=f"<{case}-3@example.com>"))
    inbox.receive(answer(case, "Your ticket is 1."))
    runtime.wait()
    inbox.receive(answer(deliveries()[-1]["cases"][0], "Your ticket is 2."))
    runtime.wait(minutes=1)
    away, own, _, looping = deliveries()
    assert (away["reason"], own["reason"]) == (
        "It is an automatic reply.",
        "A case of this workspace sent it.",
    )
    assert "as in a loop" in looping["reason"] and len(subjects(runtime)) == 1
    assert runtime.post(f"inbound/deliveries/{away['id']}/again", b"")["status"] == "delivered"


@pytest.mark.long
def test_a_mail_that_cannot_be_taken_is_shown_and_holds_up_no_other(runtime, inbox, deliveries, monkeypatch):
    monkeypatch.setattr(mailbox, "MAX_MAIL_BYTES", 2000)
    runtime.publish(INVOICE, inbox.connection())
    odd = b"From: a@b.example\r\nContent-Type: text/plain; charset=klingon\r\n\r\nHello"
    inbox.receive(mail(pdf=PDF * 100), mail(text=f"Your password is {PASSWORD}"), odd, mail("Good"))
    runtime.wait()
    large, telling, broken, _ = (each["reason"] for each in deliveries())
    assert (
        "a mail may have up to" in large
        and "holds the connection's secret" in telling
        and "klingon" in broken
    )
    assert subjects(runtime) == ["Good"]


@pytest.mark.long
def test_a_failure_is_shown_and_what_came_meanwhile_is_taken_later(runtime, inbox):
    secrets.store("mail-password", "not-the-password")
    settings = {"endpoint": f"imap://127.0.0.1:{inbox.server.plain}", "folder": "Rechnungen 2026"}
    runtime.publish(INVOICE, file := inbox.connection(**settings))
    inbox.receive(mail(), folder='"Rechnungen 2026"')
    runtime.wait()
    assert "did not let" in runtime.get("inbound")["results"][0]["failure"]
    secrets.store("mail-password", PASSWORD)
    runtime.wait(minutes=2)
    assert subjects(runtime) == ["Invoice 7"] and runtime.get("inbound")["results"][0]["failure"] == ""

    def tested(content):
        return runtime.post("connections/test", {"content": content.decode()})["message"]

    assert tested(file[1]).startswith("Signed in over TLS. The folder has 1 mail.")
    assert "CERTIFICATE_VERIFY_FAILED" in tested(inbox.connection(tls=None)[1])
    assert "doesn't exist" in tested(inbox.connection(folder="Nope")[1])


@pytest.mark.long
def test_oauth_signs_in_and_since_reaches_older_mail(runtime, inbox):
    tokens = iter(["revoked-token", "live-token"])
    inbox.accept_token("live-token")
    inbox.receive(mail("Long ago"), days_ago=30)
    secrets.store("client", "the client's secret")
    with FarEnd(lambda request: {"access_token": next(tokens)}) as issuer:
        grant = {"tokenUrl": f"{issuer.url}/token", "clientId": "kirto"}
        runtime.publish(INVOICE, inbox.connection(secretRef="client", oauth2=grant, since="2020-01-01"))
        runtime.wait()
    assert subjects(runtime) == ["Long ago"], Folder.objects.get().failure


def test_a_stopped_or_retired_mailbox_is_not_read_and_no_task_can_read_one(runtime, inbox):
    runtime.publish(INVOICE, inbox.connection())
    inbox.receive(mail())
    runtime.post("holds", {"kind": "connection", "key": "invoices", "why": "Spam"})
    runtime.wait()
    assert not Delivery.objects.exists() and "not read while" in Folder.objects.get().failure
    with pytest.raises(NotPublished, match="no connector serves"):
        runtime.publish(process("spy", service("read", "mailbox:read", connection="invoices")))
    runtime.publish(("invoices.connection.json", json.dumps({"name": "invoices", "type": "jq"}).encode()))
    mailboxes.read_mailbox.run("invoices")
    assert not Folder.objects.exists()


@pytest.mark.long
def test_no_mail_stays_unmapped_without_a_reason(runtime, inbox, deliveries, monkeypatch):
    runtime.publish(INVOICE, inbox.connection())
    inbox.receive(mail("Far east", Date="Mon, 1 Jan 2024 10:00:00 +2300"))
    runtime.wait()
    assert runtime.case(deliveries()[0]["cases"][0])["variables"]["mail"]["date"] is None
    with monkeypatch.context() as faulty:
        faulty.setattr(loops, "check", lambda *_: {}["a fault in Kirto"])
        inbox.receive(mail("Second"))
        runtime.wait(minutes=2)
    failed = deliveries()[1]
    assert failed["status"] == "refused" and "KeyError" in failed["reason"]
    runtime.post(f"inbound/deliveries/{failed['id']}/again", b"")
    assert subjects(runtime) == ["Far east", "Second"]
