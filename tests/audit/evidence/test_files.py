"""The evidence holds a case's files, and says offline whether they are the ones on the record."""

import json
import sys
from base64 import b64decode, b64encode
from random import Random

import pytest
from lxml import html
from typer import Typer
from typer.testing import CliRunner

from audit.backtest.drafts import Draft
from audit.backtest.exports import backtest
from audit.evidence.bundle import read_evidence
from kirto.files.custody import store
from kirto_web import replay_cli
from kirto_web.cli import evidence as commands
from tests.support.diagrams import feel_script, process, user_task
from tests.support.files import PDF, multipart, upload, value_of

SCAN = Random(1).randbytes(2_000_000)


@pytest.fixture
def case(runtime):
    runtime.publish(process("p", user_task("a")))
    files = upload(runtime.admin, name="../Reçu <b>.pdf"), upload(runtime.admin, SCAN, "scan.bin")
    case = runtime.start("p", files=list(files), guess=value_of(b"x", "guess.pdf"))
    task = runtime.get("tasks")["results"][0]["id"]
    runtime.client.generic("POST", f"/api/v1/tasks/{task}/files", *multipart(b"Agreed", "note.txt"))
    runtime.complete(case)
    return case


def download(runtime, case, what="evidence"):
    return runtime.client.get(f"/api/v1/cases/{case}/{what}").getvalue()


@pytest.fixture
def replay(tmp_path, monkeypatch, capsys):
    def run(content):
        (tmp_path / "evidence.jsonl").write_bytes(content)
        monkeypatch.setattr(sys, "argv", ["kirto-flow-replay", str(tmp_path / "evidence.jsonl")])
        return replay_cli.main(), capsys.readouterr().out

    return run


def test_the_files_verify_offline_and_any_change_to_them_shows(runtime, case, replay):
    whole = download(runtime, case)
    status, said = replay(whole)
    assert status == 0 and "Files that match their hashes: 3" in said
    lines = whole.splitlines(keepends=True)
    pdf, *scan, note = (line for line in lines if json.loads(line)["type"] == "file")
    assert b64decode(json.loads(pdf)["base64"]) == PDF and len(scan) == 3
    added = json.dumps(
        {"type": "file", "sha256": value_of(b"x")["sha256"], "base64": "eA=="}, separators=(",", ":")
    )
    for old, new, finding in (
        (b64encode(PDF), b64encode(PDF.replace(b"1041", b"1042")), "'../Reçu <b>.pdf' was altered"),
        (scan[1], b"", "'scan.bin' was altered"),
        (note, b"", "'note.txt' is missing"),
        (note, note + added.encode() + b"\n", "not on the signed list"),
        (note, note[:-9] + b"\n", "cut short"),
        (lines[-1], b"", "cut short"),
    ):
        status, said = replay(whole.replace(old, new))
        assert status == 1 and finding in said, said


def test_the_record_holds_only_values_so_it_replays_and_is_back_tested_without_bytes(runtime, case, replay):
    export = download(runtime, case, "export")
    assert len(export) < 20_000 and replay(export)[0] == 0
    check = feel_script("b", "bytes", "sum(files.size)")
    result = backtest(read_evidence(export).export, Draft([process("p", user_task("a"), check)]))
    assert result.outcome == "changed" and result.after["bytes"] == len(PDF + SCAN)


def test_unpacking_keeps_every_file_inside_its_folder(runtime, case, tmp_path):
    (tmp_path / "e.jsonl").write_bytes(download(runtime, case))
    commands.register(app := Typer())
    ran = CliRunner().invoke(app, ["unpack", str(tmp_path / "e.jsonl"), str(tmp_path / "out")])
    assert ran.exit_code == 0, ran.output
    written = {path.name[13:]: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert written == {".._Reçu _b_.pdf": PDF, "scan.bin": SCAN, "note.txt": b"Agreed"}


def test_the_page_lists_the_files_and_a_damaged_one_is_a_finding(runtime, case, replay):
    page = html.fromstring(download(runtime, case, "evidence/page"))
    rows = [
        row.text_content()
        for row in page.xpath("//h2[.='Files']/following-sibling::div[contains(., ' bytes, ')]")
    ]
    assert rows[0].startswith("../Reçu <b>.pdf") and ["matches" in row for row in rows] == [1, 1, 0, 1]
    store().path(value_of(PDF)["sha256"]).write_bytes(b"swapped")
    assert b"is missing" in download(runtime, case, "evidence/page")
    assert replay(download(runtime, case))[0] == 1


def test_an_erased_case_has_no_files_in_its_evidence(runtime, case, replay):
    runtime.post(f"cases/{case}/erase", {"why": "Asked to"})
    content = download(runtime, case)
    assert replay(content)[0] == 0 and value_of(PDF)["sha256"].encode() not in content
