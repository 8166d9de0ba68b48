from datetime import UTC, datetime, timedelta
from pathlib import Path

from lxml import html
from msgspec.structs import replace

from audit.backtest.comparison import Comparison
from audit.backtest.drafts import Draft
from audit.backtest.original import Original
from audit.backtest.rerun import Rerun
from audit.backtest.to_scenario import scenario_of
from audit.evidence import page
from audit.evidence.bundle import Evidence
from audit.evidence.crosscheck import compare
from cases.plans.mplp.export import documents_of, traced
from kirto.engine import Library, Reference
from kirto.engine.entries import JobCreated, TaskOpened, TimerSet, WaitWithdrawn
from kirto.engine.inputs import (
    CancelCase,
    CompleteJob,
    CompleteTask,
    FailJob,
    FireTimer,
    RetryIncident,
    StartCase,
)
from kirto.engine.operations import MigrateCase
from kirto.gate.trail.calls import Call
from kirto.gate.trail.records import CallDecided, Claim
from kirto.ledger.export import read_export
from kirto.ledger.steps import Recording
from kirto.record import Record, steps_in
from kirto.record.outlines import visits_in
from tests.support import dmn
from tests.support.bpmn import boundary, definitions, extend, flows, model, process, tag, timer

KEPT = Path(__file__).parents[2] / "formats/1/embedded"
START = datetime(2030, 1, 1, tzinfo=UTC)
P = Reference("process", "p")


def service(id, **attributes):
    return tag("serviceTask", id, extend(tag("kirto:taskDefinition", type="worker:pay")), **attributes)


PAYING = model(
    tag("startEvent", "start"),
    service("pay", name="Pay"),
    boundary("late", "pay", timer("PT1H")),
    tag("userTask", "chase", name="Chase"),
    flows("start > pay", "late > chase"),
)


class Run:
    """A case in memory, which takes one input each hour."""

    def __init__(self, content, *files, **variables):
        self.library = Library([("p.bpmn", content), *files])
        self.recording = Recording(self.library.source)
        self.steps = self.recording.steps
        self.take(StartCase, "case-1", P, self.library.pins(P), variables)

    def at(self):
        return START + timedelta(hours=len(self.steps))

    def take(self, kind, *fields, **named):
        self.recording.take(kind(*fields, at=self.at(), **named))

    def open(self, kind):
        return next(id for id, wait in self.recording.case.state.waits.items() if isinstance(wait, kind))

    def migrate(self, *files, **mapping):
        for file in files:
            self.library.add(*file)
        self.take(MigrateCase, self.library.pins(P), mapping, by="olga")

    @property
    def record(self):
        return Record(self.steps, self.library.source)

    @property
    def evidence(self):
        return Evidence(self.recording.export(), [], None)

    def told(self):
        evidence = self.evidence
        return [
            each.text_content()
            for each in html.fromstring(page.render(evidence, page.checked(evidence, None))).find_class(
                "event"
            )
        ]


def test_a_job_has_each_of_its_results_and_the_incident_between_them_who_resolved_it():
    run = Run(PAYING)
    job = run.open(JobCreated)
    run.take(FailJob, job, "OUTCOME_UNKNOWN")
    run.take(RetryIncident, *run.recording.case.state.incidents, by="olga")
    run.take(CompleteJob, job, "paid")
    record = run.record
    wait, (incident,) = record.waits[job], record.incidents.values()
    assert [type(result) for result in wait.results] == [FailJob, CompleteJob]
    assert (wait.opened.link, wait.closed.link, record.status) == (1, 4, "completed")
    assert (incident.opened.link, incident.closed.input.by) == (2, "olga")
    element = record.run_of(wait.closing)
    assert (element.opening.element, element.model, element.closed.link) == ("pay", P, 4)


def test_time_never_goes_back_although_a_clock_did():
    run = Run(PAYING)
    run.recording.take(CancelCase(at=START - timedelta(seconds=2), by="olga"))
    ended = run.record.ended
    assert (ended.time, ended.input.at) == (START, START - timedelta(seconds=2))


def test_a_result_that_comes_after_the_case_has_ended_finds_its_job_and_changes_no_reading():
    run = Run(PAYING)
    job = run.open(JobCreated)
    run.take(FireTimer, run.open(TimerSet))
    run.take(CompleteTask, run.open(TaskOpened), by="ann")
    sources = run.library.source

    def readings():
        return (
            documents_of(traced(run.steps, sources)),
            scenario_of("Late", run.steps, sources),
            Comparison(Rerun(Original(run.steps, sources), Draft(()))).result(),
        )

    before = readings()
    run.steps.append((CompleteJob(job, "paid", at=run.at()), []))
    record = run.record
    wait = record.waits[job]
    assert [result.result for result in wait.results] == ["paid"]
    assert isinstance(wait.closing, WaitWithdrawn) and wait.closed_before(record.steps[-1])
    assert (record.status, record.ended.link) == ("completed", 3)
    assert readings() == before


def test_some_links_can_be_read_without_the_rest():
    run = Run(PAYING)
    run.take(FireTimer, run.open(TimerSet))
    run.take(CompleteTask, run.open(TaskOpened), by="ann")
    (task,) = Record(run.steps[1:], run.library.source, [2, 3]).waits.values()
    assert (task.opening.name, task.closed.link, task.closed.input.by) == ("Chase", 3, "ann")


def test_an_agents_run_in_a_kept_record_has_its_start_its_turns_and_its_end():
    export = read_export((KEPT / "agent-finished.jsonl").read_bytes())
    ((run,),) = Record(steps_in(export.links), export.sources.__getitem__).agent_runs.values()
    assert [turn.turn for turn in run.turns] == [*range(1, run.end.turns + 1)] != []
    assert run.start.element == run.end.element and run.began.link < run.ended.link


def test_an_erased_record_has_no_steps_but_its_outlines_still_tell_the_visits():
    links = read_export((KEPT / "erased.jsonl").read_bytes()).links
    assert steps_in(links) == []
    visits = visits_in((link.outline, link.body) for link in links)
    assert visits and all(each.began <= each.ended for same in visits.values() for each in same)


def test_evidence_quotes_the_name_and_the_rule_of_the_version_then_in_force():
    def files(name, limit):
        steps = (
            tag("businessRuleTask", "decide", camunda_decisionRef="limit", camunda_resultVariable="limit"),
            service("pay", name=name),
            tag("userTask", "check"),
        )
        table = dmn.table("tier -> limit", f"- -> {limit}")
        return (
            (
                "p.bpmn",
                model(tag("startEvent", "start"), *steps, flows("start > decide > pay > check > decide")),
            ),
            ("limit.dmn", dmn.definitions(dmn.decision("limit", table))),
        )

    first = files("Pay", 100)
    run = Run(first[0][1], first[1], tier="gold")
    run.take(CompleteJob, run.open(JobCreated))
    run.migrate(*files("Pay twice as much", 200))
    run.take(CompleteTask, run.open(TaskOpened))
    run.take(CompleteJob, run.open(JobCreated))
    told = run.told()
    assert ["limit is 100" in each for each in told if "applied rule" in each] == [True, False]
    assert [each.partition(":")[0] for each in told if " ran" in each] == ["Pay", "Pay twice as much"]


def test_a_called_process_may_use_its_callers_ids_for_other_things():
    call = tag("callActivity", "work", calledElement="q", name="Delegate")
    run = Run(
        definitions(process("p", tag("startEvent", "start"), call, flows("start > work"))),
        (
            "q.bpmn",
            definitions(
                process("q", tag("startEvent", "start"), service("work", name="Pay"), flows("start > work"))
            ),
        ),
    )
    record = run.record
    names = [
        record.name_of(each.opening, each.opened)
        for each in record.runs.values()
        if each.opening.element == "work"
    ]
    assert names == ["Delegate", "Pay"]


def test_a_call_that_is_sent_after_its_element_was_renamed_agrees_with_the_trail():
    run = Run(PAYING)
    job = run.open(JobCreated)
    run.migrate(("p.bpmn", PAYING.replace(b'"pay"', b'"settle"')), pay="settle")
    run.take(CompleteJob, job, notes={"trail": "t1"})
    decided = CallDecided(id="t1", hop="mcp", method="tools/call", salt="")

    def remarks(step):
        call = Call(START, replace(decided, claim=Claim("case-1", step, str(job))))
        return [remark.kind for remark in compare(run.evidence, {"t1": call}).remarks]

    assert [remarks(step) for step in ("pay", "settle", "chase")] == [[], [], ["differs"]]
