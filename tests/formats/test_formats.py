"""What earlier builds stored opens, verifies and runs to its end. The kept files are never regenerated."""

import gzip
import json
import shutil
import subprocess
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest

from audit.replay import replay_file
from kirto.engine import SEMANTICS, Case
from kirto.engine.entries import TaskOpened
from kirto.engine.inputs import CompleteTask
from kirto.ledger.export import read_export
from kirto.ledger.signing import Verifier
from kirto.record import steps_in
from tests.formats.write import settle_one_task
from tests.support.servers import Kirto

HERE = Path(__file__).parent
EXPORTS = sorted(path for path in HERE.glob("*/embedded/*.jsonl") if path.name != "trail.jsonl")


def named(path):
    return str(path.relative_to(HERE))


@pytest.mark.parametrize("path", EXPORTS, ids=named)
def test_a_kept_export_verifies_rebuilds_and_finishes(path):
    trusted = Verifier.from_jwks(path.with_name("jwks.json").read_bytes())
    verdict = replay_file(path.read_bytes(), trusted, any_build=True)
    assert verdict.outcome == ("erased" if path.stem == "erased" else "matches"), verdict.message
    if path.stem == "erased":
        return
    export = read_export(path.read_bytes())
    assert verdict.derived_links == len(export.links)
    case = Case(export.sources.__getitem__)
    steps = steps_in(export.links)
    case.absorb(entry for _, entries in steps for entry in entries)
    if path.stem.endswith("running"):
        (task,) = (wait for wait in case.state.waits.values() if isinstance(wait, TaskOpened))
        case.take(CompleteTask(task.id, {"approved": False}, at=steps[-1][0].at))
    assert case.state.status == "completed"
    assert (case.state.variables["amount"], case.state.variables["$key"]) == (Decimal("19.99"), [1, None])


@pytest.mark.parametrize("kept", sorted(path.parent for path in HERE.glob("*/*/cases.json")), ids=named)
def test_a_kept_database_opens_verifies_and_its_cases_finish(kept, tmp_path, request):
    shutil.copytree(kept / "keys", tmp_path / "data/keys")
    env = {}
    if kept.name == "postgresql":
        postgres = request.getfixturevalue("postgres")
        env["DATABASE_URL"] = postgres.new_database()
        restore = [postgres.bin / "psql", "-q", "-v", "ON_ERROR_STOP=1", env["DATABASE_URL"]]
        subprocess.run(restore, input=gzip.decompress((kept / "dump.sql.gz").read_bytes()), check=True)
    else:
        (tmp_path / "data/kirto.sqlite3").write_bytes(
            gzip.decompress((kept / "kirto.sqlite3.gz").read_bytes())
        )
    known = json.loads((kept / "cases.json").read_text())

    with closing(Kirto(tmp_path, env=env)) as server:
        server.start().adopt("root", known["token"])
        for name, case in known["cases"].items():
            if name.endswith("running"):
                settle_one_task(server, case, False)
            server.case_when(case, lambda now: now["status"] == "completed")
            verdict = server.api.post(f"/cases/{case}/replay", params={"allow_build_mismatch": True}).json()
            assert verdict["outcome"] == ("erased" if name == "erased" else "matches")
            assert verdict["derived_links"] == (0 if name == "erased" else verdict["links"])
            assert verdict["semantics"] == 1
        recalled = server.api.get("/recall", params={"kind": "decision", "key": "refundLimit"}).json()
        decided = {case for name, case in known["cases"].items() if name.startswith("review")}
        assert {each["id"] for each in recalled["results"]} == decided
        assert Decimal(str(recalled["summary"]["totals"][0]["sum"])) == len(decided) * Decimal("19.99")
        for subject, counts in (({"kind": "case", "key": "inquiry"}, (2, 1)), ({"model": "m"}, (2, 0))):
            summary = server.api.get("/recall", params=subject).json()["summary"]
            assert (summary["cases"], summary["unread"]) == counts
        root = server.api.get("/session").json()
        assert (root["workspaces"], root["user"]["roles"]) == (["default"], ["admin"])
        assert server.run("kirto", "workspaces", "add", "hr").returncode == 0
        added = server.run(
            "kirto", "users", "add", "hal", "--workspace", "hr", "--role", "auditor", "--token"
        )
        with server.client(added.stdout.splitlines()[-1]) as hal:
            for listed in ("/cases", "/models", "/gate/trail", "/gate/keys"):
                assert server.api.get(listed).json()["results"] and hal.get(listed).json()["results"] == []
        assert server.run("kirto", "audit", "verify").returncode == 0
        trail = server.run(
            "kirto-gate", "audit", "verify", kept / "trail.jsonl", "--keys", kept / "jwks.json"
        )
        assert trail.returncode == 0, trail.stdout


def test_a_kept_case_that_an_operator_migrates_goes_on_under_the_latest_semantics(tmp_path):
    kept = HERE / "1/embedded"
    shutil.copytree(kept / "keys", tmp_path / "data/keys")
    (tmp_path / "data/kirto.sqlite3").write_bytes(gzip.decompress((kept / "kirto.sqlite3.gz").read_bytes()))
    known = json.loads((kept / "cases.json").read_text())

    with closing(Kirto(tmp_path)) as server:
        server.start().adopt("root", known["token"])
        for case in (case for name, case in known["cases"].items() if name.endswith("running")):
            migrate = {"why": "Upgraded"}
            server.api.post(f"/cases/{case}/migrate", json=migrate).raise_for_status()
            assert server.api.post(f"/cases/{case}/migrate", json=migrate).status_code == 409
            settle_one_task(server, case, False)
            server.case_when(case, lambda now: now["status"] == "completed")
            export = read_export(server.api.get(f"/cases/{case}/export").content)
            semantics = [link.read_outline().semantics for link in export.links]
            assert (semantics[0], semantics[-1]) == (1, SEMANTICS)
            assert server.api.post(f"/cases/{case}/replay").json()["derived_links"] == len(semantics)
            server.api.post(f"/cases/{case}/erase", json={"why": "Asked"}).raise_for_status()
            assert server.api.post(f"/cases/{case}/replay").json()["outcome"] == "erased"
