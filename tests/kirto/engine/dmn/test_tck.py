import pytest

from kirto.engine.dmn.tck import is_test_file, run_file
from tests.support.dmn import decision, definitions, literal


def test_the_public_suite_passes_but_for_its_calls_of_java(corpora):
    files = [path for path in sorted((corpora / "dmn-tck").rglob("*.xml")) if is_test_file(path)]
    outcomes = [(path, outcome) for path in files for outcome in run_file(path)]
    misses = [(path, outcome) for path, outcome in outcomes if outcome.failure]
    assert [
        (path.name, o.name, o.failure) for path, o in misses if "does not run Java" not in o.failure
    ] == []
    assert not any("level-2" in str(path) for path, _ in misses)
    assert len(misses) < len(outcomes) / 100


@pytest.mark.parametrize(
    ("expression", "expected", "passes"),
    [
        ("1 / 3", '<value xsi:type="xsd:decimal">0.333333333</value>', True),
        ("1 / 3", '<value xsi:type="xsd:decimal">0.3333333</value>', False),
        ("1", '<value xsi:type="xsd:boolean">true</value>', False),
        ('"1"', '<value xsi:type="xsd:decimal">1</value>', False),
        ('"2030-01-31"', '<value xsi:type="xsd:date">2030-01-31</value>', False),
        ('@"10:00:00Z"', '<value xsi:type="xsd:time">11:00:00+01:00</value>', False),
        ("[1]", '<value xsi:type="xsd:decimal">1</value>', False),
        ("{a: null, b: 1}", '<component name="a"><value xsi:nil="true"/></component>', False),
        ("1 / 0", '<value xsi:nil="true"/>', True),
        ("1 +", '<value xsi:nil="true"/>', False),
        ("1", '<value xsi:type="xsd:decimal">one</value>', False),
    ],
)
def test_values_are_compared_strictly_and_what_cannot_run_fails(tmp_path, expression, expected, passes):
    (tmp_path / "m.dmn").write_bytes(definitions(decision("d", literal(expression))))
    (path := tmp_path / "m-test-01.xml").write_text(
        '<testCases xmlns="http://www.omg.org/spec/DMN/20160719/testcase"'
        ' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><modelName>m.dmn</modelName>'
        f'<testCase id="1"><resultNode name="d"><expected>{expected}</expected></resultNode>'
        "</testCase></testCases>"
    )
    assert [outcome.failure is None for outcome in run_file(path)] == [passes]
    (tmp_path / "m.dmn").unlink()
    assert "m.dmn cannot be read" in run_file(path)[0].failure
