import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from kirto.ledger.steps import export_steps
from kirto_web.cli import app
from tests.support.bpmn import flows, model, play, tag, users


def limited(limit):
    choice = tag("exclusiveGateway", "check", default="check-paid")
    return model(
        choice,
        users("approve"),
        tag("endEvent", "paid"),
        flows(f"check >[amount > {limit}] approve > paid", "check > paid"),
    )


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "records").mkdir()
    for amount in (50, 119.99, 150):
        played = play(limited(200), amount=amount)
        export = export_steps(played.runs[0].case.state.id, played.runs[0].steps, played.library.source)
        (tmp_path / f"records/{amount:06.2f}.jsonl").write_bytes(b"".join(export.lines()))
    (tmp_path / "same.bpmn").write_bytes(limited(200))
    (tmp_path / "lower.bpmn").write_bytes(limited(100))
    (tmp_path / "other.form").write_text('{"id": "other", "components": []}')
    return tmp_path


def backtest(*arguments):
    return CliRunner().invoke(app, ["backtest", *arguments])


def test_json_has_a_line_for_each_case_and_with_takes_several_files():
    result = backtest("records", "--with", "other.form", "lower.bpmn", "--json")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert (result.exit_code, [line["outcome"] for line in lines]) == (
        1,
        ["same", "undetermined", "undetermined"],
    )
    assert all(line["case"] for line in lines)


def test_the_report_totals_the_cases_that_gain_a_task():
    lines = backtest("records", "--with", "lower.bpmn").stdout.splitlines()
    assert lines[0].endswith("'approve' is now reached. It would wait for a person to do 'approve'.")
    assert "Task added: 'approve' in 2 of the cases, amount 269.99" in lines
    assert lines[-1] == "1 same, 0 changed, 2 undetermined"


def test_an_altered_record_is_named_and_the_others_still_run(folder):
    path = folder / "records/050.00.jsonl"
    path.write_bytes(path.read_bytes().replace(b'"amount":50', b'"amount":51'))
    result = backtest("records", "--with", "same.bpmn")
    assert (result.exit_code, result.stdout) == (2, "2 same, 0 changed, 0 undetermined\n")
    assert "050.00.jsonl cannot be used" in result.stderr


@pytest.mark.parametrize("draft", ["gone.bpmn", "records", "records/050.00.jsonl"])
def test_a_draft_that_cannot_be_read_is_a_wrong_call(draft):
    assert backtest("records", "--with", draft).exit_code == 2


def test_it_runs_without_django():
    code = "import sys; sys.modules['django'] = None; from kirto_web.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "backtest", "records", "--with", "same.bpmn"], capture_output=True
    )
    assert (done.returncode, done.stdout) == (0, b"3 same, 0 changed, 0 undetermined\n")
