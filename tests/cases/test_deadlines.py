"""Target times, reminders, escalations and calendars that end, on a server's tables."""

from datetime import UTC, datetime, timedelta

import pytest

from audit.evidence.stored import evidence_of
from audit.evidence.timeline import Timeline
from cases.models import Case, Task, Timer
from cases.targets import STANDINGS, task_target
from tests.cases.fields.test_field_lists import keys
from tests.support.bpmn import extend, tag
from tests.support.calendars import calendar_file, timer, with_settings
from tests.support.diagrams import process
from tests.support.inbox import Person, case_file, human_task, incidents, process_file, user_task
from tests.support.mailbox import mailbox  # noqa: F401

WEEK = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
TODAY = datetime.now(UTC).date()
WHY = {"why": "A test."}
LATE = {"candidateGroups": "clerks", "remindAfter": "R2/P1D", "escalateAfter": "P3D"}


def bpmn(**settings):
    return process_file("check", user_task("check", **settings))


def cmmn(**settings):
    return case_file(human_task("check", **settings))


def person(runtime, name, *groups, role="participant"):
    return Person(runtime, name, role, groups, email=f"{name}@example.com")


def ending_with(year):
    holidays = {"of": "DE-BY", "firstYear": 2000, "lastYear": year, "dates": {}}
    return calendar_file(holidays=holidays)


@pytest.mark.parametrize("model", [bpmn, cmmn])
def test_a_task_reminds_its_people_and_is_then_shared_with_others(runtime, mailbox, model):  # noqa: F811
    runtime.publish(model(**LATE, escalateToGroups="heads", notBy="starter"))
    person(runtime, "ann", "clerks")
    hal, hana = person(runtime, "hal", "heads"), person(runtime, "hana", "heads")
    case = hana.start()
    runtime.wait()
    assert mailbox.take() == [("ann", "New task: check")]
    for _ in range(2):
        runtime.wait(times=2, days=1, minutes=1)
        assert (mailbox.take(), hal.tasks()) == ([("ann", "Reminder: check")], [])
    runtime.lose_queue()
    runtime.wait(times=2, days=1)
    assert mailbox.take() == [("hal", "Escalated: check"), ("hana", "Escalated: check")]
    assert Task.objects.get().escalated_at and hana.tasks() == []
    task = hal.task()
    hana.complete(task, expect=403)
    hal.complete(task)
    assert runtime.case(case)["status"] == "completed" and runtime.replays(case)


@pytest.mark.parametrize("names", [{}, {"escalateToUsers": "gone"}])
def test_an_escalation_that_reaches_nobody_goes_to_the_operators(runtime, mailbox, names):  # noqa: F811
    runtime.publish(bpmn(assignee="ann", escalateAfter="PT1H", **names))
    Person(runtime, "ann"), person(runtime, "olga", role="operator")
    runtime.start("p")
    runtime.wait(hours=2)
    assert mailbox.take() == [("olga", "Escalated: check")]


@pytest.mark.parametrize("model", [bpmn, cmmn])
def test_the_timers_end_with_the_task_or_the_case_and_rest_while_it_is_suspended(runtime, mailbox, model):  # noqa: F811
    runtime.publish(model(**LATE | {"escalateAfter": "P30D"}))
    ann = person(runtime, "ann", "clerks")
    done, cancelled, suspended = (runtime.start("p") for _ in range(3))
    ann.complete(ann.tasks(f"case={done}")[0]["id"])
    runtime.post(f"cases/{cancelled}/cancel", WHY)
    runtime.post(f"cases/{suspended}/suspend", WHY)
    runtime.wait()
    mailbox.take()
    runtime.wait(days=5)
    assert mailbox.take() == [] and {str(each.case_id) for each in Timer.objects.all()} == {suspended}
    runtime.post(f"cases/{suspended}/resume", WHY)
    runtime.wait(seconds=1)
    assert mailbox.take() == [("ann", "Reminder: check")] and runtime.replays(suspended)


def test_a_case_past_its_calendars_end_goes_on_once_it_has_the_renewed_one(runtime):
    runtime.publish(
        ending_with(TODAY.year - 1), with_settings(bpmn(dueIn="P1D"), calendar="office", dueIn="P2D")
    )
    case = runtime.start("p")
    assert incidents(runtime) == [("p", "CALENDAR_ENDED")] and Case.objects.get().due is None
    runtime.publish(calendar_file())
    runtime.post(f"cases/{case}/migrate", WHY)
    runtime.post(f"incidents/{runtime.get('incidents')['results'][0]['id']}/retry", WHY)
    assert incidents(runtime) == [] and Task.objects.get().due < Case.objects.get().due
    assert runtime.replays(case)


def test_admins_hear_once_a_month_of_a_calendar_that_will_end(runtime, mailbox):  # noqa: F811
    person(runtime, "root", role="admin"), person(runtime, "olga", role="operator")
    runtime.publish(ending_with(TODAY.year + 4))
    runtime.wait()
    assert mailbox.take() == [] == runtime.get("calendars/ending")["results"]
    runtime.publish(ending_with(TODAY.year + 1))
    assert [each["name"] for each in runtime.get("calendars/ending")["results"]] == ["office"]
    for _ in range(3):
        runtime.wait()
    ((who, subject),) = mailbox.take()
    assert who == "root" and subject.startswith("Holidays are running out: office")
    runtime.wait(days=32)
    runtime.wait()
    assert len(mailbox.take()) == 1


def test_a_start_timer_leaves_out_days_off(runtime):
    closed = [(TODAY + timedelta(days=2)).isoformat()]
    every_day = calendar_file(zone="UTC", country="", subdivision="", days=WEEK, closed=closed)
    cycle = timer(f"R3/{TODAY + timedelta(days=1)}T12:00:00Z/P1D", "office", "timeCycle")
    runtime.publish(every_day, process("p", start=f'<startEvent id="start">{cycle}</startEvent>'))
    runtime.wait(days=5)
    assert Case.objects.count() == 2


@pytest.mark.parametrize("model", [bpmn, cmmn])
def test_lists_tell_what_is_at_risk_and_overdue_and_what_met_its_target(runtime, model):
    runtime.publish(with_settings(model(dueIn="=within"), dueIn="=within"))
    keys = {"met": "P1D", "missed": "P1D", "given up": "P1D", "given up late": "P1D", "none": None}
    keys |= {"overdue": "P3D", "at risk": "P5D", "in time": "P6D"}
    ids = {key: runtime.start("p", business_key=key, within=within) for key, within in keys.items()}
    runtime.complete(ids["met"])
    runtime.post(f"cases/{ids['given up']}/cancel", WHY)
    runtime.wait(days=4)
    runtime.complete(ids["missed"])
    runtime.post(f"cases/{ids['given up late']}/cancel", WHY)

    def listed(path):
        return {each["business_key"] for each in runtime.get(path)["results"]}

    expected = [{"at risk"}, {"overdue"}, {"met"}, {"missed", "given up late"}]
    assert [listed(f"cases?target={standing}") for standing in STANDINGS] == expected
    assert [listed(f"tasks?only={standing}") for standing in STANDINGS[:2]] == expected[:2]
    tasks = (Task.objects.filter(task_target(standing)) for standing in STANDINGS)
    assert [{task.case.business_key for task in found} for found in tasks] == expected
    case = runtime.case(ids["in time"])
    times = [datetime.fromisoformat(case[name]) for name in ("started_at", "at_risk", "due")]
    assert [time - times[0] for time in times[1:]] == [timedelta(days=4.5), timedelta(days=6)]
    runtime.get("cases?target=late", expect=400)


def test_a_claimed_task_can_be_taken_over_once_it_is_escalated(runtime):
    runtime.publish(bpmn(**LATE, escalateToGroups="heads"))
    ann, hal = Person(runtime, "ann", groups=["clerks"]), Person(runtime, "hal", groups=["heads"])
    runtime.start("p")
    ann.do(task := ann.task(), "claim")
    runtime.wait(days=4)
    assert hal.names("only=escalated") == ["check"]
    hal.complete(task, expect=409)
    hal.do(task, "reassign", assignee="hal")
    ann.complete(task, expect=409)
    hal.complete(task)


def test_a_migrated_task_keeps_its_times_and_escalates_as_the_new_version_says(runtime):
    runtime.publish(bpmn(**LATE, dueIn="P4D", escalateToGroups="old"))
    Person(runtime, "ann", groups=["clerks"])
    hal, case = Person(runtime, "hal", groups=["heads"]), runtime.start("p")
    due = Task.objects.get().due
    renamed = user_task("review", candidateGroups="clerks", escalateAfter="P9D", escalateToGroups="heads")
    runtime.publish(process_file("review", renamed))
    runtime.post(f"cases/{case}/migrate", WHY | {"mapping": {"check": "review"}})
    runtime.wait(days=3, minutes=1)
    assert hal.names("only=escalated") == ["review"] and Task.objects.get().due == due
    hal.complete(hal.task())
    assert not Timer.objects.exists() and runtime.replays(case)


def test_an_offer_of_an_ad_hoc_subprocess_escalates_until_it_is_withdrawn(runtime):
    settings = extend(tag("kirto:userTask", assignee="ann", escalateAfter="P1D", remindAfter="R/P2D"))
    choice = tag("adHocSubProcess", "s", settings, user_task("a"), user_task("b"), ordering="Sequential")
    runtime.publish(process_file("s", choice))
    ann, case = Person(runtime, "ann"), runtime.start("p")
    runtime.wait(days=1, minutes=1)
    assert ann.names("only=escalated") == ["Start 'a'?", "Start 'b'?"] and Timer.objects.count() == 2
    ann.complete(ann.tasks()[0]["id"], approved=True)
    assert ann.names() == ["a"] and not Timer.objects.exists() and runtime.replays(case)


def test_the_evidence_tells_it_and_an_erasure_leaves_the_times(runtime):
    runtime.publish(with_settings(bpmn(**LATE, escalateToGroups="heads"), dueIn="P2D"))
    ann, case = Person(runtime, "ann", groups=["clerks"]), runtime.start("p")
    runtime.wait(days=4)
    ann.complete(ann.task())
    told = " | ".join(event.title for event in Timeline(evidence_of(case).record, {}).events)
    assert "The case is due by" in told and "A reminder of “check”" in told and "ran out" not in told
    assert "“check” was escalated to heads, who may now do it too" in told
    runtime.post(f"cases/{case}/erase", WHY)
    (row,) = runtime.get("cases?target=missed")["results"]
    assert row["erased_at"] and row["due"] < row["ended_at"]


def test_cases_are_sorted_by_their_target_time_and_those_with_none_come_last(runtime):
    runtime.publish(with_settings(bpmn(), dueIn="=within"))
    for key, within in {"a": "P2D", "b": None, "c": "PT1H", "d": "P9D", "e": None}.items():
        runtime.start("p", key, within=within)
    assert [keys(runtime, f"cases?sort={sort}") for sort in ("due", "-due")] == ["cadeb", "daceb"]
