"""Mail goes through the sweeper and Celery's task functions to a real SMTP server."""

import pytest

from kirto.notices.models import Notice
from tests.support import mailbox as smtp
from tests.support.inbox import Person, process_file, user_task

mailbox = smtp.mailbox


@pytest.fixture
def ann(runtime):
    task = user_task("a", "Prüfen\nBcc: x", candidateGroups="finance", dueIn="P1D", notBy="starter")
    runtime.publish(process_file("a", task))
    ann, _, starter = (
        Person(runtime, name, groups=["finance"], email=f"{name}@example.com")
        for name in ("ann", "bob", "sam")
    )
    Person(runtime, "eve", email="eve@example.com")
    starter.start(secret="not for mail")
    return ann


def test_candidates_hear_of_a_task_once_and_an_assignee_when_it_is_handed_over(runtime, mailbox, ann):
    runtime.wait(times=2)
    body = mailbox.messages[0].get_content()
    assert f"/inbox/{ann.task()}" in body and "not for mail" not in body
    assert mailbox.take() == [(name, "New task: Prüfen Bcc: x") for name in ("ann", "bob")]
    ann.do(ann.task(), "claim")
    ann.do(ann.task(), "reassign", assignee="bob")
    runtime.wait(times=2)
    assert mailbox.take() == [("bob", "Assigned to you: Prüfen Bcc: x")]


def test_an_overdue_task_is_mailed_once(runtime, mailbox, ann):
    ann.do(ann.task(), "claim")
    runtime.wait(hours=23)
    mailbox.take()
    runtime.wait(hours=2)
    runtime.wait(hours=2)
    assert mailbox.take() == [("ann", "Overdue: Prüfen Bcc: x")]


def test_mail_that_the_server_refuses_is_sent_later(runtime, mailbox, ann):
    mailbox.refusing = True
    runtime.wait()
    mailbox.refusing = False
    runtime.wait(minutes=2)
    assert [name for name, _ in mailbox.take()] == ["ann", "bob"]


def test_without_smtp_nothing_is_owed(runtime, ann):
    runtime.wait(days=2)
    assert ann.tasks() and not Notice.objects.exists()
