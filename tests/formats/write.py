"""`python -m tests.formats.write N` writes the files of a new format N. Existing ones are never rewritten.

The keys that it keeps are made for these files and protect nothing.
"""

import gzip
import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import httpx2

from tests.support import diagrams
from tests.support.far_ends import FarEnd, calls, says
from tests.support.inbox import agent_files, form_file
from tests.support.servers import Kirto, Postgres

EXAMPLES = Path(__file__).parents[2] / "examples"
VARIABLES = {
    "amount": 19.99,
    "cause": "damaged",
    "recommendation": "refund",
    "note": "Grüße 💥",
    "$key": [1, None],
}

CASE = b"""<definitions xmlns="http://www.omg.org/spec/CMMN/20151109/MODEL" targetNamespace="urn:formats">
  <case id="inquiry"><casePlanModel id="plan">
    <planItem id="gather" definitionRef="gathering"/>
    <planItem id="decide" definitionRef="deciding">
      <entryCriterion id="after" sentryRef="gathered"/>
    </planItem>
    <sentry id="gathered">
      <planItemOnPart sourceRef="gather"><standardEvent>complete</standardEvent></planItemOnPart>
    </sentry>
    <humanTask id="gathering" name="Gather"/><humanTask id="deciding" name="Decide"/>
  </casePlanModel></case>
</definitions>"""


def models(model_url, bank_url):
    decide = (
        '<businessRuleTask id="limit"><extensionElements>'
        '<kirto:calledDecision ref="refundLimit" resultVariable="limit"/>'
        "</extensionElements></businessRuleTask>"
    )
    stamp = diagrams.service("stamp", "jq:run", program=".", input='=date("2030-01-31")')
    rejected = '<boundaryEvent id="rejected" attachedToRef="ask"><errorEventDefinition/></boundaryEvent>'
    late = f'<boundaryEvent id="late" attachedToRef="check">{diagrams.timer("P200Y")}</boundaryEvent>'
    ask = diagrams.service("ask", "agent:run", agentRef="clerk", prompt="Pay.")
    return [
        ("refund-limit.dmn", (EXAMPLES / "refund/refund-limit.dmn").read_bytes()),
        ("inquiry.cmmn", CASE),
        form_file("check", {"type": "checkbox", "key": "approved"}),
        diagrams.process(
            "review",
            decide,
            stamp,
            diagrams.user_task("check", form="check"),
            diagrams.user_task("file"),
            beside=late,
        ),
        diagrams.process("agent", ask, beside=rejected),
        *agent_files(model_url, bank_url, approvalNamespaces=["http"], secretRef="gate-key"),
    ]


def settle_one_task(server, case, approved):
    server.case_when(case, lambda now: server.api.get("/tasks", params={"case": case}).json()["results"])
    task = server.api.get("/tasks", params={"case": case}).json()["results"][0]
    server.api.post(
        f"/tasks/{task['id']}/complete", json={"variables": {"approved": approved}}
    ).raise_for_status()


def run_cases(server, far_end):
    key = server.run("kirto-gate", "keys", "create", "clerk").stdout.splitlines()[-1]
    server.api.put("/secrets/gate-key", json={"value": key}).raise_for_status()
    server.deploy(*models(f"{server.url}/v1", far_end.url))
    asks = calls(("pay", {"amount": 5}))
    far_end.will(asks, {"paid": True}, says("Paid."), asks, {"paid": True})
    cases = {}
    for definition, tasks in (("review", 2), ("inquiry", 2), ("agent", 1)):
        for stage, settled in (("finished", tasks), ("running", tasks - 1)):
            case = cases[f"{definition}-{stage}"] = server.start_case(definition, VARIABLES)
            for _ in range(settled):
                settle_one_task(server, case, True)
            if stage == "finished":
                server.case_when(case, lambda now: now["status"] == "completed")
            else:
                server.case_when(
                    case, lambda now: server.api.get("/tasks", params={"case": now["id"]}).json()["results"]
                )
    erased = cases["erased"] = server.start_case("inquiry", VARIABLES)
    for _ in range(2):
        settle_one_task(server, erased, True)
    server.api.post(f"/cases/{erased}/erase", json={"why": "An example"}).raise_for_status()
    return cases


def write(folder, postgres=None):
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch, FarEnd() as far_end:
        gate = Path(scratch, "gate.yaml")
        gate.write_text(
            json.dumps(
                {
                    "providers": [
                        {"name": "scripted", "api": "openai", "base_url": far_end.url, "models": ["*"]}
                    ]
                }
            )
        )
        env = {"KIRTO_GATE_CONFIG": str(gate)} | (
            {"DATABASE_URL": postgres.new_database()} if postgres else {}
        )
        with closing(Kirto(scratch, env=env)) as server:
            cases = run_cases(server.start(), far_end)
            for name, id in cases.items() if not postgres else ():
                (folder / f"{name}.jsonl").write_bytes(server.api.get(f"/cases/{id}/export").content)
            (folder / "jwks.json").write_bytes(httpx2.get(f"{server.url}/.well-known/jwks.json").content)
            token = server.api.headers["Authorization"].split()[1]
            (folder / "cases.json").write_text(json.dumps({"token": token, "cases": cases}, indent=2) + "\n")
            server.stop()
            (folder / "trail.jsonl").write_text(server.run("kirto-gate", "audit", "export").stdout)
        shutil.copytree(Path(scratch, "data/keys"), folder / "keys")
        if postgres:
            dump = subprocess.check_output([postgres.bin / "pg_dump", "--no-owner", env["DATABASE_URL"]])
            (folder / "dump.sql.gz").write_bytes(gzip.compress(dump))
        else:
            with closing(sqlite3.connect(Path(scratch, "data/kirto.sqlite3"))) as database:
                database.execute("VACUUM INTO ?", [f"{scratch}/copy"])
            (folder / "kirto.sqlite3.gz").write_bytes(gzip.compress(Path(scratch, "copy").read_bytes()))


if __name__ == "__main__":
    target = Path(__file__).with_name(sys.argv[1])
    write(target / "embedded")
    with closing(Postgres("fsync=off").start()) as cluster:
        write(target / "postgresql", cluster)
