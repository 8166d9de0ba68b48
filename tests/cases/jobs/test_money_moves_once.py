"""One payment, driven through seeded sequences of answers, timers, worker deaths and operators' actions.

The person who is asked "did it happen?" looks at the bank's books, and is now and then wrong. Unless they
were, the bank books the payment at most once, a case never takes it for declined once it is booked, and each
booking is on the record or in an open question. KIRTO_TEST_SEEDS sets how many sequences are tried.
"""

import json
import os
import random
from datetime import timedelta

import pytest
from django.db import transaction

from cases.clock import now
from cases.jobs import leases, projections
from cases.models import Job
from kirto.calls import outcomes, repeats
from kirto.engine.call_history import CallHistory
from kirto.engine.values import dumps
from tests.support.bank import Bank, Clerk
from tests.support.diagrams import agent, connection, request, service
from tests.support.payments import PAY_TOOL, Worker, late, paying

SEEDS = int(os.environ.get("KIRTO_TEST_SEEDS", "6"))
MOVES = 14
STEPS = {
    "http": request("pay", body="={order: order}"),
    "mcp": service("pay", "mcp:call", connection="payments", tool="refund", arguments="={order: order}"),
    "a2a": service("pay", "a2a:send", connection="payments", message="Pay order ${order}"),
    "agent": service("pay", "agent:run", agentRef="clerk", prompt="Pay it."),
}
# How many hours the bank remembers a key, and what its connection says of that.
MEMORIES = [
    (0, {}),
    (0, {}),
    (24, {"idempotent": True}),
    (0.5, {"idempotent": True, "idempotentFor": "PT30M"}),
]
DESCRIBED = {"name": "refund", "inputSchema": {"type": "object"}}
TOOLS = {
    "http": {"tools": [PAY_TOOL]},
    "mcp": {"tools": ["refund"], "toolDefinitions": [DESCRIBED]},
    "a2a": {"tools": [DESCRIBED]},
}
DECLINED = (
    '<boundaryEvent id="no" attachedToRef="pay"><errorEventDefinition/></boundaryEvent>'
    '<userTask id="declined"/>'
    '<sequenceFlow id="to_declined" sourceRef="no" targetRef="declined"/>'
)


class Sequence:
    def __init__(self, runtime, bank, clerk, kind, seed):
        self.runtime, self.bank, self.kind = runtime, bank, kind
        self.random = choose = random.Random(f"{kind} {seed}")
        random.seed(seed)
        protocol = choose.choice(list(TOOLS)) if kind == "agent" else kind
        hours, idempotency = choose.choice(MEMORIES)
        bank.open(protocol, timedelta(hours=hours), choose)
        clerk.open(choose)
        settings = {"type": protocol, **idempotency, **TOOLS[protocol]}
        settings |= choose.choice([{}, {"errors": {"4xx": "DECLINED"}}])
        self.beside = late(choose.choice(["pay", "pay", "end"])) + ("" if kind == "agent" else DECLINED)
        runtime.publish(
            paying(STEPS[kind], self.beside),
            connection("payments", bank.url, **settings),
            agent("clerk", clerk.url, allowedToolNamespaces=[protocol], deadlineSeconds=1800),
        )
        self.cases, self.workers, self.log = [], [], []
        self.misled = self.stopped = False
        self.start()

    def run(self):
        moves = {
            self.work: 3,
            self.take_a_job: 5,
            self.report: 3,
            self.kill_a_worker: 1,
            self.let_time_pass: 5,
            self.answer: 3,
            self.retry: 2,
            self.move: 3,
            self.skip: 0.5,
            self.migrate: 0.5,
            self.cancel: 0.7,
            self.throw_the_switch: 0.5,
        }
        for move in self.random.choices(list(moves), list(moves.values()), k=MOVES):
            self.log.append(move.__name__)
            move()
            self.check_books()
        self.workers.clear()
        self.runtime.wait(seconds=31)
        self.check_books()
        self.check_records()

    def post(self, path, **body):
        """An operator tries what they like, and may be refused."""
        content = dumps({"why": "An experiment", **body})
        reply = self.runtime.client.post(f"/api/v1/{path}", content, content_type="application/json")
        assert reply.status_code < 300 or reply.status_code == 409, reply.content
        self.runtime.commit()
        return reply.status_code < 300

    def act(self, action, **fields):
        if self.random.random() < 0.8:
            self.post(f"cases/{self.cases[-1]}/{action}", **fields)
        else:
            self.post("batches", action=action, cases=self.cases[-1:], **fields)
            self.work()

    def open_questions(self):
        return self.runtime.get("incidents?code=OUTCOME_UNKNOWN")["results"]

    def start(self):
        self.cases.append(self.runtime.start("refund", "A-1", order="A-1"))

    def work(self):
        self.let_time_pass(seconds=11)

    def let_time_pass(self, seconds=None):
        seconds = seconds or self.random.choice([40, 1900, 3700, 3700, 90_000])
        for worker in self.workers:
            Job.objects.filter(holder=worker.lease.holder).update(
                wake_at=now() + timedelta(seconds=seconds + 30)
            )
        self.runtime.wait(seconds=seconds)

    def take_a_job(self):
        while (
            row := Job.objects.filter(state="ready", held_by="", due__lte=now())
            .order_by("created_at")
            .first()
        ):
            worker = Worker(self.runtime, row)
            if worker.lease is None:
                return
            if worker.lease.call.writes:
                if self.random.random() < 0.85:
                    self.workers.append(worker.send())
                return
            worker.send().report()

    def report(self):
        if self.workers:
            self.workers.pop(0).report()

    def kill_a_worker(self):
        del self.workers[:1]

    def answer(self):
        for question in self.open_questions()[:1]:
            booked = self.bank.bookings[-1:]
            wrong = bool(booked) and self.random.random() < 0.05
            self.misled |= wrong
            result = {"result": {"id": booked[0].id}} if booked and not wrong else {}
            assert self.post(f"incidents/{question['id']}/outcome", happened=bool(result), **result)

    def retry(self):
        self.act("retry")

    def move(self):
        waiting = self.runtime.case(self.cases[-1])["waiting"]
        self.act(
            "move", element=(waiting or ["pay"])[0], to=self.random.choice(["pay", "pay", "pay", "after"])
        )

    def skip(self):
        self.act("skip", element="pay")

    def migrate(self):
        self.runtime.publish(paying(STEPS[self.kind], f"{self.beside}<!-- {len(self.log)} -->"))
        self.act("migrate")

    def cancel(self):
        """Whoever cancels a case over a payment in doubt is likely to start it again."""
        if self.post(f"cases/{self.cases[-1]}/cancel") and self.open_questions():
            self.start()

    def throw_the_switch(self):
        self.post("holds/release" if self.stopped else "holds", kind="calls")
        self.stopped = not self.stopped

    def check_books(self):
        if self.misled:
            return
        assert len(self.bank.bookings) <= 1, f"paid twice after {self.log}"
        declined = self.runtime.case(self.cases[-1])["waiting"] == ["declined"]
        assert not (declined and self.bank.bookings), f"paid and reported as declined after {self.log}"

    def check_records(self):
        records = json.dumps(
            [self.runtime.get(f"cases/{case}/links?limit=500") for case in self.cases], default=str
        )
        pending = self.open_questions() or Job.objects.filter(uncertain=True).exists()
        for booking in () if self.misled else self.bank.bookings:
            assert booking.id in records or pending, f"a payment was forgotten after {self.log}"
        assert all(map(self.runtime.replays, self.cases))


@pytest.fixture
def play(runtime):
    with Bank() as bank, Clerk() as clerk:

        def play(kind, seed):
            with transaction.atomic():
                runtime.lose_queue()
                Sequence(runtime, bank, clerk, kind, seed).run()
                transaction.set_rollback(True)

        yield play


@pytest.mark.parametrize("kind", STEPS)
@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_payment_is_booked_at_most_once_and_never_forgotten(play, kind, seed):
    play(kind, seed)


def believing_refusals(failure, before, notes, original=outcomes._after_failure):
    return original(failure, outcomes.replace(before, in_doubt=False), notes)


def remembering_for_ever(tx, job, row, kept, address="", original=leases.obstacle):
    return original(tx, job, row, timedelta.max, address)


# Each guard, what takes its place, and the seed from which to look for a sequence that then goes wrong.
GUARDS = {
    "an abandoned write is kept": (projections, "_abandonment", lambda rows, job: None, "http", 0),
    "a repeat waits or asks": (repeats, "instead_of_sending", lambda job, state: None, "http", 1),
    "a move or a new run is noticed": (CallHistory, "repeated_by", lambda *_: None, "agent", 6),
    "another case's repeat waits": (leases, "_repeats_another_case", lambda *_: None, "http", 46),
    "no refusal ends a doubt": (outcomes, "_after_failure", believing_refusals, "http", 17),
    "a key is not trusted for ever": (leases, "obstacle", remembering_for_ever, "http", 29),
}


@pytest.mark.parametrize("guard", GUARDS)
def test_the_sequences_find_the_fault_when_a_guard_is_taken_out(play, monkeypatch, guard):
    owner, name, replacement, kind, seed = GUARDS[guard]
    monkeypatch.setattr(owner, name, replacement)
    with pytest.raises(AssertionError, match=r"paid twice|reported as declined|was forgotten"):
        for each in range(seed, seed + 200):
            play(kind, each)
