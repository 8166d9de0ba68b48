"""A mailbox and a program that answers it, with a real Dovecot and a real SMTP server."""

import pytest
from django.conf import settings

from tests.support import mailbox as smtp
from tests.support.diagrams import event, message, process, service, user_task
from tests.support.inbound import PDF, mail
from tests.support.inbox import Person
from tests.support.outsiders import mail_connection

pytestmark = pytest.mark.long

mailbox = smtp.mailbox
START = event("startEvent", "start", message("invoice"))


def writing_to(address):
    thanks = service("thank", "email:send", connection="mail", to=address, subject="Thank you")
    return process("invoice", thanks, start=START), mail_connection(settings.EMAIL_PORT)


def statuses(deliveries):
    return [each["status"] for each in deliveries()]


def test_a_program_whose_answers_look_like_new_mails_is_stopped(runtime, inbox, deliveries, mailbox):
    Person(runtime, "olga", "operator", email="olga@example.com")
    runtime.publish(*writing_to("=mail.from"), inbox.connection(dailyPerSender=2))
    for ticket in range(3):
        inbox.receive(mail(f"Ticket {ticket}", sender=f"help+{ticket}@desk.example"))
        runtime.wait(hours=1)
    inbox.receive(mail(sender="bo@desk.example"), mail(sender="help@desk.example", pdf=PDF))
    runtime.wait(minutes=2)
    looping = deliveries()[2]
    assert statuses(deliveries) == ["delivered", "delivered", "refused", "delivered", "delivered"]
    assert "as in a loop" in looping["reason"] and looping["kept"]
    sent = dict(mailbox.take())
    assert sent.keys() == {"help+0", "help+1", "bo", "help", "olga"} and "may be a loop" in sent["olga"]
    assert runtime.post(f"inbound/deliveries/{looping['id']}/again", b"")["status"] == "delivered"
    runtime.wait(days=1)
    inbox.receive(mail("Next day", sender="help@desk.example"))
    runtime.wait(minutes=2)
    assert statuses(deliveries)[-1] == "delivered"


def test_a_sender_who_gets_no_answer_has_no_limit(runtime, inbox, deliveries, mailbox):
    runtime.publish(*writing_to("store@example.com"), inbox.connection(dailyPerSender=1))
    inbox.receive(*(mail(f"Order {number}", sender="shop@shop.example") for number in range(3)))
    runtime.wait()
    assert statuses(deliveries) == ["delivered"] * 3


def test_the_notice_of_a_task_starts_no_case_in_a_shared_mailbox(runtime, inbox, deliveries, mailbox):
    Person(runtime, "team", email=inbox.user)
    runtime.publish(process("invoice", user_task("check", assignee="team"), start=START), inbox.connection())
    inbox.receive(mail())
    runtime.wait(times=3)
    (notice,) = mailbox.messages
    inbox.receive(notice.as_bytes())
    runtime.wait(minutes=2)
    assert [each["reason"] for each in deliveries()] == ["", "It is a notice from Kirto."]
    assert notice["Auto-Submitted"] == "auto-generated"
