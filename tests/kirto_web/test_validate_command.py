import json

import pytest
from typer.testing import CliRunner

from kirto_web.cli import app
from tests.support.approvals import pay
from tests.support.bpmn import definitions, flows, model, process, tag, users
from tests.support.diagrams import service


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
    assert "only a server knows" in good.pop("unchecked")[-1]
    assert good == {"file": "good.bpmn", "read": True, "flow_nodes": 2, "problems": []}
    assert (java["read"], torn["read"]) == (True, False)
    assert java["problems"][0].keys() == {"severity", "element", "line", "message"}


def messages(*arguments):
    lines = map(json.loads, validate(*arguments, "--json").output.splitlines())
    return [(line["file"], each["severity"], each["message"]) for line in lines for each in line["problems"]]


def test_what_a_file_names_is_looked_for_among_the_others(tmp_path):
    (tmp_path / "asks.bpmn").write_bytes(
        definitions(process("asks", tag("userTask", "a", kirto_form="leave")))
    )
    (tmp_path / "leave.form").write_text('{"id": "leave", "components": []}')
    assert messages("asks.bpmn") == messages("asks.bpmn", "leave.form", "--complete") == []
    ((file, severity, message),) = messages("asks.bpmn", "good.bpmn")
    assert (file, severity, message[:37]) == ("asks.bpmn", "warning", "form 'leave' is not among these files")
    assert validate("asks.bpmn", "good.bpmn").exit_code == 0
    assert validate("asks.bpmn", "--complete").exit_code == 1


def test_two_files_with_one_id_are_told_apart():
    assert ("java.bpmn", "warning", "process 'p' is also defined in good.bpmn") in messages(
        "good.bpmn", "java.bpmn"
    )


def test_the_modelers_own_checks_need_no_server(tmp_path):
    (tmp_path / "pays.bpmn").write_bytes(model(pay(amount="5")))
    ((_, severity, message),) = messages("pays.bpmn")
    assert (severity, "approval" in message) == ("warning", True)
    (tmp_path / "pays.bpmn").write_bytes(model(service("x", "http:request", connection="bank", metod="PUT")))
    assert "did you mean 'method'" in messages("pays.bpmn")[0][2]
