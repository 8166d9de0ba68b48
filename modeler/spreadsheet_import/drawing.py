"""The steps as BPMN. bpmn-python finds the gateways and flows; the editor lays the result out."""

import json
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lxml import etree

from kirto.engine.xml import KIRTO, Element
from modeler.decisions.grid import SheetError
from modeler.spreadsheet_import.reading import Step

BPMN = "http://www.omg.org/spec/BPMN/20100524/MODEL"
XSI = "http://www.w3.org/2001/XMLSchema-instance"
PATIENCE_SECONDS = 60
NUMBERING = "Branches go 2a, 2b; steps within one go 2a1, 2a2."


def _graph(steps: dict[str, Step]) -> dict[str, Any]:
    if find_spec("bpmn_python") is None:
        raise SheetError("This needs the extra 'spreadsheet': install Kirto with [spreadsheet].")
    last = max(int(re.split("[a-z]", order)[0]) for order in steps)
    ends = {"0": Step(0, "0", "Start"), str(last + 1): Step(0, "", "End")}
    # The library is given no activity's name, since it would take one that begins with "goto" for a jump.
    rows = {
        order: {
            "Activity": "",
            "Condition": "else" if step.condition and not step.test else step.test and f"when {order}",
            "Subprocess": "",
            "Terminated": "yes" if step.ends or step.goto else "",
        }
        for order, step in sorted(
            (ends | steps).items(), key=lambda item: re.sub("[0-9]+", lambda n: n[0].zfill(6), item[0])
        )
    }
    command = [sys.executable, "-I", str(Path(__file__).with_name("child.py"))]
    child = subprocess.run(
        command, input=json.dumps(rows), capture_output=True, text=True, timeout=PATIENCE_SECONDS
    )
    if child.returncode:
        stuck = re.search(r"look for (\w+)", child.stderr.strip().splitlines()[-1])
        place = f"after row {steps[stuck[1]].row}" if stuck and stuck[1] in steps else "at some point"
        raise SheetError(f"The order breaks off {place}. {NUMBERING}")
    graph: dict[str, Any] = json.loads(child.stdout)
    return graph


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    return etree.SubElement(
        parent, f"{{{BPMN}}}{tag}", {name: value for name, value in attributes.items() if value}
    )


def draw(steps: dict[str, Step], key: str, name: str) -> bytes:
    graph = _graph(steps)
    definitions = etree.Element(f"{{{BPMN}}}definitions", nsmap={"bpmn": BPMN, "xsi": XSI, "kirto": KIRTO})
    definitions.attrib.update({"id": "Definitions_1", "targetNamespace": "urn:kirto:models"})
    process = _add(definitions, "process", id=key, name=name, isExecutable="true")
    flows = [(source, target, steps.get(target)) for source, target in graph["flows"]]
    reached = {"0", *(target for _, target, _ in flows)}
    for each in steps.values():
        if each.order not in reached:
            raise SheetError(f"Row {each.row}: no step leads to {each.order}. {NUMBERING}")
    nodes = {
        id: _node(process, id, type, steps.get(id))
        for id, type in graph["nodes"].items()
        if (id in steps and steps[id].activity and not steps[id].goto) or (id not in steps and id in reached)
    }
    # A step with no activity only stands before a fork.
    forks = {source: target for source, target, _ in flows if source in steps and not steps[source].activity}
    for number, (source, target, step) in enumerate((each for each in flows if each[0] not in forks), 1):
        target = step.goto if step and step.goto else target
        target = forks.get(target, target)
        if target not in nodes:
            raise SheetError(f"Row {step.row if step else '?'} goes to a step that is itself a jump.")
        condition = step.condition if step else ""
        id = f"flow_{number}"
        flow = _add(
            process,
            "sequenceFlow",
            id=id,
            name=condition,
            sourceRef=f"step_{source}",
            targetRef=f"step_{target}",
        )
        if step and condition and not step.test:
            nodes[source].set("default", id)
        elif step and condition:
            expression = _add(flow, "conditionExpression", **{f"{{{XSI}}}type": "bpmn:tFormalExpression"})
            expression.text = step.test
    return etree.tostring(definitions, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _node(process: Element, id: str, type: str, step: Step | None) -> Element:
    if step is None or step.ends:
        return _add(process, type, id=f"step_{id}")
    task = _add(process, "userTask", id=f"step_{id}", name=step.activity)
    if step.notes:
        _add(task, "documentation").text = step.notes
    if step.who:
        etree.SubElement(_add(task, "extensionElements"), f"{{{KIRTO}}}userTask", candidateGroups=step.who)
    return task
