"""Prints SpiffWorkflow's decisions a second. Arguments: the variables and the result; the DMN is on stdin."""

import json
import sys
import time
from types import SimpleNamespace

from SpiffWorkflow.bpmn.script_engine import PythonScriptEngine
from SpiffWorkflow.dmn.engine.DMNEngine import DMNEngine
from SpiffWorkflow.dmn.parser.BpmnDmnParser import BpmnDmnParser

CALLS = 100


def main() -> None:
    parser = BpmnDmnParser()
    parser.add_dmn_str(sys.stdin.read())
    reader = parser.dmn_parsers["limit"]
    reader.parse()
    engine = DMNEngine(reader.decision.decisionTables[0])
    # All that the engine asks of a task, so that no workflow is timed with it.
    workflow = SimpleNamespace(script_engine=PythonScriptEngine(), data_objects={})
    task = SimpleNamespace(data=json.loads(sys.argv[1]), workflow=workflow)
    expected = {"limit": int(sys.argv[2])}
    started = time.perf_counter()
    for _ in range(CALLS):
        assert engine.result(task) == expected
    print(CALLS / (time.perf_counter() - started))


if __name__ == "__main__":
    main()
