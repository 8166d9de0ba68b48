"""Real `kirto-gate` processes that share one data folder."""

import json
import os
import secrets
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import httpx2

from tests.support import migrated
from tests.support.gate.upstreams import wait_for

COMMAND = str(Path(sys.executable).with_name("kirto-gate"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Deployment:
    def __init__(self, folder, configuration, **environment):
        self.folder = folder
        self.config = folder / "gate.yaml"
        self.config.write_text(configuration)
        inherited = ("KIRTO_", "DJANGO_", "DATABASE_URL", "REDIS_URL")
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(inherited)
        }
        self.environment |= {"KIRTO_DATA_DIR": str(folder / "data"), **environment}
        migrated.provide(self.environment)
        self.processes = []

    def run(self, *arguments):
        command = [COMMAND, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=120)

    def start(self):
        self.processes.append(GateProcess(self))
        return self.processes[-1]

    def close(self):
        for process in self.processes:
            process.stop()

    def sql(self, statement, *parameters):
        (database,) = (self.folder / "data").glob("*.sqlite3")
        with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
            return connection.execute(statement, parameters).fetchall()

    def key(self, name=None, profile="", agent="", expires=None, workspace="default"):
        """Quicker than the command, which has a test of its own."""
        secret = "kg_" + secrets.token_urlsafe(32)
        self.sql(
            "INSERT INTO gate_virtualkey (workspace, name, hash, hint, profile, agent,"
            " created_at, created_by, expires_at) VALUES (?, ?, ?, '', ?, ?, '2026-01-01', 'test', ?)",
            workspace,
            name or secrets.token_hex(6),
            sha256(secret.encode()).hexdigest(),
            profile,
            agent,
            expires,
        )
        return secret

    def records(self, trail):
        """The records of a call, given its trail id or the reply that carried it."""
        id = trail if isinstance(trail, str) else trail.headers["kirto-trail"]
        rows = self.sql(
            "SELECT body FROM gate_trailentry JOIN ledger_link USING (chain, seq) WHERE call = ? ORDER BY id",
            id,
        )
        return [json.loads(body) for (body,) in rows]

    def decided(self, trail):
        return self.records(trail)[0]

    def settled(self, trail):
        return wait_for(lambda: self.records(trail)[1:])[0]

    def latest(self):
        return self.sql(
            "SELECT call FROM gate_trailentry WHERE state IN ('allowed', 'refused') ORDER BY id DESC"
        )[0][0]


class GateProcess:
    def __init__(self, deployment):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.log = deployment.folder / f"gate-{port}.log"
        with self.log.open("w") as log:
            command = [COMMAND, "serve", "--config", str(deployment.config), "--port", str(port)]
            self.process = subprocess.Popen(command, env=deployment.environment, stdout=log, stderr=log)
        self.http = httpx2.Client(base_url=self.url, timeout=60, trust_env=False)
        wait_for(self._ready, 120)

    def _ready(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.http.get("/readyz").status_code == 200
        except httpx2.TransportError:
            return False

    def post(self, path, key, document=None, headers=None, **options):
        return self.http.post(path, json=document, headers={**bearer(key), **(headers or {})}, **options)

    def chat(self, key, text="Hi", model="gpt-x", headers=None, **fields):
        return self.post("/v1/chat/completions", key, chat(text, model, **fields), headers)

    def stop(self):
        self.http.close()
        self.process.terminate()
        self.process.wait(30)


def bearer(key):
    return {"authorization": f"Bearer {key}"} if key else {}


def chat(text="Hi", model="gpt-x", **fields):
    return {"model": model, "messages": [{"role": "user", "content": text}], **fields}
