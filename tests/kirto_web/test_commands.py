"""Deploying, the live stream and the audit commands, against a real server."""

import json
import shlex
import sqlite3

import httpx2
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.inbox import form_file, process_file, user_task
from tests.support.servers import Kirto


@pytest.fixture(scope="module")
def kirto(tmp_path_factory):
    server = Kirto(tmp_path_factory.mktemp("commands")).start()
    server.deploy(process_file("a > b", user_task("a"), user_task("b")))
    yield server
    server.close()


def complete(kirto, case):
    (task,) = kirto.api.get("/tasks", params={"case": case}).json()["results"]
    assert kirto.api.post(f"/tasks/{task['id']}/complete", json={"variables": {}}).status_code == 200


def test_the_first_start_prints_a_link_and_serves_the_app_under_a_strict_policy(kirto):
    assert "/signin#" in kirto.printed_link()
    page = httpx2.get(f"{kirto.url}/cases/anything", trust_env=False)
    assert page.status_code == 200
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    missing = kirto.api.get("/cases/")
    assert (missing.status_code, missing.headers["Content-Type"]) == (404, "application/problem+json")


def test_deploy_publishes_a_folder_over_http_or_on_the_servers_own_data(kirto, tmp_path):
    token = kirto.api.headers["Authorization"].split()[1]
    for version, flags in enumerate((["--url", kirto.url, "--token", token], []), 1):
        name, content = process_file("a", user_task("a", f"Version {version}"), key="deployed")
        (tmp_path / name).write_bytes(content)
        done = kirto.run("kirto", "deploy", tmp_path, *flags)
        assert (done.returncode, done.stdout) == (0, f"process deployed: version {version}\n")
    assert kirto.api.get(f"/cases/{kirto.start_case('deployed')}").json()["version"] == 2

    (tmp_path / name).write_bytes(b"<definitions>\n<oops")
    done = kirto.run("kirto", "deploy", tmp_path, "--url", kirto.url, "--token", token)
    assert (done.returncode, "deployed.bpmn:2: error" in done.stdout) == (1, True)


@pytest.mark.long
def test_deploy_replaces_another_file_only_when_told_to(kirto, tmp_path):
    token = kirto.api.headers["Authorization"].split()[1]
    kirto.deploy(form_file("shared"))
    holder = "shared.form"
    for number, flags in enumerate((["--url", kirto.url, "--token", token], []), 2):
        file = tmp_path / f"team {number}.form"
        file.write_bytes(form_file("shared", {"type": "textfield", "key": f"field{number}"})[1])
        refused = kirto.run("kirto", "deploy", file, *flags)
        assert (refused.returncode, f"add --replaces {shlex.quote(holder)}\n" in refused.stdout) == (1, True)
        done = kirto.run("kirto", "deploy", file, *flags, "--replaces", holder)
        assert (done.returncode, done.stdout) == (0, f"form shared: version {number}\n")
        holder = file.name


def test_deploy_retires_the_id_that_a_file_had(kirto, tmp_path):
    token = kirto.api.headers["Authorization"].split()[1]
    kirto.deploy(process_file("a", user_task("a"), key="former"))
    file = tmp_path / "former.bpmn"
    file.write_bytes(process_file("a", user_task("a"), key="latter")[1])
    flags = "--url", kirto.url, "--token", token, "--retires", "process:former"
    assert kirto.run("kirto", "deploy", file, *flags).returncode == 0
    live = {each["key"] for each in kirto.api.get("/definitions").json()["results"]}
    assert live & {"former", "latter"} == {"latter"}


def test_a_stream_resumes_after_a_link_and_then_goes_live(kirto):
    case = kirto.start_case("p")
    complete(kirto, case)
    address = f"ws://127.0.0.1:{kirto.port}/ws/cases/{case}?after=1"
    with pytest.raises(InvalidStatus):
        connect(address, proxy=None)
    with connect(
        address, additional_headers={"Authorization": kirto.api.headers["Authorization"]}, proxy=None
    ) as stream:
        assert json.loads(stream.recv(30))["seq"] == 2
        complete(kirto, case)
        live = json.loads(stream.recv(30))
    assert (live["seq"], live["entries"][-1]) == (3, {"kind": "CaseEnded", "status": "completed"})


def test_records_verify_across_a_rotation_and_an_altered_one_is_found(kirto, tmp_path):
    case = kirto.start_case("p", {"amount": 100})
    assert kirto.run("kirto", "audit", "rotate-keys").returncode == 0
    complete(kirto, case)
    (tmp_path / "checkpoint").write_bytes(kirto.api.get("/checkpoint").content)
    checked = kirto.run("kirto", "audit", "verify", "--checkpoint", tmp_path / "checkpoint")
    assert (checked.returncode, checked.stdout.endswith("checked, 0 findings\n")) == (0, True)
    assert kirto.run("kirto-flow-replay", "--case", case).returncode == 0

    with sqlite3.connect(kirto.folder / "data/kirto.sqlite3") as database:
        database.execute("DROP TRIGGER ledger_link_update")
        forged = "CAST(replace(CAST(body AS TEXT), ':100', ':900') AS BLOB)"
        database.execute(f"UPDATE ledger_link SET body = {forged} WHERE chain = ? AND seq = 1", [case])
    checked = kirto.run("kirto", "audit", "verify")
    assert (checked.returncode, f"case {case}: link 1 was altered" in checked.stdout) == (1, True)
    assert kirto.api.post(f"/cases/{case}/replay").json()["outcome"] == "altered"
