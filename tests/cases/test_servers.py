"""Real processes, in both ways to run. Production runs the commands of docker-compose.yml."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import partial
from pathlib import Path
from queue import Queue

import httpx2
import pytest
import redis
import yaml

from kirto.engine.values import dumps, loads
from tests.support.diagrams import (
    agent,
    catch,
    connection,
    message,
    process,
    request,
    service,
    timer,
    user_task,
)
from tests.support.far_ends import Reply, calls, says
from tests.support.mplp import proposes
from tests.support.refunds import example_servers, refund_files
from tests.support.servers import BIN, Kirto, Process, Redis, free_port, listening, until

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
ODD = "nul \0 \uffff 𝒳 עברית é\u0301 '\"%\\"


def run_service(kirto, name, port=None):
    """A service's command, with the container's address, port and paths replaced by the test's."""
    here = {
        "0.0.0.0": "127.0.0.1",
        "8000": port,
        "/tmp/heartbeat": kirto.folder / f"{name}.heartbeat",
        "/etc/kirto/gate.yaml": ROOT / "docker/gate.yaml",
    }
    program, *arguments = (here.get(part, part) for part in SERVICES[name]["command"])
    return Process([BIN / program, *arguments], kirto.folder / f"{name}.log", env=kirto.env)


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    kirto = Kirto(tmp_path_factory.mktemp("embedded"))
    yield kirto.start()
    kirto.close()


@pytest.fixture(scope="module")
def deployed(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("deployed")
    broker = Redis(folder).start()
    kirto = Kirto(
        folder,
        env={"DATABASE_URL": postgres.new_database(), "REDIS_URL": broker.url, "KIRTO_LEASE_SECONDS": "3"},
    )
    try:
        migration = run_service(kirto, "migrate").start()
        assert migration.popen.wait() == 0, migration.output()
        kirto.command = run_service(kirto, "web", kirto.port).command
        kirto.workers += [run_service(kirto, name).start() for name in ("worker", "sweeper")]
        yield kirto.start()
    finally:
        kirto.close()
        broker.kill()


@pytest.fixture(params=["embedded", "deployed"])
def kirto(request):
    return request.getfixturevalue(request.param)


def at_once(times, function):
    start = threading.Barrier(times)

    def run(number):
        start.wait()
        return function(number)

    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(run, range(times)))


def ended(kirto, case):
    return kirto.case_when(case, lambda seen: seen["status"] != "running" or seen["incidents"])


def only_task(kirto, case):
    (task,) = until(lambda: kirto.api.get(f"/tasks?case={case}").json()["results"], "a task")
    return task


def test_a_refund_runs_end_to_end_with_exact_numbers_and_any_text(kirto, tmp_path):
    with example_servers(tmp_path) as url:
        kirto.deploy(*refund_files(url).items())
        variables = {"orderId": "A-1001", "amount": Decimal("219.99"), "claim": f"It arrived broken {ODD}"}
        body = dumps({"definition": "refund", "variables": variables, "business_key": ODD})
        case = kirto.api.post("/cases", content=body, headers={"Content-Type": "application/json"}).json()[
            "id"
        ]
        task = only_task(kirto, case)
        assert task["element"] == "approve"
        done = kirto.approver.post(f"/tasks/{task['id']}/complete", json={"variables": {"approved": True}})
        assert done.status_code == 200, done.text
        assert ended(kirto, case)["status"] == "completed"
        (payment,) = httpx2.get(f"{url}/payments/refunds", trust_env=False).json()

    finished = loads(kirto.api.get(f"/cases/{case}").content)
    assert finished["variables"].items() >= {**variables, "paymentId": payment["id"]}.items()
    assert (payment["amount"], payment["requests"], finished["business_key"]) == ("219.99", 1, ODD)
    (tmp_path / "record.jsonl").write_bytes(kirto.api.get(f"/cases/{case}/export").content)
    assert kirto.run("kirto-flow-replay", tmp_path / "record.jsonl").returncode == 0


def test_a_tenth_and_two_tenths_are_three_tenths_on_the_wire(kirto, bank):
    kirto.deploy(
        process("sum", request("send", connection="sums", body="={sum: a + b}")), connection("sums", bank.url)
    )
    ended(kirto, kirto.start_case("sum", {"a": 0.1, "b": 0.2}))
    assert loads(bank.received[0].body) == {"sum": Decimal("0.3")}


def test_payments_that_are_cancelled_in_mid_call_are_recorded_and_not_made_again(kirto, bank):
    """Ten cases are cancelled and started again while the bank has their request in hand."""
    release = threading.Event()
    bank.will(*[lambda sent: release.wait(60) and {"id": f"P-{sent.json['order']}"}] * 10)
    step = request("pay", connection="slow-bank", body="={order: order}")
    kirto.deploy(process("payout", step), connection("slow-bank", bank.url, timeoutSeconds=90))
    first = at_once(10, lambda order: kirto.start_case("payout", {"order": order}))
    until(lambda: len(bank.received) == 10, "the requests")
    at_once(
        10, lambda n: kirto.api.post(f"/cases/{first[n]}/cancel", json={"why": "Slow"}).raise_for_status()
    )
    again = at_once(10, lambda order: kirto.start_case("payout", {"order": order}))
    release.set()

    for order, case in enumerate(again):
        (question,) = ended(kirto, case)["incidents"]
        assert f"took effect in case {first[order]}" in question["message"]
        assert f'"P-{order}"' in kirto.api.get(f"/cases/{first[order]}/export").text
        assert kirto.api.post(f"/cases/{first[order]}/replay").json()["matches"]
        kirto.api.post(f"/incidents/{question['id']}/outcome", json={"happened": True, "why": "Paid"})
        assert ended(kirto, case)["status"] == "completed"
    assert len(bank.received) == 10


def test_of_simultaneous_completions_one_wins(kirto):
    kirto.deploy(process("race", user_task("check")))
    case = kirto.start_case("race")
    path = f"/tasks/{only_task(kirto, case)['id']}/complete"
    statuses = at_once(6, lambda number: kirto.api.post(path, json={"variables": {"by": number}}).status_code)
    assert sorted(statuses) == [200] + [409] * 5
    assert ended(kirto, case)["variables"] == {"by": statuses.index(200)}


def test_fifty_simultaneous_starts_with_one_key_make_one_case(kirto):
    kirto.deploy(process("once", user_task("check")))
    replies = at_once(
        50, lambda _: kirto.api.post("/cases", json={"definition": "once"}, headers={"Idempotency-Key": "k"})
    )
    (case,) = kirto.api.get("/cases?definition=once").json()["results"]
    assert {(reply.status_code, reply.json().get("id")) for reply in replies} == {(201, case["id"])}


def test_of_racing_start_messages_with_one_key_in_a_camunda_8_file_one_starts_a_case(kirto):
    file, content = process(
        "turns", user_task("a"), start=f'<startEvent id="start">{message("turn")}</startEvent>'
    )
    zeebe = b'<definitions xmlns:zeebe="http://camunda.org/schema/zeebe/1.0"'
    kirto.deploy((file, content.replace(b"<definitions", zeebe)))

    def cases():
        return kirto.api.get("/cases?definition=turns").json()["results"]

    answers = at_once(8, lambda _: kirto.api.post("/messages", json={"name": "turn", "key": "K"}))
    assert {answer.status_code for answer in answers} <= {200, 202}
    (first,) = until(cases)
    kirto.api.post(f"/cases/{first['id']}/cancel", json={"why": "Next"}).raise_for_status()
    until(lambda: len(cases()) > 1)
    assert sorted(case["status"] == "running" for case in cases()) == [False, True]


def test_messages_that_race_their_cases_and_their_own_repeats_correlate_once_each(kirto):
    kirto.deploy(process("meet", catch("told", message("news", "=key"))))

    def act(number):
        if number < 6:
            return kirto.start_case("meet", {"key": "same"})
        body = {"name": "news", "key": "same", "id": f"m{number % 6}", "variables": {"got": number % 6}}
        return kirto.api.post("/messages", json=body).raise_for_status()

    def waiting():
        return re.search(r"^kirto_waiting_messages (.+)", kirto.api.get(f"{kirto.url}/metrics").text, re.M)[1]

    before, cases = waiting(), at_once(18, act)[:6]
    assert sorted(ended(kirto, case)["variables"]["got"] for case in cases) == list(range(6))
    assert waiting() == before


def test_what_an_operator_does_during_a_call_holds_for_the_next(kirto, bank):
    steps = [request(id, connection="busy", body="={note: note}") for id in ("first", "second", "third")]
    kirto.deploy(process("busy", *steps), connection("busy", bank.url))
    started, hold = Queue(), {"kind": "connection", "key": "busy", "why": "A test"}
    bank.will(
        lambda _: kirto.api.post(
            f"/cases/{started.get()}/variables", json={"variables": {"note": "new"}, "why": "A test"}
        ).json(),
        lambda _: kirto.api.post("/holds", json=hold).json(),
    )
    started.put(case := kirto.start_case("busy", {"note": "old"}))

    kirto.case_when(
        case, lambda seen: seen["status"] != "running" or "is stopped" in seen["waits"][0]["text"]
    )
    assert [each.json["note"] for each in bank.received] == ["old", "new"]
    kirto.api.post("/holds/release", json=hold).raise_for_status()
    assert ended(kirto, case)["status"] == "completed"
    assert kirto.api.post(f"/cases/{case}/replay").json()["matches"]


def test_a_workspace_that_is_added_later_is_served_from_queues_of_its_own(deployed, bank):
    deployed.api.post("/workspaces", json={"name": "late"}).raise_for_status()
    late = {"Kirto-Workspace": "late"}
    files = [("files", each) for each in (process("own", request("pay")), connection("payments", bank.url))]
    deployed.api.post("/deployments", files=files, headers=late).raise_for_status()
    deployed.api.post("/cases", json={"definition": "own"}, headers=late).raise_for_status()

    until(lambda: bank.received, "the call")
    assert redis.Redis.from_url(deployed.env["REDIS_URL"]).exists("_kombu.binding.calls.late")


def test_a_hold_placed_during_a_call_stops_the_next(deployed, bank):
    steps = [request(id, connection="quiet") for id in ("first", "second")]
    deployed.deploy(process("quiet", *steps), connection("quiet", bank.url))
    hold = {"kind": "definition", "key": "quiet", "why": "A test"}
    bank.will(lambda _: deployed.api.post("/holds", json=hold).json())

    deployed.case_when(deployed.start_case("quiet"), lambda seen: seen["waiting"] != ["first"])

    assert deployed.api.post("/cases", json={"definition": "quiet"}).status_code == 409
    assert len(bank.received) == 1
    deployed.api.post("/holds/release", json=hold).raise_for_status()
    until(lambda: len(bank.received) == 2, "the second call")


def test_an_agents_plan_is_approved_and_its_parallel_steps_run_in_production(deployed, bank):
    deployed.deploy(agent("plan-agent", bank.url))
    bank.will(proposes(a="agent", b="agent", c="agent a b"), says("Half"), says("Half"), says("Whole"))
    case = deployed.api.post("/plans", json={"goal": "Tidy the catalogue"}).json()["id"]
    approval = f"/tasks/{only_task(deployed, case)['id']}/complete"
    deployed.api.post(approval, json={"variables": {"approved": True}}).raise_for_status()

    assert ended(deployed, case)["variables"]["outcome"] == "completed"
    steps = deployed.api.get(f"/plans/{case}").json()["steps"]
    assert ([step["result"] for step in steps], len(bank.received)) == (["Half", "Half", "Whole"], 4)
    assert deployed.api.post(f"/cases/{case}/replay").json()["matches"]


def test_a_back_test_runs_on_a_worker_and_calls_nothing(deployed, bank):
    send = request("send", connection="tried")
    deployed.deploy(process("tried", send), connection("tried", bank.url))
    for case in at_once(4, lambda _: deployed.start_case("tried")):
        ended(deployed, case)
    models = deployed.api.get("/models").json()["results"]
    (path,) = [f"/models/{each['id']}" for each in models if each["filename"] == "tried.bpmn"]

    def report():
        run = f"/backtests/{deployed.api.post(f'{path}/backtests', json={}).json()['id']}"
        until(lambda: deployed.api.get(run).json()["status"] == "done", "the back-test")
        return deployed.api.get(run).json()["report"]

    assert report()["same"] == 4
    content = process("tried", send, user_task("check"))[1].decode()
    revision = deployed.api.get(path).json()["revision"]
    deployed.api.put(path, json={"content": content, "revision": revision}).raise_for_status()
    assert (report()["undetermined"], len(bank.received)) == (4, 4)


def test_a_server_killed_in_an_agents_loop_goes_on_from_its_record_and_its_pins(embedded, bank):
    tool = {"name": "look", "description": "Look.", "method": "GET", "path": "/orders"}
    embedded.deploy(
        process(
            "ask", service("think", "agent:run", agentRef="helper", prompt="Hi", outputs={"answer": "text"})
        ),
        agent("helper", bank.url, allowedToolNamespaces=["http:shop"]),
        connection("shop", bank.url, tools=[tool]),
    )
    bank.will(lambda asked: calls((asked.json["tools"][0]["function"]["name"], {})), {"total": 5})
    bank.will(Reply(hang=True), says("Five"))
    case = embedded.start_case("ask")
    until(lambda: len(bank.received) == 3, "the second turn")
    embedded.deploy(agent("helper", bank.url, instruction="Something else."))

    embedded.kill()
    embedded.start()

    assert ended(embedded, case)["variables"] == {"answer": "Five"}
    assert [each.target for each in bank.received] == [
        "/chat/completions",
        "/orders",
        *["/chat/completions"] * 2,
    ]
    assert bank.received[3].json == bank.received[2].json
    assert embedded.api.post(f"/cases/{case}/replay").json()["matches"]


def test_a_worker_killed_after_sending_payments_pays_none_twice(deployed, bank):
    worker = deployed.workers[0]
    for name, idempotent in (("careful", False), ("keyed", True)):
        deployed.deploy(
            process(name, request("send", connection=name, path=f"/{name}")),
            connection(name, bank.url, idempotent=idempotent),
        )
    bank.will(Reply(hang=True), Reply(hang=True))
    careful, keyed = deployed.start_case("careful"), deployed.start_case("keyed")
    until(lambda: len(bank.received) == 2, "both payments")

    worker.kill()
    worker.start()

    assert [incident["code"] for incident in ended(deployed, careful)["incidents"]] == ["OUTCOME_UNKNOWN"]
    assert ended(deployed, keyed)["status"] == "completed"
    assert sorted(each.target for each in bank.received) == ["/careful", "/keyed", "/keyed"]
    assert len({each.headers["idempotency-key"] for each in bank.received}) == 2


def test_a_job_whose_message_arrives_thirty_times_is_called_once(deployed, bank):
    worker, broker = deployed.workers[0], redis.Redis.from_url(deployed.env["REDIS_URL"])
    deployed.deploy(process("once", request("send", connection="once")), connection("once", bank.url))
    worker.kill()
    case = deployed.start_case("once")
    delivery = until(lambda: broker.lindex("calls", 0), "the job's message")
    broker.lpush("calls", *[delivery] * 29)

    worker.start()

    assert ended(deployed, case)["status"] == "completed"
    until(lambda: not broker.llen("calls"), "the queue to empty")
    assert len(bank.received) == 1


def test_a_call_outlasts_its_lease_and_is_finished_after_sigterm(deployed, bank):
    worker, answer = deployed.workers[0], threading.Event()
    steps = request("send", connection="slow"), user_task("after")
    deployed.deploy(
        process("slow", *steps), process("tick", catch("wait", timer("PT4S"))), connection("slow", bank.url)
    )
    bank.will(lambda _: answer.wait() and {})
    case = deployed.start_case("slow")
    until(lambda: bank.received, "the payment")
    assert ended(deployed, deployed.start_case("tick"))["status"] == "completed"

    worker.popen.terminate()
    worker.wait_for(lambda: "finishing" in worker.output(), "the worker to wind down")
    answer.set()

    assert worker.popen.wait(30) == 0
    assert deployed.api.get(f"/cases/{case}").json()["waiting"] == ["after"]
    assert deployed.api.get(f"/incidents?case={case}").json()["results"] == []
    assert '"attempt"' not in deployed.api.get(f"/cases/{case}/export").text
    worker.start()


def test_the_other_services_of_the_compose_file_are_healthy(deployed):
    port = free_port()
    deployed.workers.append(gate := run_service(deployed, "gate", port).start())
    gate.wait_for(lambda: listening(port), "Gate")
    for name, number in (("gate", port), ("web", deployed.port)):
        check = SERVICES[name]["healthcheck"]["test"][-1].replace("8000", str(number))
        assert subprocess.run([sys.executable, "-c", check]).returncode == 0
    for name in ("worker", "sweeper"):
        check = SERVICES[name]["healthcheck"]["test"][-1].replace("/tmp/", f"{deployed.folder}/{name}.")
        assert subprocess.run(check, shell=True).returncode == 0
    assert gate.stop() in (0, -15) and deployed.workers[1].stop() == 0


def test_production_passes_djangos_deployment_check_and_refuses_other_keys(deployed, tmp_path):
    check = [
        sys.executable,
        ROOT / "manage.py",
        "check",
        "--deploy",
        "--tag",
        "security",
        "--fail-level",
        "WARNING",
    ]
    checked = subprocess.run(check, env=deployed.env, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr

    env = deployed.env | {"KIRTO_DATA_DIR": str(tmp_path)}
    refused = subprocess.run([BIN / "kirto", "worker"], env=env, capture_output=True, text=True, timeout=60)
    assert refused.returncode == 2 and "keys" in refused.stderr


def test_postgresql_compiles_none_of_kirtos_queries(deployed):
    ask = "from django.db import connection; print(connection.cursor().execute('SHOW jit').fetchone())"
    command = [sys.executable, ROOT / "manage.py", "shell", "--no-imports", "--command", ask]
    asked = subprocess.run(command, env=deployed.env, capture_output=True, text=True)
    assert "('off',)" in asked.stdout, asked.stderr


def test_the_compose_file_is_valid_and_holds_no_password():
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose was not found: install Docker Compose 2.24 or later")
    command = ["docker-compose", "--file", ROOT / "docker-compose.yml", "config", "--format", "json"]
    env = {"PATH": os.environ["PATH"]}
    assert "POSTGRES_PASSWORD" in subprocess.run(command, env=env, capture_output=True, text=True).stderr
    resolved = json.loads(subprocess.check_output(command, env=env | {"POSTGRES_PASSWORD": "x"}))["services"]
    assert [name for name, service in resolved.items() if "healthcheck" not in service] == ["migrate"]


def test_a_backup_of_a_running_server_restores_with_its_calls_held(embedded, bank, tmp_path):
    embedded.deploy(
        process("later", user_task("check"), request("send", connection="later")),
        connection("later", bank.url),
    )
    case = embedded.start_case("later")
    assert embedded.run("kirto", "backup", tmp_path / "backup.tar.gz").returncode == 0
    assert (tmp_path / "backup.tar.gz").stat().st_mode & 0o077 == 0
    assert "already holds" in embedded.run("kirto", "restore", tmp_path / "backup.tar.gz").stderr

    restored = Kirto(tmp_path)
    (tmp_path / "cut.tar.gz").write_bytes((tmp_path / "backup.tar.gz").read_bytes()[:2000])
    assert restored.run("kirto", "restore", tmp_path / "cut.tar.gz").returncode == 2
    assert restored.run("kirto", "restore", tmp_path / "backup.tar.gz").returncode == 0
    restored._clients["root"] = restored.client(embedded.api.headers["Authorization"].split()[1])
    try:
        restored.start()
        restored.api.post(f"/tasks/{only_task(restored, case)['id']}/complete", json={}).raise_for_status()
        restored.case_when(case, lambda seen: "calls are stopped" in seen["waits"][0]["text"])
        assert not bank.received
        restored.api.post("/holds/release", json={"kind": "calls", "why": "Checked"}).raise_for_status()
        assert ended(restored, case)["status"] == "completed"
        assert restored.api.post(f"/cases/{case}/replay").json()["matches"]
    finally:
        restored.close()


@pytest.mark.parametrize("unique", ["running", "always"])
def test_of_racing_starts_and_messages_with_one_business_key_one_starts_a_case(kirto, unique):
    name = f"once_{unique}"
    settings = f'<extensionElements><kirto:caseSettings key="=no" unique="{unique}"/></extensionElements>'
    by_message = f'<startEvent id="sent">{message(name)}</startEvent>'
    by_message += '<sequenceFlow id="f" sourceRef="sent" targetRef="a"/>'
    file, content = process(name, user_task("a"), beside=by_message)
    kirto.deploy((file, content.replace(b"<startEvent", settings.encode() + b"<startEvent", 1)))

    def send(invoice, number):
        path, body = ("/messages", {"name": name}) if number % 2 else ("/cases", {"definition": name})
        return kirto.api.post(path, json=body | {"variables": {"no": invoice}})

    for invoice in ("R-1", "R-2", "R-3"):
        answers = at_once(8, partial(send, invoice))
        assert sorted(answer.status_code for answer in answers)[1:] == [409] * 7
        (first,) = kirto.api.get(f"/cases?definition={name}&business_key={invoice}").json()["results"]
        assert {answer.json().get("case") or answer.json()["id"] for answer in answers} == {first["id"]}
    kirto.api.post(f"/cases/{first['id']}/cancel", json={"why": "A mistake"}).raise_for_status()
    assert send("R-3", 0).status_code == (201 if unique == "running" else 409)

    body, once = {"definition": name, "variables": {"no": "R-4"}}, {"Idempotency-Key": name}
    repeats = at_once(8, lambda _: kirto.api.post("/cases", json=body, headers=once))
    assert len({answer.raise_for_status().json()["id"] for answer in repeats}) == 1
