"""Small cases keep finishing while one case is very large, and while many wait on a slow model."""

import threading
import time
from statistics import median

from tests.support.diagrams import agent, catch, process, service, timer
from tests.support.far_ends import FarEnd, says
from tests.support.servers import until


def _call(id, **more):
    return service(id, "noop:call", **more)


def _status(system, case):
    return system.query("SELECT status FROM cases_case WHERE id = %s", case)[0][0]


def _small_case(system):
    """A call, a timer and a call, so that both queues must move. Gives the seconds that it took."""
    started, case = time.monotonic(), system.web.start_case("small")
    until(lambda: _status(system, case) == "completed", "a small case")
    return time.monotonic() - started


def _summary(seconds):
    return (
        f"{len(seconds)} small cases, in a median of {median(seconds):.2f} s and at most {max(seconds):.2f} s"
    )


def run(system, items, agents):
    system.web.deploy(
        process("small", _call("first"), catch("wait", timer("PT0S")), _call("second")),
        process("large", _call("each", times=items)),
    )
    _small_case(system)
    return {
        f"beside a loop of {items:,}": _beside_a_loop(system),
        f"beside {agents} agents": _beside_agents(system, agents),
    }


def _beside_a_loop(system):
    large, seconds = system.web.start_case("large"), []

    def large_case_ended():
        taken = _small_case(system)
        ended = _status(system, large) == "completed"
        seconds.extend([] if ended else [taken])
        return ended

    until(large_case_ended, "the large case", 1800)
    assert seconds, "no small case finished before the large one"
    assert system.ask("POST", f"/cases/{large}/replay").json()["matches"]
    return _summary(seconds)


def _beside_agents(system, agents):
    answer = threading.Event()
    with FarEnd() as model:
        model.will(*[lambda _: answer.wait() and says("Done")] * agents)
        step = service("think", "agent:run", agentRef="slow", prompt="Take your time.")
        system.web.deploy(process("patient", step), agent("slow", model.url, timeoutSeconds=600))
        try:
            for _ in range(agents):
                system.web.start_case("patient")
            until(lambda: len(model.received) == agents, "every agent to be waiting", 300)
            seconds = [_small_case(system) for _ in range(3)]
        finally:
            answer.set()
        finished = "SELECT count(*) FROM cases_case WHERE definition = 'patient' AND status = 'completed'"
        until(lambda: system.query(finished) == [(agents,)], "the agents to finish", 300)
        assert len(model.received) == agents
    return _summary(seconds)
