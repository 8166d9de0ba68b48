import pytest

from kirto.engine import Case, Library, Reference
from kirto.engine.entries import JobCreated
from kirto.engine.inputs import StartCase
from kirto.engine.scenarios.files import DEFAULT_START
from tests.support.bpmn import extend, model, tag


@pytest.mark.parametrize(("semantics", "jobs"), [(1, ["worker:pay"]), (2, [])])
def test_a_manual_task_runs_its_old_job_only_in_a_case_of_the_first_semantics(semantics, jobs):
    task = tag("manualTask", "pay", extend(tag("kirto:taskDefinition", type="worker:pay")))
    library = Library([("p.bpmn", model(task))])
    start = StartCase("c", Reference("process", "p"), tuple(library.latest.values()), {}, at=DEFAULT_START)
    entries = Case(library.source, None, semantics).take(start)
    assert [each.type for each in entries if isinstance(each, JobCreated)] == jobs
