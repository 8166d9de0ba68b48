"""`kirto eval`, prices and crashes, on real servers."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from typer.testing import CliRunner

from kirto_web.cli import app
from tests.support.far_ends import FarEnd, Reply
from tests.support.invoice_office import Office, models
from tests.support.servers import until

pytestmark = pytest.mark.long


def test_the_command_prices_through_gate_and_a_killed_server_goes_on(start_server, tmp_path):
    with FarEnd(models) as provider:
        office = Office(start_server, tmp_path, provider)
        server = office.server
        office.reviewed(range(1, 6))
        name, content = office.agent("small")
        (tmp_path / name).write_bytes(content)
        token = server.api.headers["Authorization"].removeprefix("Bearer ")

        def evaluate(*more):
            return CliRunner().invoke(app, ["eval", *more, "--url", server.url, "--token", token])

        worse = evaluate(str(tmp_path))
        assert worse.exit_code == 1, worse.output
        assert "Agreement: 3 of 5 (60%)" in worse.stdout and "Today: 4 of 5 (80%)" in worse.stdout
        assert "costs 0.001500 USD and 15 tokens. Today: 0.015000 USD" in worse.stdout
        assert worse.stdout.count("Newly wrong in") == 2
        statuses = [evaluate(str(tmp_path), "--threshold", t).exit_code for t in ("60%", "0,61", "90")]
        assert statuses == [0, 1, 2]
        told = json.loads(evaluate("--step", "p:assess", "--model", "small", "--json").stdout)
        assert (told["verdict"], told["tokens_used"], len(told["newly_wrong"])) == ("failed", 0, 2)

        local = server.run("kirto", "eval", tmp_path / name, "--fresh", "--threshold", "0.5")
        assert (local.returncode, "3 of 5" in local.stdout) == (0, True), local.stderr

        provider.will(Reply(hang=True))
        (run,) = server.api.post("/evaluations", json={"definition": "p", "model": "small-2"}).json()[
            "results"
        ]
        office.evaluation_when(run["id"], lambda run: run["progress"]["pending"] == 1)
        server.kill()
        server.start()
        run = office.evaluation_when(run["id"], lambda run: run["status"] != "running")
        assert (run["status"], run["comparison"]["draft"]["reviewed"], run["tokens_used"]) == ("done", 5, 75)


def test_two_people_at_once_get_one_shadow_and_two_workers_score_each_case_once(
    start_server, production, tmp_path
):
    with FarEnd(models) as provider, ThreadPoolExecutor(4) as pool:
        office = Office(start_server, tmp_path, provider, production)
        api = office.server.api
        office.server.add_worker()
        office.server.add_worker()
        body = {"definition": "p", "model": "small"}
        started = list(pool.map(lambda _: api.post("/evaluations", json=body | {"shadow": True}), range(2)))
        assert sorted(each.status_code for each in started) == [202, 409]
        id = api.get("/evaluations").json()["results"][0]["id"]

        numbers = range(1, 9)
        cases = list(pool.map(office.invoice, numbers))
        office.evaluation_when(id, lambda run: run["progress"]["unreviewed"] == 8)
        office.review(cases[0], 1)
        list(pool.map(office.review, cases[1:], numbers[1:]))
        (record,) = api.get(f"/evaluations/{id}").json()["record"]
        assert (record["agreed"], record["reviewed"], len(provider.received)) == (6, 8, 16)

        (run,) = api.post("/evaluations", json=body | {"fresh": True}).json()["results"]
        api.post(f"/cases/{cases[1]}/erase", json={"why": "Asked"}).raise_for_status()
        until(lambda: api.get(f"/evaluations/{run['id']}").json()["status"] == "done")
        assert [each["case"] for each in api.get(f"/evaluations/{run['id']}/cases").json()["results"]] == [
            cases[2]
        ]


def test_an_agent_in_case_mode_is_offered_at_each_turn_what_the_case_offered(server):
    case_model = (Path(__file__).parents[3] / "examples/claim/claim.cmmn").read_text()
    reviewing = case_model.replace('form="claim-decision"', 'form="claim-decision" reviews="investigateTask"')
    server.deploy(("reviewed-claim.cmmn", reviewing.replace('id="claim"', 'id="reviewed_claim"').encode()))
    report = {
        "policyNumber": "H-2002",
        "amount": 380,
        "description": "A power surge destroyed the television.",
    }

    def decide(case):
        server.case_when(case, lambda case: "decide" in case["waiting"])
        tasks = server.approver.get("/tasks", params={"case": case}).json()["results"]
        (task,) = (each for each in tasks if each["element"] == "decide")
        decided = {"variables": {"decision": "pay", "comment": "The receipt matches."}}
        server.approver.post(f"/tasks/{task['id']}/complete", json=decided).raise_for_status()

    decide(server.start_case("reviewed_claim", report))
    (run,) = server.api.post("/evaluations", json={"definition": "reviewed_claim", "fresh": True}).json()[
        "results"
    ]
    until(lambda: server.api.get(f"/evaluations/{run['id']}").json()["status"] == "done")

    run = server.api.get(f"/evaluations/{run['id']}").json()
    today, draft = run["comparison"]["today"], run["comparison"]["draft"]
    assert (draft["agreed"], draft["undetermined"]) == (1, 0), run
    assert run["tokens_used"] == today["tokens"]

    shadow = {"definition": "reviewed_claim", "model": "another", "shadow": True}
    (run,) = server.api.post("/evaluations", json=shadow).json()["results"]
    case = server.start_case("reviewed_claim", report)
    until(lambda: server.api.get(f"/evaluations/{run['id']}").json()["progress"]["unreviewed"])
    decide(case)
    assert server.api.get(f"/evaluations/{run['id']}").json()["record"][0]["agreed"] == 1
    server.api.post(f"/evaluations/{run['id']}/cancel").raise_for_status()
