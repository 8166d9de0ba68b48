from random import Random

from benchmarks.conformance import interchange
from kirto.engine import Library
from kirto.engine.scenarios import Play
from tests.support.random_processes import walk


def test_every_vendors_file_is_read_with_its_flow_nodes_or_refused_by_line(corpora):
    outcomes = list(interchange(corpora / "miwg"))
    assert len(outcomes) > 500
    assert [outcome for outcome in outcomes if outcome[1]] == []


def test_the_reference_models_can_be_played_and_what_cannot_run_is_a_named_incident(corpora):
    codes = set()
    for path in sorted((corpora / "miwg/Reference").glob("*.bpmn")):
        library = Library([(path.name, path.read_bytes())])
        for reference in library.latest:
            play = Play(library, reference.key, checked=True)
            walk(Random(1), play, 30)
            codes |= {incident.code for incident in play.runs[0].case.state.incidents.values()}
    assert "ELEMENT_UNSUPPORTED" in codes
    assert "ENGINE_ERROR" not in codes
