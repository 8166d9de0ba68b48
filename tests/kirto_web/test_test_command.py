import pytest
from typer.testing import CliRunner

from audit.replay import replay_file
from kirto.ledger.keys import Keyring
from kirto_web.cli import app
from tests.support.bpmn import boundary, extend, flows, model, on, tag, users

PASSES = "name: Done\nmodels: [m.bpmn]\nstart: p\nsteps: [{complete: a}, {expect: {status: completed}}]\n"
FAILS = "name: Hasty\nmodels: [m.bpmn]\nstart: p\nsteps: [{expect: {status: completed}}]\n"
DECISION = """<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/"
name="sum" namespace="urn:sum">
<decision id="sum" name="sum"><literalExpression><text>"a" + "b"</text></literalExpression>
</decision></definitions>"""
TCK = """<testCases xmlns="http://www.omg.org/spec/DMN/20160719/testcase"
xmlns:xsd="http://www.w3.org/2001/XMLSchema"
xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><modelName>sum.dmn</modelName><testCase id="1">
<resultNode name="sum"><expected><value xsi:type="xsd:string">ab</value></expected>
</resultNode></testCase></testCases>"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "m.bpmn").write_bytes(model(users("a")))
    (tmp_path / "a.scenario.yaml").write_text(f"{PASSES}---\n{PASSES}")
    (tmp_path / "sum.dmn").write_text(DECISION)
    (tmp_path / "sum-test-01.xml").write_text(TCK)
    return tmp_path


def run(*arguments):
    result = CliRunner().invoke(app, ["test", *map(str, arguments)])
    return result.exit_code, result.output.splitlines()


def test_scenarios_and_decision_tests_are_counted_and_each_record_replays(folder, monkeypatch):
    monkeypatch.setenv("KIRTO_DATA_DIR", str(folder / "data"))
    status, (hint, total) = run(folder, "--records", folder / "out")
    assert (status, total) == (0, "3 passed, 0 failed")
    assert "--any-signer" in hint and not (folder / "data").exists()
    keyring = Keyring(folder / "data/keys")
    keyring.signer()
    assert run(folder, "--records", folder / "out") == (0, ["3 passed, 0 failed"])
    records = sorted((folder / "out").glob("*.jsonl"))
    assert [replay_file(path.read_bytes(), keyring.verifier()).matches for path in records] == [True, True]


def test_a_failure_names_its_scenario_and_step(folder):
    (folder / "b.scenario.yaml").write_text(FAILS)
    status, lines = run(folder)
    assert (status, lines[-1]) == (1, "3 passed, 1 failed")
    assert lines[0].endswith("b.scenario.yaml: Hasty")
    assert lines[1].strip() == "step 1: expected the status completed, found running"


def test_an_unreadable_file_is_counted_and_the_rest_still_run(folder):
    (folder / "0.scenario.yaml").write_text("steps: [")
    status, lines = run(folder)
    assert (status, lines[-1]) == (2, "3 passed, 1 failed")


def test_a_path_with_no_tests_is_a_wrong_call(tmp_path):
    assert run(tmp_path)[0] == run(tmp_path / "gone")[0] == 2


def test_a_task_fails_only_as_it_could_in_a_real_case(tmp_path):
    inputs = {"url": "https://bank.example/pay", "errors": '={"404": "UNKNOWN"}'}
    written = (tag("kirto:input", name=name, value=value) for name, value in inputs.items())
    pay = tag("serviceTask", "pay", extend(tag("kirto:taskDefinition", None, *written, type="http:request")))
    caught = boundary("failed", "pay", on("error"))
    (tmp_path / "p.bpmn").write_bytes(model(tag("startEvent", "s"), pay, caught, flows("s > pay")))
    scenario = "name: {0}\nmodels: [p.bpmn]\nstart: p\nsteps: [{{fail: pay, code: {0}}}]\n"
    (tmp_path / "p.scenario.yaml").write_text("---\n".join(map(scenario.format, ("UNKNOWN", "DECLINED"))))
    output = "\n".join(run(tmp_path)[1])
    assert "cannot end with the error DECLINED; it can end with UNKNOWN" in output
    assert "1 passed, 1 failed" in output


def test_a_persons_task_may_stand_for_work_that_fails(tmp_path):
    caught = boundary("failed", "a", on("error"))
    (tmp_path / "m.bpmn").write_bytes(model(tag("startEvent", "s"), users("a"), caught, flows("s > a")))
    (tmp_path / "m.scenario.yaml").write_text(PASSES.replace("complete: a", "fail: a, code: LOST"))
    assert run(tmp_path)[0] == 0
