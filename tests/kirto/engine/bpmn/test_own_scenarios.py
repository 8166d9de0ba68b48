from pathlib import Path

from benchmarks.conformance import scenarios
from kirto.engine import read_document
from kirto.engine.bpmn.language import PROCESSORS
from kirto.engine.bpmn.reading.events import ALLOWED

FOLDER = Path(__file__).parent / "scenarios"


def test_every_scenario_passes_and_replays():
    outcomes = list(scenarios(FOLDER))
    assert len(outcomes) > 50
    assert [outcome for outcome in outcomes if outcome[1]] == []


def test_the_models_can_be_published_and_use_every_element_and_trigger():
    documents = [read_document(path.name, path.read_bytes()) for path in FOLDER.rglob("*.bpmn")]
    assert [problem for document in documents for problem in document.errors] == []
    elements = [e for d in documents for each in d.definitions for e in each.model.elements.values()]
    assert {element.type for element in elements} >= set(PROCESSORS)
    kinds = {trigger.kind for element in elements for trigger in element.triggers}
    assert kinds == {kind for allowed in ALLOWED.values() for kind in allowed}
