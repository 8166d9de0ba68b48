"""Snoozes and mentions."""

from datetime import datetime, timedelta

import pytest

from cases import clock
from cases.inbox.attention import snoozes
from cases.inbox.attention.models import Mention, Snooze
from kirto.notices.models import Notice
from tests.support.bpmn import extend, tag
from tests.support.inbox import Person, process_file, user_task

HOUR = timedelta(hours=1)


@pytest.fixture
def ann(runtime):
    check = user_task("check", candidateGroups="finance", notBy="starter", dueIn="P2D")
    runtime.publish(process_file("check", check))
    return Person(runtime, "ann", groups=["finance"])


@pytest.fixture
def bob(runtime):
    return Person(runtime, "bob", groups=["finance"])


@pytest.fixture
def task(runtime, ann):
    Person(runtime, "sam", groups=["finance"]).start()
    return ann.task()


def snooze(person, task, span, expect=200):
    body = {"until": (clock.now() + span).isoformat()}
    return person.runtime.request("PUT", f"tasks/{task}/snooze", body, user=person.user, expect=expect)


def told():
    return [notice.audience for notice in Notice.objects.filter(kind="task.mentioned")]


def test_a_snooze_is_one_persons_and_the_task_comes_back_unread(ann, bob, task, monkeypatch):
    ann.do(task, "seen", 204)
    snooze(ann, task, HOUR)
    counts = ann.get("tasks/counts")
    assert (ann.names("view=open"), counts["open"], counts["snoozed"]) == ([], 0, 1)
    assert ann.tasks("view=snoozed")[0]["snoozed_until"]
    assert ann.names("view=open&search=check") == ann.names() == bob.names("view=open") == ["check"]
    assert bob.get(f"tasks/{task}")["snoozed_until"] is None

    later = clock.now() + 2 * HOUR
    monkeypatch.setattr(clock, "now", lambda: later)
    assert (ann.names("view=open"), ann.names("view=snoozed")) == (["check"], [])
    snoozes.end_those_due()
    assert ann.tasks("view=open")[0]["unread"]


def test_a_snooze_ends_when_the_task_falls_due_or_is_handed_to_the_person(runtime, ann, bob, task):
    until, due = snooze(ann, task, 100 * HOUR)["until"], ann.get(f"tasks/{task}")["due"]
    assert abs(datetime.fromisoformat(until) - datetime.fromisoformat(due)) < timedelta(seconds=1)
    bob.do(task, "reassign", assignee="ann")
    assert ann.names("view=mine") == ["check"]
    snooze(ann, task, HOUR)
    runtime.request("DELETE", f"tasks/{task}/snooze", user=ann.user, expect=204)
    assert ann.names("view=mine") == ["check"]


def test_only_an_open_task_of_ones_own_is_snoozed_and_only_into_the_coming_year(runtime, ann, task):
    snooze(ann, task, -HOUR, 400)
    snooze(ann, task, timedelta(days=400), 400)
    snooze(Person(runtime, "olga", "operator"), task, HOUR, 403)
    snooze(Person(runtime, "eve"), task, HOUR, 404)
    ann.complete(task)
    snooze(ann, task, HOUR, 409)


def test_only_those_who_may_read_the_task_are_offered_or_told(runtime, ann, bob, task):
    Person(runtime, "eve")
    Person(runtime, "o'neil@example.com", "auditor")

    def offered(search=""):
        found = ann.get(f"tasks/{task}/mentionable?search={search}")["results"]
        return {each["username"] for each in found}

    assert {"bob", "o'neil@example.com"} <= offered() and not {"ann", "eve"} & offered()
    assert offered("NEIL") == {"o'neil@example.com"}
    ann.do(task, "comments", 201, text="@eve @ann @nobody, write to x@bob")
    assert told() == []

    bob.do(task, "seen", 204)
    snooze(bob, task, HOUR)
    ann.do(task, "comments", 201, text="Is 812.40 right, @Bob? (Ask @o'neil@example.com.)")
    assert told() == ['{"users":["bob","o\'neil@example.com"]}']
    assert "812" not in repr(list(Notice.objects.values("text", "body")))
    (listed,) = bob.tasks("view=open&only=mentioned")
    assert listed["unread"] and listed["mentioned"]
    assert ann.tasks("only=mentioned") == []


@pytest.mark.parametrize("tasks_only", [False, True])
def test_whoever_started_the_case_is_led_to_it_if_they_may_read_it(runtime, bob, tasks_only):
    settings = extend(tag("kirto:caseSettings", participants="tasks")) if tasks_only else ""
    runtime.publish(process_file("check", settings, user_task("check", candidateGroups="finance")))
    Person(runtime, "sam").start()
    task = bob.task()
    bob.do(task, "comments", 201, text="@sam, what is this for?")
    links = [notice.link for notice in Notice.objects.filter(kind="task.mentioned")]
    assert links == ([] if tasks_only else [f"/cases/{bob.get(f'tasks/{task}')['case']}"])


def test_a_closing_comment_tells_too_and_erasure_takes_it_all(runtime, ann, bob, task):
    snooze(ann, task, HOUR)
    case = ann.do(task, "complete", comment="Over to @bob.")["case"]
    assert told() == ['{"users":["bob"]}']
    runtime.post(f"cases/{case}/erase", {"why": "Asked for"}, expect=204)
    assert (told(), Mention.objects.count(), Snooze.objects.count()) == ([], 0, 0)
