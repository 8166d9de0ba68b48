"""Mail goes to a real SMTP server, and what Apprise posts to Slack and Teams is turned to a local one."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from urllib.parse import urlsplit

import pytest
import requests

from cases import clock
from cases.notices import chats
from cases.notices.choices import next_digest
from cases.notices.sending import FLOOD
from kirto.accounts import workspaces
from kirto.api.policy import Ability
from kirto.engine.documents import read_document
from kirto.notices.models import Choice, Notice
from kirto.notices.notifying import notify
from kirto.workspaces import within
from tests.audit.test_erasure import tables_holding
from tests.support import mailbox as smtp
from tests.support.far_ends import FarEnd, Reply
from tests.support.fields import as_case, as_process
from tests.support.inbox import Person, case_file, human_task, process_file, user_task
from tests.support.workspaces import Department

mailbox = smtp.mailbox

SLACK = "https://hooks.slack.com/services/T0A/B0B/tangerine"
TEAMS = (
    "https://env.4f.environment.api.powerplatform.com:443/powerautomate/automations/direct/workflows/ab12"
    "/triggers/manual/paths/invoke?api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig=tangerine"
)
HOSTILE = "Pay <!channel> <at>all</at> [here](https://evil.example) & more"


@pytest.fixture
def chat(monkeypatch):
    """The path that it receives begins with the host that was meant."""
    send = requests.Session.request

    def to_loopback(session, method, url, **options):
        session.trust_env, parts = False, urlsplit(url)
        return send(session, method, f"{far_end.url}/{parts.netloc}{parts.path}", **options)

    with FarEnd(lambda request: Reply(b"ok")) as far_end:
        monkeypatch.setattr(requests.Session, "request", to_loopback)
        yield far_end


@pytest.fixture
def ann(runtime):
    runtime.publish(process_file("a", user_task("a", "Check", assignee="ann", dueIn="P1D")))
    return Person(runtime, "ann", groups=["finance"], email="ann@example.com")


def choose(person, expect=200, **choices):
    return person.runtime.request("PATCH", "notices/settings", choices, expect=expect, user=person.user)


def test_slack_hears_of_a_task_and_of_its_being_overdue_with_no_mail_server(runtime, ann, chat):
    assert "tangerine" not in repr(choose(ann, channel="slack", address=f" {SLACK}\n"))
    runtime.start("p", salary="confidential")
    runtime.wait(times=2)
    runtime.wait(days=2)
    cards = [each.json["attachments"][0] for each in chat.received]
    assert [card["title"] for card in cards] == ["Assigned to you: Check", "Overdue: Check"]
    assert cards[0]["text"].endswith(f"/inbox/{ann.task()}") and "confidential" not in repr(cards)
    assert chat.received[0].target == SLACK.removeprefix("https:/") and tables_holding("tangerine") == set()


@pytest.mark.parametrize("model", [as_process, as_case])
def test_a_notice_holds_only_the_fields_that_its_model_names_and_its_reader_may_see(
    runtime, ann, mailbox, model
):
    def notice(key, **settings):
        runtime.publish(model(task={"assignee": "ann"}, key=key, **settings))
        runtime.start(key, supplier="Quillon", amount=Decimal("812.4"), currency="EUR")
        runtime.wait(times=2)
        return mailbox.messages.pop().get_content()

    named = notice("named", inNotices="amount, due")
    assert "Amount: 812.40 EUR" in named and "Quillon" not in named and "Due" not in named
    assert "812.4" not in notice("plain") + notice("closed", inNotices="amount", participants="tasks")
    assert "notices_notice" not in tables_holding("812.4")


def test_naming_what_is_no_field_is_an_error():
    (problem,) = read_document(*as_process(inNotices="amuont")).errors
    assert "'amuont', which is not a field" in problem.message and "'amount'" in problem.message


def test_text_stays_text_in_both_chats(runtime, ann, chat):
    for channel, address in (("slack", SLACK), ("teams", TEAMS + "&template=/etc/passwd&verify=no")):
        choose(ann, channel=channel, address=address)
        notify("mention", HOSTILE, "/inbox", users=["ann"], body=HOSTILE)
        runtime.wait()
    slack, teams = chat.received
    assert b"<" not in slack.body and slack.body.count(b"&lt;!channel&gt;") == 2
    card = teams.json["attachments"][0]["content"]
    title, body = (block["text"] for block in card["body"])
    assert title == r"Pay \<!channel\> \<at\>all\</at\> \[here\](https://evil.example) & more"
    assert (
        body == f"{title}\n\n[Open in Kirto](http://127.0.0.1:8000/inbox)"
        and "entities" not in card["msteams"]
    )
    assert teams.target == TEAMS.removeprefix("https:/").replace(":443", "")


@pytest.mark.parametrize(
    ("channel", "address"),
    [
        ("slack", "http://hooks.slack.com/services/A/B/c"),
        ("slack", "https://hooks.slack.com.example.test/services/A/B/c"),
        ("slack", "https://hooks.slack.com@example.test/services/A/B/c"),
        ("slack", f"{SLACK}?template=/etc/passwd"),
        ("slack", "json://127.0.0.1/"),
        ("slack", TEAMS),
        ("teams", TEAMS.replace(".com:443", ".com.example.test")),
        ("teams", TEAMS.replace(".api.", "api.")),
        ("teams", TEAMS.replace("env.4f", "127.0.0.1/x")),
        ("teams", TEAMS.replace(":443", ":8443")),
        ("teams", TEAMS.partition("?")[0]),
    ],
)
def test_only_the_two_services_addresses_pass(channel, address):
    assert chats.parts_of(channel, address) is None


def test_a_choice_that_could_not_work_is_refused_and_changes_nothing(ann):
    assert "Slack incoming webhook" in choose(ann, 400, channel="slack")["detail"]
    choose(ann, channel="slack", address=SLACK)
    assert "Teams workflow" in choose(ann, 400, channel="teams", tasks="never")["detail"]
    assert "Europe/Berlin" in choose(ann, 400, time_zone="../Mars")["detail"]
    assert choose(ann, overdue="digest").items() >= {"channel": "slack", "tasks": "singly"}.items()


def test_a_chat_that_refuses_is_tried_again_and_the_person_sees_why(runtime, ann, chat):
    choose(ann, channel="slack", address=SLACK)
    chat.will(Reply(b"", 307, {"location": f"{chat.url}/elsewhere"}), Reply(b"no_service", 404))
    runtime.start("p")
    runtime.wait()
    assert "Slack did not take" in ann.get("notices/settings")["failure"]
    assert "Slack did not take" in runtime.post("notices/test", user=ann.user, expect=424)["detail"]
    runtime.wait(minutes=2)
    assert [each.target for each in chat.received] == [SLACK.removeprefix("https:/")] * 3
    assert ann.get("notices/settings")["failure"] == ""


def test_a_digest_is_one_mail_a_day_of_what_is_still_open(runtime, ann, mailbox):
    choose(ann, tasks="digest", overdue="never", digest_hour=(clock.now().hour + 3) % 24)
    done, *waiting = (runtime.start("p") for _ in range(3))
    runtime.wait()
    ann.complete(ann.tasks(f"case={done}")[0]["id"])
    runtime.wait(hours=1)
    assert mailbox.messages == []
    runtime.wait(hours=2)
    body = mailbox.messages[0].get_content()
    assert mailbox.take() == [("ann", "2 notices from Kirto")]
    assert all(f"/inbox/{task['id']}" in body for task in ann.tasks()) and body.count("/inbox/") == len(
        waiting
    )
    runtime.wait(days=3)
    assert mailbox.take() == []


def test_leaving_the_digest_sends_what_waited_for_it(runtime, ann, mailbox):
    choose(ann, tasks="digest", digest_hour=(clock.now().hour + 3) % 24)
    runtime.start("p")
    runtime.wait()
    choose(ann, tasks="singly")
    runtime.wait()
    assert mailbox.take() == [("ann", "Assigned to you: Check")]


def test_the_digest_keeps_its_local_hour_when_the_clocks_change():
    choice, saturday = Choice(time_zone="Europe/Berlin"), datetime(2030, 3, 30, 7, tzinfo=UTC)
    assert next_digest(choice, saturday) - saturday == timedelta(hours=23)


def test_a_flood_is_gathered_and_loses_nothing(runtime, ann, mailbox):
    for number in range(FLOOD + 5):
        notify("mention", f"Number {number}", "/inbox", groups=["finance"])
    runtime.wait()
    assert len(mailbox.take()) == FLOOD
    runtime.wait(minutes=10)
    assert mailbox.take() == [("ann", "5 notices from Kirto")]


@pytest.mark.parametrize(
    "model",
    [
        process_file("a", user_task("a", "Check", assignee="=who")),
        case_file(human_task("Check", assignee="=who")),
    ],
)
def test_operators_hear_of_an_incident_without_its_message(runtime, mailbox, model):
    runtime.publish(model)
    for name, role in (("olga", "operator"), ("quiet", "operator"), ("mo", "modeler")):
        person = Person(runtime, name, role, email=f"{name}@example.com")
        if name == "quiet":
            choose(person, incidents="never")
    case, over = (runtime.start("p", who="Quillon") for _ in range(2))
    runtime.work()
    runtime.post(f"cases/{over}/cancel", {"why": "A mistake"})
    runtime.wait()
    body = mailbox.messages[0].get_content()
    assert mailbox.take() == [("olga", "Incident: p")] and f"/cases/{case}" in body and "Quillon" not in body
    assert "Step: Check" in body
    runtime.post(f"cases/{over}/erase", {"why": "Asked"}, expect=204)
    assert {str(notice.case) for notice in Notice.objects.all()} == {case}


def test_a_notice_reaches_each_of_its_people_once_and_only_in_its_workspace(runtime, ann, mailbox):
    workspaces.add("hr", None)
    Person(runtime, "root", "admin", email="root@example.com")
    Department(runtime, "hr").person("hal", groups=["finance"], email="hal@example.com")
    everyone = {"users": ["ann", "hal"], "groups": ["finance"], "who_may": Ability.MANAGE_INSTALLATION}
    with within("hr"):
        for _ in range(2):
            notify("calendar.ending", "Soon", "/models", once="soon", **everyone)
    runtime.wait(times=2)
    assert "/w/hr/models" in mailbox.messages[0].get_content()
    assert mailbox.take() == [("hal", "Soon"), ("root", "Soon")]


def test_someone_who_never_saved_a_choice_sees_why_their_mail_failed(runtime, ann, mailbox):
    mailbox.refusing = True
    runtime.start("p")
    runtime.wait(times=2)
    assert ann.get("notices/settings")["failure"] == "The mail server did not take the message."
    mailbox.refusing = False
    runtime.wait(minutes=2)
    assert mailbox.take() == [("ann", "Assigned to you: Check")]
    assert ann.get("notices/settings")["failure"] == ""
