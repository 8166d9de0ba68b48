from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest
from openpyxl import load_workbook

from cases import clock
from cases.reports import mailing
from cases.reports.models import Following
from kirto.accounts.people import change_user
from tests.support import mailbox as smtp
from tests.support.fields import as_process
from tests.support.inbox import Person

mailbox = smtp.mailbox


def follow(person, view, expect=200, **choices):
    return person.runtime.request(
        "PATCH", f"views/{view}/following", choices, expect=expect, user=person.user
    )


def save(person, query, **more):
    view = {"list": "reports", "name": "Spend\nBcc: x", "query": query, **more}
    return person.runtime.post("views", view, user=person.user)["id"]


def bodies(mailbox):
    taken, mailbox.messages = mailbox.messages, []
    return {each["To"].partition("@")[0]: each.get_body().get_content() for each in taken}


@pytest.fixture
def olga(runtime, mailbox):
    runtime.publish(as_process(task={"assignee": "ada"}))
    runtime.start("p", supplier="Globex", amount="812.40", currency="EUR")
    return Person(runtime, "olga", "operator", ["finance"], email="olga@example.com")


def test_each_gets_what_they_may_see_when_the_mail_is_sent(runtime, mailbox, olga):
    ann = Person(runtime, "ann", groups=["finance"], email="ann@example.com")
    ann.start(supplier="Initech", amount=5, currency="EUR")
    view = save(olga, "group=supplier&sum=amount", group="finance")
    follow(olga, view, every="day"), follow(ann, view, every="day", pinned=True)
    runtime.wait(times=2, days=1)
    (first, _) = mailbox.messages
    assert first["Subject"] == "Report: Spend Bcc: x"
    assert load_workbook(BytesIO(next(first.iter_attachments()).get_content())).active["B2"].value == 1
    sent = bodies(mailbox)
    assert "Globex: 1 case, 812.40 EUR" in sent["olga"] and "In all: 2 cases, 817.40 EUR" in sent["olga"]
    assert "Initech: 1 case, 5 EUR" in sent["ann"] and "Globex" not in sent["ann"]

    change_user(olga.user, None, roles=["participant"])
    change_user(ann.user, None, group_names=[])
    runtime.wait(days=1)
    sent = bodies(mailbox)
    assert list(sent) == ["olga"] and "No case matches." in sent["olga"]
    assert ann.get("reports/followed")["results"] == []
    follow(olga, view, every="never")
    runtime.wait(days=1)
    assert mailbox.messages == []


def test_a_mail_outlasts_a_lost_wake_up_and_a_refusal_and_keeps_its_period(runtime, mailbox, olga):
    due = datetime.fromisoformat(follow(olga, save(olga, "period=today"), every="day", hour=23)["due"])
    runtime.ahead += due - clock.now()
    mailing.wake_for_due()
    runtime.lose_queue()
    mailbox.refusing = True
    runtime.wait(minutes=1)
    assert "tried again" in olga.get("reports/followed")["results"][0]["failure"]
    mailbox.refusing = False
    runtime.wait(hours=2)
    assert f"period={due.date()}..{due.date()}" in bodies(mailbox)["olga"]
    (followed,) = olga.get("reports/followed")["results"]
    assert (followed["failure"], datetime.fromisoformat(followed["due"])) == ("", due + timedelta(days=1))


def test_what_cannot_be_mailed_says_why(runtime, mailbox, olga):
    assert "suplier" in follow(olga, save(olga, "suplier=x"), 400, every="day")["detail"]
    nameless = Person(runtime, "nat")
    assert "no email address" in follow(nameless, save(nameless, ""), 409, every="day")["detail"]
    follow(nameless, view := save(olga, ""), 404, pinned=True)
    follow(olga, view, every="day")
    save(olga, "sum=gone")
    runtime.wait(days=1)
    assert "could not be made. sum: There is no field 'gone'" in bodies(mailbox)["olga"]


def test_a_schedule_keeps_its_local_hour_when_the_clocks_change():
    def due(every, *after):
        following = Following(every=every, hour=8, zone="Europe/Berlin")
        return mailing.schedule(following, datetime(*after, tzinfo=UTC))["due"].isoformat()

    assert due("week", 2030, 3, 25, 7) == due("month", 2030, 3, 1, 7) == "2030-04-01T06:00:00+00:00"
    assert due("week", 2030, 3, 25, 6) == "2030-03-25T07:00:00+00:00"
