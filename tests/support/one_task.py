"""A process of one service task, run on the engine with real connectors and one attempt per job."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from io import BytesIO
from xml.sax.saxutils import quoteattr

from audit.raw_replies import misread
from kirto.connectors import Succeeded, prepare
from kirto.connectors.performing import perform
from kirto.engine import Case, Library, Reference
from kirto.engine.codec import decode_step, encode_step
from kirto.engine.entries import JobCreated, TaskOpened, TimerSet
from kirto.engine.inputs import (
    CompleteJob,
    CompleteTask,
    FailJob,
    FireTimer,
    SetVariables,
    StartCase,
    ThrowError,
)
from kirto.engine.operations import MigrateCase
from kirto.engine.semantics import SEMANTICS
from kirto.engine.values import normalize
from kirto.engine.values.files import File
from kirto.files.sources import ScratchFiles

PROCESS = """<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:kirto="urn:kirto:flow:1">
<process id="p"><startEvent id="start"/><sequenceFlow id="f1" sourceRef="start" targetRef="work"/>
<serviceTask id="work"><extensionElements><kirto:taskDefinition type="{type}">{inputs}
<kirto:output name="result"/></kirto:taskDefinition>{mappings}</extensionElements></serviceTask>
<sequenceFlow id="f2" sourceRef="work" targetRef="end"/><endEvent id="end"/>{boundary}
</process></definitions>"""
MAPPING = (
    """<ioMapping xmlns="http://camunda.org/schema/zeebe/1.0"><input target="{}" source={}/></ioMapping>"""
)
BOUNDARY = """<boundaryEvent id="caught" attachedToRef="work">
<errorEventDefinition errorRef="{}"/></boundaryEvent>
<sequenceFlow id="f3" sourceRef="caught" targetRef="handle"/><userTask id="handle"/>"""


class OneTask:
    semantics = SEMANTICS

    def __init__(
        self,
        type,
        inputs,
        *definitions,
        variables=None,
        catches=None,
        secret=None,
        semantics=SEMANTICS,
        mapped=None,
        attached=None,
    ):
        """`attached` gives further variables, each as the name and the content of a file."""
        self.files = ScratchFiles()
        variables = (variables or {}) | {
            variable: self.files.add(name, BytesIO(content)).value
            for variable, (name, content) in (attached or {}).items()
        }
        written = "".join(
            f'<kirto:input name="{name}" value={quoteattr(text)}/>' for name, text in inputs.items()
        )
        mappings = "".join(MAPPING.format(name, quoteattr(text)) for name, text in (mapped or {}).items())
        process = PROCESS.format(
            type=type, inputs=written, mappings=mappings, boundary=BOUNDARY.format(catches) if catches else ""
        )
        self.library = Library()
        for one in definitions:
            kind = "agent" if "provider" in one else "connection"
            assert not self.library.add(f"{one['name']}.{kind}.json", json.dumps(one).encode()).errors
        assert not self.library.add("p.bpmn", process.encode()).errors
        self.semantics = semantics
        self.case, self.steps, self.secret = Case(self.library.source, semantics=semantics), [], secret
        self.now = datetime.now(UTC)
        root = Reference("process", "p")
        self.take(StartCase, "case-1", root, self.library.pins(root), normalize(variables), by="starter")

    def take(self, kind, *fields, **named):
        input = kind(*fields, at=self.now, **named)
        self.steps.append(encode_step(input, self.case.take(input)))

    def waiting(self, kind):
        return [wait for wait in self.case.state.waits.values() if isinstance(wait, kind)]

    @property
    def jobs(self):
        held = {incident.job for incident in self.case.state.incidents.values()}
        return [job for job in self.waiting(JobCreated) if job.id not in held]

    @property
    def tasks(self):
        return self.waiting(TaskOpened)

    @property
    def incidents(self):
        return [incident.code for incident in self.case.state.incidents.values()]

    @property
    def result(self):
        return self.case.state.variables.get("result")

    def entries(self, kind):
        return [entry for step in self.steps for entry in decode_step(step)[1] if isinstance(entry, kind)]

    def call(self, job=None):
        return replace(prepare(job or self.jobs[0], self.case.state, self.case.models), files=self.files)

    def content(self, file):
        with self.files.open(File.of(file)) as content:
            return content.read()

    def attempt(self, job=None):
        call = self.call(job)
        return perform(call, self.secret if call.secret_ref else None)

    def settle(self, job):
        outcome = self.attempt(job)
        if isinstance(outcome, Succeeded):
            self.take(CompleteJob, job.id, outcome.result, notes=outcome.notes)
        elif outcome.business:
            self.take(ThrowError, job.id, outcome.code, outcome.message, notes=outcome.notes)
        else:
            code = "OUTCOME_UNKNOWN" if outcome.outcome_unknown else outcome.code
            self.take(FailJob, job.id, code, outcome.message, notes=outcome.notes)

    def run(self):
        """Settles jobs until none is left, restarting from the record after each."""
        while self.jobs:
            self.settle(self.jobs[0])
            self.case = self.checked()
        return self

    def decide(self, task, approved, reason="", by="reviewer"):
        self.take(CompleteTask, task.id, {"approved": approved, "reason": reason}, by=by)
        return self

    def set(self, **variables):
        self.take(SetVariables, variables)
        return self

    def migrate(self):
        self.take(MigrateCase, self.case.state.pins, semantics=SEMANTICS)
        return self

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)
        for timer in self.waiting(TimerSet):
            if timer.due <= self.now:
                self.take(FireTimer, timer.id)

    def checked(self):
        """The case as rebuilt from its record, which must also replay to the same bytes."""
        rebuilt, replayed = (Case(self.library.source, semantics=self.semantics) for _ in range(2))
        for step in self.steps:
            input, entries = decode_step(step)
            rebuilt.absorb(entries)
            assert misread(replayed, input) is None
            assert encode_step(input, replayed.take(input)) == step
        assert rebuilt.state == self.case.state
        return rebuilt
