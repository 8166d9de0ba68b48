import json

import pytest
from typer.testing import CliRunner

from kirto_web.cli import app
from tests.support.bpmn import flows, model, tag, users


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good.bpmn").write_bytes(model(users("a b"), flows("a > b")))
    (tmp_path / "java.bpmn").write_bytes(model(tag("serviceTask", "pay", flowable_class="com.acme.Pay")))
    (tmp_path / "torn.bpmn").write_bytes(b"<definitions>\n<process")


def validate(*arguments):
    return CliRunner().invoke(app, ["validate", *arguments])


@pytest.mark.parametrize(
    ("file", "status", "said"),
    [
        ("good.bpmn", 0, "good.bpmn: no problems"),
        ("java.bpmn", 1, "java.bpmn:2: error [pay]: 'com.acme.Pay' is Java code"),
        ("torn.bpmn", 2, "torn.bpmn:2: error: the file is not well-formed"),
        ("gone.bpmn", 2, "No such file"),
    ],
)
def test_the_exit_status_tells_a_finding_from_an_unreadable_file(file, status, said):
    result = validate(file)
    assert result.exit_code == status
    assert said in result.output


def test_json_has_one_line_for_each_file_of_a_folder():
    good, java, torn = map(json.loads, validate(".", "--json").output.splitlines())
    assert good == {"file": "good.bpmn", "read": True, "flow_nodes": 2, "problems": []}
    assert (java["read"], torn["read"]) == (True, False)
    assert java["problems"][0].keys() == {"severity", "element", "line", "message"}
