"""Completing several tasks in one request."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import pytest

from cases import clock
from cases.inbox import actions
from tests.support.approvals import approve
from tests.support.authenticator import Authenticator
from tests.support.bpmn import boundary, extend, tag, timer
from tests.support.fields import as_case, as_process
from tests.support.inbox import Person, case_file, form_file, human_task, process_file, user_task


@pytest.fixture
def ann(runtime):
    return Person(runtime, "ann", groups=["finance"])


def task_of(runtime, case):
    return runtime.get(f"tasks?case={case}")["results"][0]["id"]


def started(runtime, *amounts):
    cases = [runtime.start("p", amount=amount) for amount in amounts]
    return cases, [task_of(runtime, case) for case in cases]


def together(person, tasks, approved=True, **more):
    body = {"tasks": tasks, "variables": {"approved": approved}, **more}
    results = person.runtime.post("tasks/complete", body, user=person.user, expect=200)["results"]
    assert [each["id"] for each in results] == tasks
    return [(each["status"], each.get("detail")) for each in results]


def statuses(*given, **more):
    return [status for status, _ in together(*given, **more)]


def test_each_task_gets_what_its_own_route_would_answer(runtime, ann):
    runtime.publish(process_file("approve", approve()))
    bob = Person(runtime, "bob", groups=["finance"])
    cases, (free, held, done, cancelled, last) = started(runtime, 1, 2, 3, 4, 5)
    own = task_of(runtime, ann.start(amount=6))
    bob.do(held, "claim")
    bob.complete(done, approved=True)
    runtime.post(f"cases/{cases[3]}/cancel", {"why": "Withdrawn"})
    refused = [held, done, cancelled, own, str(uuid4()), free]

    results = together(ann, [free, *refused, last], comment="Checked against the orders")

    assert [status for status, _ in results] == [200, 409, 409, 409, 403, 404, 409, 200]
    for task, (status, detail) in zip(refused, results[1:], strict=False):
        assert ann.complete(task, status, approved=True)["detail"] == detail
    assert [note["text"] for note in ann.get(f"tasks/{last}")["notes"]] == ["Checked against the orders"]
    assert [note["kind"] for note in ann.get(f"tasks/{held}")["notes"]] == ["assigned"]

    def last_step(case):
        link = runtime.get(f"cases/{case}/links")["results"][-1]
        return link["input"]["kind"], link["input"]["variables"], [each["kind"] for each in link["entries"]]

    assert last_step(cases[0]) == last_step(cases[2])
    assert all(runtime.replays(case) for case in cases)


def test_a_yes_holds_only_for_the_values_that_were_seen(runtime, ann):
    runtime.publish(process_file("approve", approve()))
    cases, tasks = started(runtime, 10, 20, 30)
    runtime.post(f"cases/{cases[1]}/variables", {"variables": {"amount": 990}, "why": "A correction"})
    seen = {tasks[0]: {"amount": 10}, tasks[1]: {"amount": 20}}
    assert statuses(ann, tasks, seen=seen) == [200, 409, 409]
    assert ann.get(f"tasks/{tasks[0]}")["approved_values"] == {"amount": 10}
    assert statuses(ann, tasks[1:], False, seen={}) == [200, 200]


def review(person, tasks):
    return person.runtime.post("tasks/review", {"tasks": tasks}, user=person.user, expect=200)["results"]


@pytest.mark.parametrize("participants", ["case", "tasks"])
@pytest.mark.parametrize("model", [as_process, as_case])
def test_a_review_gives_no_more_than_each_tasks_own_route(runtime, ann, model, participants):
    settings = {"candidateGroups": "finance", "approves": "amount", "notBy": "starter"}
    runtime.publish(model(task=settings, participants=participants))
    cases, tasks = started(runtime, 1, 2, 3)
    runtime.post(f"cases/{cases[1]}/suspend", {"why": "A query"})
    Person(runtime, "bob", groups=["finance"]).complete(tasks[2], approved=True)
    first, *rest = review(ann, [*tasks, task_of(runtime, ann.start(amount=4))])

    own = ann.get(f"tasks/{tasks[0]}") | {"as_of": 1, "scopes": {"amount": 0}}
    assert first["facts"] == {name: own[name] for name in first["facts"]}
    assert own["fields"] == ({"amount": 1} if participants == "case" else {})
    for each, words in zip(rest, ("is suspended", "bob has completed", "someone else must"), strict=True):
        assert words in each["refusal"] and "facts" not in each
    (unseen,) = review(Person(runtime, "eve"), tasks[:1])
    assert unseen == {"id": tasks[0], "refusal": f"There is no task {tasks[0]} that you may see."}


def test_a_case_that_others_changed_since_the_review_is_refused(runtime, ann):
    loop = tag("multiInstanceLoopCharacteristics", kirto_collection="=[1, 2]", kirto_elementVariable="line")
    runtime.publish(process_file("a", tag("userTask", "a", extend(tag("kirto:userTask")), loop)))
    cases = [runtime.start("p", supplier="Globex") for _ in range(2)]
    tasks = [task["id"] for case in cases for task in ann.tasks(f"case={case}")]
    as_of = {each["id"]: each["facts"]["as_of"] for each in review(ann, tasks)}
    one, other = (each["facts"]["scopes"] for each in review(ann, tasks[:2]))
    assert one["supplier"] == other["supplier"] and one["line"] != other["line"]
    runtime.post(f"cases/{cases[1]}/variables", {"variables": {"supplier": "Acme"}, "why": "A correction"})
    assert statuses(ann, tasks, as_of=as_of, comment="Checked") == [200, 200, 412, 412]
    assert ann.get(f"tasks/{tasks[2]}")["notes"] == []


def test_one_person_cannot_give_both_approvals(runtime, ann):
    second = approve("second", notBy="approve")
    both = process_file("split > approve", '<parallelGateway id="split"/>', approve(), second)
    ways = '<sequenceFlow id="x" sourceRef="split" targetRef="second"/></process>'
    runtime.publish((both[0], both[1].replace(b"</process>", ways.encode())))
    runtime.start("p", amount=5)
    tasks = [task["id"] for task in sorted(ann.tasks(), key=lambda task: task["element"])]
    assert statuses(ann, tasks) == [200, 403]


def test_a_form_is_checked_for_each_task_and_keeps_its_values(runtime, ann):
    amount = {"type": "number", "key": "amount", "validate": {"required": True, "max": 100}}
    form = form_file(
        "f", amount, {"type": "checkbox", "key": "approved"}, {"type": "textarea", "key": "note"}
    )
    runtime.publish(process_file("approve", approve(form="f")), form)
    cases, tasks = started(runtime, 50, 500)
    assert ann.get(f"tasks/{tasks[0]}")["reason_variable"] == "note"
    assert together(ann, tasks) == [(200, None), (400, "amount: Expected at most 100.")]
    assert runtime.case(cases[0])["variables"]["amount"] == 50


def test_each_signed_task_needs_its_own_signature(runtime, ann):
    runtime.publish(process_file("approve", approve(signed="true")))
    key = Authenticator().enrol(ann.user)
    cases, tasks = started(runtime, 7, 7, 7, 7)
    first, last = (
        key.get(ann.do(task, "challenge", variables={"approved": True})["options"]) for task in tasks[::3]
    )
    assertions = {tasks[0]: first, tasks[1]: first, tasks[3]: last}
    assert statuses(ann, tasks, assertions=assertions) == [200, 400, 403, 200]
    assert runtime.replays(cases[3])


@pytest.mark.parametrize(
    "model",
    [
        process_file("check", user_task("check", candidateGroups="finance", oneByOne="true")),
        case_file(human_task("check", candidateGroups="finance", oneByOne="true")),
    ],
    ids=["bpmn", "cmmn"],
)
def test_a_model_can_keep_a_task_out_of_it(runtime, ann, model):
    runtime.publish(model)
    _, tasks = started(runtime, 1)
    assert together(ann, tasks) == [(403, ann.get(f"tasks/{tasks[0]}")["alone"])]
    ann.complete(tasks[0])


def test_a_failure_in_one_task_leaves_the_others_done(runtime, ann, monkeypatch):
    runtime.publish(process_file("approve", approve()))
    _, tasks = started(runtime, 1, 2, 3)
    answer = actions._answer

    def failing(tx, step, rights, *rest):
        return 1 / 0 if str(rights.task.id) == tasks[1] else answer(tx, step, rights, *rest)

    monkeypatch.setattr(actions, "_answer", failing)
    assert statuses(ann, tasks) == [200, 500, 200]
    assert ann.task() == tasks[1]


def test_a_request_that_cannot_be_read_completes_nothing(runtime, ann):
    runtime.publish(process_file("approve", approve()))
    _, tasks = started(runtime, 1)
    for wrong in ({"tasks": []}, {"tasks": tasks * 201}, {"tasks": [*tasks, "x"]}, {"seen": {"x": {}}}):
        body = {"tasks": tasks, "variables": {"approved": True}} | wrong
        runtime.post("tasks/complete", body, user=ann.user, expect=400)
    assert [ann.task()] == tasks


def test_a_migration_and_a_timer_since_the_list_was_read_are_heeded(runtime, ann):
    late = boundary("late", "approve", timer("PT1H"))
    runtime.publish(process_file("approve", approve(), late))
    cases, tasks = started(runtime, 1, 2, 3)
    runtime.publish(process_file("approve", approve(oneByOne="true"), late))
    runtime.post(f"cases/{cases[0]}/migrate", {"why": "Each needs a look"})
    assert statuses(ann, tasks[:2]) == [403, 200]
    runtime.wait(hours=2)
    assert statuses(ann, tasks[2:]) == [409]


@pytest.mark.long
def test_two_people_at_once_on_postgresql_complete_each_task_once(start_server, production):
    server = start_server(env=production)
    server.deploy(process_file("approve", approve()))
    cases = [server.start_case("p", {"amount": amount}) for amount in range(12)]
    tasks = [server.api.get("/tasks", params={"case": case}).json()["results"][0]["id"] for case in cases]
    ann, bob = (server.user(name, "participant", groups=["finance"]) for name in ("ann", "bob"))
    ann.put(f"/tasks/{tasks[0]}/snooze", json={"until": (clock.now() + timedelta(days=1)).isoformat()})
    ann.post(f"/tasks/{tasks[1]}/comments", json={"text": "@bob"})
    assert ann.get("/tasks/counts").json()["snoozed"] == 1
    assert [task["id"] for task in bob.get("/tasks?view=open&only=mentioned").json()["results"]] == [tasks[1]]

    def answer(person, approved):
        body = {"tasks": tasks, "variables": {"approved": approved}}
        return [each["status"] for each in person.post("/tasks/complete", json=body).json()["results"]]

    with ThreadPoolExecutor() as pool:
        yeses, noes = pool.map(answer, (ann, bob), (True, False))
    for task, yes, no in zip(tasks, yeses, noes, strict=True):
        assert {yes, no} == {200, 409}
        assert server.api.get(f"/tasks/{task}").json()["approved"] is (yes == 200)
