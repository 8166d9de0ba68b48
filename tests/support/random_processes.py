"""Seeded random processes, and random walks through them.

Run as a module, it takes recorded inputs again and prints a digest of what they derive.
"""

import json
import sys
from datetime import timedelta
from hashlib import sha256
from itertools import count

from kirto.engine import Case, Library, Refused
from kirto.engine import entries as e
from kirto.engine import inputs as i
from kirto.engine import operations as o
from kirto.engine.codec import decode_step, encode_step
from kirto.engine.values import normalize
from tests.support.bpmn import boundary, definitions, flows, on, process, tag, text, timer


class Builder:
    """Nests blocks that each have one way in and one way out, and joins some by stray flows if `unruly`."""

    def __init__(self, random, unruly):
        self.random, self.unruly, self.ids, self.called = random, unruly, count(), []

    def file(self):
        main = process("p", *self.scope(3))
        return definitions(main, *self.called)

    def scope(self, depth, start=(), **attributes):
        out = []
        first = self.add(out, "startEvent", *start, **attributes)
        head, tail = self.block(out, depth)
        out.append(flows(f"{first} > {head}", f"{tail} > {self.add(out, 'endEvent')}"))
        if depth and self.random.random() < 0.3:
            trigger = self.random.choice([self.awaited(), on("error"), on("escalation"), on("compensate")])
            inner = self.scope(depth - 1, [trigger], isInterrupting=self.coin())
            self.add(out, "subProcess", *inner, triggeredByEvent="true")
        tasks = [part.split('"')[1] for part in out if part.startswith("<userTask") and "ForComp" not in part]
        if self.unruly and len(tasks) > 1:
            source, target = self.random.sample(tasks, 2)
            out.append(tag("sequenceFlow", None, sourceRef=source, targetRef=target))
        return out

    def add(self, out, name, *inner, **attributes):
        id = f"e{next(self.ids)}"
        out.append(tag(name, id, *inner, **attributes))
        return id

    def coin(self):
        return self.random.choice(["true", "false"])

    def condition(self):
        return f"{self.random.choice('xyz')} > {self.random.randrange(3)}"

    def awaited(self):
        return self.random.choice(
            [
                on("message", messageRef="m"),
                on("signal", signalRef="s"),
                timer("PT1H"),
                timer("R2/PT30M"),
                on("conditional", text("condition", self.condition())),
            ]
        )

    def block(self, out, depth):
        kinds = [self.activity, self.event]
        if depth:
            kinds += [
                self.activity,
                self.sequence,
                self.sequence,
                self.split,
                self.split,
                self.race,
                self.cycle,
            ]
        return self.random.choice(kinds)(out, depth)

    def sequence(self, out, depth):
        (head, left), (right, tail) = self.block(out, depth - 1), self.block(out, depth - 1)
        out.append(flows(f"{left} > {right}"))
        return head, tail

    def split(self, out, depth):
        kind = self.random.choice(["exclusiveGateway", "parallelGateway", "inclusiveGateway"])
        fork, join = self.add(out, kind), self.add(out, kind)
        for last in [False] * self.random.randint(1, 2) + [True]:
            head, tail = self.block(out, depth - 1)
            arrow = ">" if last or kind == "parallelGateway" else f">[{self.condition()}]"
            out.append(flows(f"{fork} {arrow} {head}", f"{tail} > {join}"))
        return fork, join

    def race(self, out, depth):
        gateway, merge = self.add(out, "eventBasedGateway"), self.add(out, "exclusiveGateway")
        for _ in range(2):
            out.append(
                flows(f"{gateway} > {self.add(out, 'intermediateCatchEvent', self.awaited())} > {merge}")
            )
        return gateway, merge

    def cycle(self, out, depth):
        head, tail = self.block(out, depth - 1)
        merge, ask, choice = (self.add(out, name) for name in ("task", "userTask", "exclusiveGateway"))
        out.append(flows(f"{merge} > {head}", f"{tail} > {ask} > {choice} >[x = 3] {merge}"))
        leave = self.add(out, "task")
        out.append(flows(f"{choice} > {leave}"))
        return merge, leave

    def event(self, out, depth):
        choice = self.random.random()
        if choice < 0.4:
            id = self.add(out, "intermediateCatchEvent", self.awaited())
        elif choice < 0.8:
            thrown = self.random.choice([on("escalation"), on("compensate", waitForCompletion=self.coin())])
            id = self.add(out, "intermediateThrowEvent", thrown)
        else:
            id, tail = self.add(out, "exclusiveGateway"), self.add(out, "task")
            thrown = self.random.choice([on("terminate"), on("signal", signalRef="t"), on("escalation")])
            out.append(
                flows(f"{id} >[{self.condition()}] {self.add(out, 'endEvent', thrown)}", f"{id} > {tail}")
            )
            return id, tail
        return id, id

    def activity(self, out, depth):
        kinds = ["userTask", "userTask", "serviceTask", "task", "receiveTask"]
        kind = self.random.choice(
            kinds + ["subProcess", "transaction", "adHocSubProcess", "callActivity"] * depth
        )
        inner, attributes = [self.loop()], {}
        if kind == "callActivity":
            attributes = {"calledElement": f"p{next(self.ids)}", "flowable_inheritVariables": "true"}
            self.called.append(process(attributes["calledElement"], *self.scope(depth - 1)))
        elif kind == "adHocSubProcess":
            self.activity(inner, depth - 1)
            self.activity(inner, 0)
        elif kind == "transaction":
            _, tail = self.block(inner, depth - 1)
            inner.append(flows(f"{tail} > {self.add(inner, 'endEvent', on('cancel'))}"))
        elif kind == "subProcess":
            inner += self.scope(depth - 1)
        id = self.add(out, kind, *inner, **attributes)
        triggers = [on("cancel")] if kind == "transaction" else []
        extras = [self.awaited(), on("error"), on("escalation"), on("signal", signalRef="t")]
        for trigger in triggers + self.random.sample(extras, self.random.choice([0, 0, 1, 2])):
            event = f"e{next(self.ids)}"
            out.append(boundary(event, id, trigger, interrupting=self.random.random() < 0.5))
            out.append(flows(f"{event} > {self.add(out, 'userTask')}"))
        if self.random.random() < 0.4:
            event = self.add(out, "boundaryEvent", on("compensate"), attachedToRef=id)
            out.append(
                tag("association", sourceRef=event, targetRef=self.add(out, "userTask", isForCompensation=1))
            )
        return id, id

    def loop(self):
        count = text("loopCardinality", str(self.random.randrange(4)))
        until = text("completionCondition", self.random.choice(["", self.condition()]))
        multiple = tag("multiInstanceLoopCharacteristics", None, count, until, isSequential=self.coin())
        return self.random.choice(["", "", "", multiple, tag("standardLoopCharacteristics", loopMaximum=2)])


def some_variables(random):
    return normalize({name: random.randrange(4) for name in random.sample("xyz", random.randrange(3))})


def next_input(random, state, now, operator):
    """What might happen to the case next, or None if it waits for nothing."""
    if operator and random.random() < 0.2:
        node, other = (random.choice(list(state.nodes.values())) for _ in range(2))
        return random.choice(
            [
                o.SkipWork(node.id, at=now),
                o.MoveToken(node.id, random.choice([other.element, f"e{random.randrange(20)}"]), at=now),
                o.ResumeCase(at=now) if state.case_suspended else o.SuspendCase(at=now),
                o.MigrateCase(state.pins, at=now),
            ]
        )
    if state.case_suspended and (random.random() < 0.4 or not state.waits):
        return o.ResumeCase(at=now)
    pending = [
        *state.waits.values(),
        *(each for each in state.incidents.values() if each.code != "ENDLESS_LOOP"),
    ]
    if not pending:
        return None
    wait, variables = random.choice(pending), some_variables(random)
    match wait:
        case e.IncidentRaised():
            return i.RetryIncident(wait.id, at=now)
        case e.TaskOpened() | e.JobCreated() if wait.then == "work.done" and random.random() < 0.1:
            return i.ThrowError(wait.id, "BROKEN", at=now)
        case e.TaskOpened():
            return i.CompleteTask(wait.id, variables | {"approved": random.random() < 0.7}, at=now)
        case e.JobCreated():
            return i.CompleteJob(wait.id, None, variables, at=now)
        case e.TimerSet():
            return i.FireTimer(wait.id, at=max(now, wait.due))
        case e.SubscriptionOpened(event="signal"):
            return i.DeliverSignal(wait.name, variables, at=now)
        case e.SubscriptionOpened():
            return i.DeliverMessage(wait.id, variables, at=now)
    return i.SetVariables(variables, at=now)


def walk(random, play, length, operator=False):
    """Take random inputs, checking the rebuilt state after each. True if the case ran out of things to do."""
    run, now = play.runs[0], play.now
    for _ in range(length):
        if run.case.state.status != "running":
            break
        input = next_input(random, run.case.state, now, operator)
        if input is None:
            return True
        now = input.at + timedelta(minutes=1)
        try:
            run.take(input)
        except Refused:
            continue
        run.check()
    return False


def digest_of(steps):
    return sha256(b"".join(encode_step(input, entries) for input, entries in steps)).hexdigest()


if __name__ == "__main__":
    for line in sys.stdin:
        content, bodies = json.loads(line)
        case = Case(Library([("model.bpmn", content.encode())]).source)
        inputs = [decode_step(body.encode())[0] for body in bodies]
        print(digest_of((input, case.take(input)) for input in inputs))
