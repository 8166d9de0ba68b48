import pytest

from tests.support.bpmn import definitions, each, flows, process
from tests.support.inbox import Person, process_file, user_task


@pytest.fixture
def team(runtime):
    return (
        Person(runtime, "ann", groups=["finance"]),
        Person(runtime, "bob", groups=["finance"]),
        Person(runtime, "eve"),
    )


def opened(runtime, by=None, **settings):
    runtime.publish(process_file("approve", user_task("approve", **settings)))
    case = by.start() if by else runtime.start("p")
    return case, runtime.get(f"tasks?case={case}")["results"][0]["id"]


@pytest.mark.parametrize(
    "named", [{"assignee": "ann"}, {"candidateUsers": "zed, ann"}, {"candidateGroups": "finance"}]
)
def test_only_those_whom_a_task_names_see_or_complete_it(runtime, team, named):
    ann, _, eve = team
    case, task = opened(runtime, **named)
    assert eve.tasks() == eve.tasks(f"case={case}") == eve.get("cases")["results"] == []
    eve.get(f"tasks/{task}", expect=404)
    for action in ("complete", "claim", "release", "seen"):
        eve.do(task, action, 404)
    eve.do(task, "reassign", 404, assignee="eve")
    eve.do(task, "comments", 404, text="x")
    assert ann.complete(ann.task())["completed_by"] == "ann"
    assert runtime.case(case)["status"] == "completed"


def test_no_role_completes_a_task_that_is_not_its_own(runtime):
    _, task = opened(runtime, candidateGroups="finance")
    for role, listed, status in (("admin", 1, 403), ("operator", 1, 403), ("modeler", 0, 404)):
        person = Person(runtime, role, role)
        assert (len(person.tasks()), person.tasks("view=open")) == (listed, [])
        person.complete(task, status)
    auditor = Person(runtime, "auditor", "auditor", ["finance"])
    assert auditor.get(f"tasks/{task}")["can"] == []
    auditor.complete(task, 403)


def test_a_task_that_names_nobody_is_everyones_and_is_settled_once(runtime, team):
    ann, _, eve = team
    _, task = opened(runtime)
    ann.complete(task)
    assert eve.complete(task, 409)["detail"] == "ann has already completed this task."


def test_a_withdrawn_task_cannot_be_completed(runtime, team):
    case, task = opened(runtime)
    runtime.post(f"cases/{case}/cancel", {"why": "Not needed"})
    assert "no longer needed" in team[0].complete(task, 409)["detail"]


def test_a_claim_keeps_other_candidates_out_until_it_is_released(runtime, team):
    ann, bob, _ = team
    case, task = opened(runtime, candidateGroups="finance")
    ann.do(task, "claim")
    assert (ann.names("view=mine"), ann.names("view=groups")) == (["approve"], [])
    assert bob.complete(task, 409)["detail"] == bob.do(task, "claim", 409)["detail"] == "ann has this task."
    bob.do(task, "release", 403)
    ann.do(task, "release")
    bob.complete(task)
    assert (bob.names("view=done"), ann.names("view=done")) == (["approve"], [])
    assert runtime.replays(case)


def test_an_assignee_named_by_the_model_shares_with_the_candidates(runtime, team):
    _, task = opened(runtime, assignee="eve", candidateGroups="finance")
    assert team[0].complete(task)["status"] == "completed"


def test_only_an_operator_hands_a_task_to_someone_who_is_no_candidate(runtime, team):
    ann, bob, eve = team
    _, task = opened(runtime, candidateGroups="finance")
    assert [person["username"] for person in ann.get(f"tasks/{task}/reassign")["results"]] == ["ann", "bob"]
    for outsider in ("eve", "nobody"):
        ann.do(task, "reassign", 400, assignee=outsider)
    ann.do(task, "reassign", assignee="bob")
    assert bob.names("view=mine") == ["approve"]
    Person(runtime, "olga", "operator").do(task, "reassign", assignee="eve")
    eve.complete(eve.task())


def test_a_task_with_only_an_assignee_is_handed_on_and_never_left_with_nobody(runtime, team):
    ann, _, eve = team
    _, task = opened(runtime, assignee="ann")
    ann.do(task, "release", 409)
    ann.do(task, "reassign", assignee="eve")
    assert (ann.names(), eve.names()) == ([], ["approve"])


def test_not_by_keeps_the_starter_out_by_every_way_in(runtime, team):
    ann, bob, _ = team
    _, task = opened(runtime, by=ann, candidateGroups="finance", notBy="starter")
    assert ann.tasks() == [] and ann.get("tasks/counts")["open"] == 0
    ann.get(f"tasks/{task}", expect=403)
    ann.complete(task, 403), ann.do(task, "claim", 403), ann.do(task, "reassign", 403, assignee="bob")
    for helper in (bob, Person(runtime, "root", "admin")):
        assert "someone else must" in helper.do(task, "reassign", 409, assignee="ann")["detail"]
    bob.complete(task)


def test_not_by_bars_whoever_completes_a_named_task_even_after_they_claimed_this_one(runtime, team):
    ann, bob, _ = team
    tasks = user_task("first", candidateGroups="finance") + user_task(
        "second", candidateGroups="finance", notBy="first"
    )
    fork = each("startEvent", "start") + each("parallelGateway", "fork")
    runtime.publish(
        ("p.bpmn", definitions(process("p", fork, tasks, flows("start > fork > first", "fork > second"))))
    )
    runtime.start("p")
    first, second = (task["id"] for task in sorted(ann.tasks(), key=lambda task: task["name"]))
    ann.do(second, "claim")
    ann.complete(first)
    ann.complete(second, 403)
    bob.complete(bob.task())
