"""Cases that message, signal or start each other in a loop."""

from uuid import uuid4

import msgspec
import pytest

from cases.clock import now
from cases.messaging import causes
from cases.models import Case, CaseCause, Incident, Message, OutboxItem
from kirto.engine import Case as EngineCase
from tests.support.case_models import case_file, plan_item
from tests.support.diagrams import catch, event, message, process, service, signal, throw, timer, user_task

DEPTH = 6


@pytest.fixture(autouse=True)
def short_chains(monkeypatch, runtime):
    """A loop that nothing stops fails its test instead of hanging it."""
    monkeypatch.setattr(causes, "MAX_DEPTH", DEPTH)
    monkeypatch.setattr(causes, "MAX_REPEATS", 20)
    send, sent = runtime.send_task, iter(range(2000))
    monkeypatch.setattr(runtime, "send_task", lambda *given, **more: (next(sent), send(*given, **more)))


def echo(trigger, *between, key="echo", hears="ping", says="ping"):
    return process(
        key, *between, throw("say", trigger(says)), start=event("startEvent", "start", trigger(hears))
    )


def talker(key, hears, says, *between, first=False):
    """Says its word and waits for the other's, or the other way round, for ever."""
    say, hear = throw("say", message(says)), catch("hear", message(hears))
    name, content = process(key, *((say, hear, *between) if first else (hear, *between, say)))
    return name, content.replace(
        b'targetRef="end"', b'targetRef="%s"' % (b"say" if first else b"hear")
    ).replace(b'<endEvent id="end"/>', b"")


def incidents(runtime):
    found = runtime.get("incidents")["results"]
    assert {each["code"] for each in found} <= {"CHAIN_TOO_LONG"}
    return found


def converse(runtime, *between):
    runtime.publish(talker("a", "pong", "ping", first=True), talker("b", "ping", "pong", *between))
    cases = runtime.start("b"), runtime.start("a")
    runtime.work()
    return cases


@pytest.mark.parametrize("trigger", [message, signal])
def test_a_process_that_starts_itself_ends_in_an_incident_that_an_operator_can_retry(runtime, trigger):
    runtime.publish(echo(trigger))
    runtime.start("echo")
    runtime.work(times=2)
    (held,) = incidents(runtime)
    assert Case.objects.count() == DEPTH + 2
    assert "'say' in 'echo'" in held["message"] and runtime.replays(held["case"])

    runtime.post(f"incidents/{held['id']}/retry", {"why": "It is meant to go on."})
    runtime.work()
    assert Case.objects.count() == 2 * DEPTH + 3
    assert runtime.case(held["case"])["status"] == "completed" and runtime.replays(held["case"])
    runtime.post(f"cases/{incidents(runtime)[0]['case']}/cancel", {"why": "It is not."})
    runtime.wait(hours=2)
    assert not incidents(runtime) and not Case.objects.filter(status="running")
    assert not CaseCause.objects.exists()


def test_cmmn_cases_that_start_each_other_are_stopped(runtime):
    again = '<caseTask id="again_def" isBlocking="false" caseRef="c"/>'
    runtime.publish(case_file("c", plan_item("again"), again))
    runtime.start("c")
    runtime.work()
    assert len(incidents(runtime)) == 1 and Case.objects.count() == DEPTH + 2


@pytest.mark.parametrize("semantics", [1, 2])
def test_two_cases_that_answer_each_other_are_stopped_and_lose_no_message(runtime, monkeypatch, semantics):
    monkeypatch.setattr(EngineCase.__init__, "__defaults__", (None, semantics))
    cases = converse(runtime)
    (held,) = incidents(runtime)
    assert Message.objects.count() == DEPTH + 1 and all(map(runtime.replays, cases))
    assert runtime.post(f"cases/{cases[0]}/replay")["semantics"] == semantics
    runtime.post(f"incidents/{held['id']}/retry", {"why": "Go on."})
    runtime.work()
    assert Message.objects.filter(status="correlated").count() == 2 * DEPTH + 2


def test_a_case_that_messages_itself_is_stopped(runtime):
    runtime.publish(talker("a", "ping", "ping", first=True))
    case = runtime.start("a")
    runtime.work()
    assert [each["case"] for each in incidents(runtime)] == [case]


def work_outside(runtime):
    for job in runtime.post("jobs/lease", {"topics": ["pack"]})["results"]:
        runtime.post(f"jobs/{job['id']}/complete")


HOPS = {
    "a short timer": catch("rest", timer("PT1S")),
    "a connector": service("rest", "jq:run", program=".", input="=1"),
    "an outside worker": service("rest", "worker:pack"),
}


@pytest.mark.parametrize("hop", HOPS.values(), ids=HOPS)
def test_the_depth_outlasts_a_hop_and_a_crash(runtime, hop):
    from cases.stepping.state_cache import cache

    converse(runtime, hop)
    for _ in range(DEPTH):
        work_outside(runtime)
        runtime.lose_queue()
        cache.clear()
        runtime.wait(seconds=12)
    assert len(incidents(runtime)) == 1


DRIVERS = {
    "a person": (user_task("rest"), lambda runtime, case: runtime.complete(case)),
    "a program": (catch("rest", message("go")), lambda runtime, _: runtime.post("messages", {"name": "go"})),
    "a signal": (catch("rest", signal("go")), lambda runtime, _: runtime.post("signals", {"name": "go"})),
    "the clock": (catch("rest", timer("PT1M")), lambda runtime, _: runtime.wait(minutes=1)),
    "slow outside work": (
        HOPS["an outside worker"],
        lambda runtime, _: (runtime.wait(minutes=1), work_outside(runtime)),
    ),
}


@pytest.mark.parametrize(("wait", "drive"), DRIVERS.values(), ids=DRIVERS)
def test_a_conversation_that_is_driven_from_outside_goes_on(runtime, wait, drive):
    driven, _ = converse(runtime, wait, catch("soon", timer("PT0S")))
    for _ in range(2 * DEPTH):
        drive(runtime, driven)
        runtime.work()
    assert not incidents(runtime) and Message.objects.filter(name="pong").count() == 2 * DEPTH


def asking(sequential, times):
    inner = (
        f'<multiInstanceLoopCharacteristics isSequential="{sequential}">'
        f"<loopCardinality>{times}</loopCardinality></multiInstanceLoopCharacteristics>"
        + catch("turn", timer('=duration("PT1S") * (loopCounter + 1)' if sequential == "false" else "PT0S"))
        + throw("ask", message("ping"))
        + catch("told", message("pong"))
        + '<sequenceFlow id="f" sourceRef="turn" targetRef="ask"/>'
        + '<sequenceFlow id="g" sourceRef="ask" targetRef="told"/>'
    )
    return process("batch", f'<subProcess id="each">{inner}</subProcess>')


@pytest.mark.parametrize("sequential", ["true", "false"])
def test_each_instance_of_a_loop_over_a_list_has_its_own_chain(runtime, sequential):
    runtime.publish(asking(sequential, 25), echo(message, says="pong"))
    case = runtime.start("batch")
    for _ in range(26):
        runtime.wait(seconds=1)
    assert runtime.case(case)["status"] == "completed"


def test_an_endless_loop_around_such_a_loop_is_still_stopped(runtime):
    name, content = asking("true", 2)
    endless = content.replace(b'targetRef="end"', b'targetRef="each"').replace(b'<endEvent id="end"/>', b"")
    runtime.publish((name, endless), echo(message, says="pong"))
    runtime.start("batch")
    runtime.work()
    assert len(incidents(runtime)) == 1


@pytest.mark.parametrize("pause", [(), (catch("rest", timer("PT1M")),)], ids=["at once", "every minute"])
@pytest.mark.parametrize("width", [2, 6])
@pytest.mark.long
def test_a_loop_that_fans_out_is_stopped_long_before_its_depth(runtime, monkeypatch, pause, width):
    monkeypatch.setattr(causes, "MAX_DEPTH", 100)
    runtime.publish(echo(message, *pause, *(throw(f"say{n}", message("ping")) for n in range(1, width))))
    runtime.start("echo")
    for _ in range(10):
        runtime.wait(minutes=1)
    # Ten rounds that nothing stopped would have made `width ** 10` cases.
    assert Case.objects.count() < 100 * width
    assert Incident.objects.count() == Case.objects.filter(status="running").count() > 0


def test_a_wide_signal_and_its_answers_are_no_loop(runtime):
    runtime.publish(process("w", catch("told", signal("go")), throw("done", message("done"))))
    runtime.publish(process("boss", throw("go", signal("go"))))
    for definition in ["w"] * 25 + ["boss"]:
        runtime.start(definition)
    runtime.work()
    assert Case.objects.filter(status="completed").count() == 26


def test_an_outbox_item_that_was_stored_without_a_cause_is_delivered(runtime):
    runtime.publish(process("w", catch("told", message("go"))))
    case = runtime.start("w")
    stored = {"type": "Publish", "by": "case 1", "variables": b"{}", "name": "go", "key": None}
    OutboxItem.objects.create(
        id=uuid4(), content=msgspec.msgpack.encode(stored), created_at=now(), wake_at=now()
    )
    runtime.wait(seconds=1)
    assert runtime.case(case)["status"] == "completed"
