"""SpiffWorkflow's side of benchmarks/engine.py. Given MODEL CASES TASKS, it prints cases per CPU second."""

import sys
from time import process_time

from SpiffWorkflow.bpmn.parser.BpmnParser import BpmnParser
from SpiffWorkflow.bpmn.specs.defaults import NoneTask
from SpiffWorkflow.bpmn.workflow import BpmnWorkflow


def main(model: str, cases: int, tasks: int) -> None:
    parser = BpmnParser()
    parser.add_bpmn_file(model)
    spec = parser.get_spec("p")
    # It takes a plain task for a manual one, where Kirto lets it pass.
    for task_spec in spec.task_specs.values():
        task_spec.manual = False

    def run() -> BpmnWorkflow:
        workflow = BpmnWorkflow(spec)
        workflow.get_tasks()[0].set_data(amount=150)
        workflow.do_engine_steps()
        assert workflow.is_completed()
        return workflow

    for _ in range(cases // 10):
        run()
    started = process_time()
    for _ in range(cases):
        workflow = run()
    seconds = process_time() - started
    assert sum(isinstance(task.task_spec, NoneTask) for task in workflow.get_tasks()) == tasks
    print(cases / seconds)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
