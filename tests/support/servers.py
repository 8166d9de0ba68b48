"""Real servers on loopback: Kirto, its workers, PostgreSQL, Redis and S3."""

import glob
import itertools
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2
import psycopg
import pytest

from tests.support import migrated
from tests.support.missing import missing

BIN = Path(sys.executable).parent
ROLES = ("admin", "modeler", "operator", "participant", "auditor")


def program(name, package, *folders):
    """The path of a program. Without it a test is skipped, or in CI fails."""
    found = shutil.which(name) or shutil.which(name, path=os.pathsep.join(folders))
    if not found:
        missing(f"{name} was not found: install the package '{package}'")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition, what="the condition", seconds=90):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    def __init__(self, command, log, **options):
        self.command, self.log, self.options = [str(part) for part in command], Path(log), options
        self.popen = None

    def start(self):
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(self.command, stdout=log, stderr=subprocess.STDOUT, **self.options)
        return self

    def output(self):
        return self.log.read_text(errors="replace")

    def wait_for(self, condition, what):
        def reached():
            assert self.popen.poll() is None, f"{self.command} ended:\n{self.output()}"
            return condition()

        return until(reached, what)

    def kill(self):
        """kill -9."""
        self.popen.kill()
        self.popen.wait()

    def stop(self, seconds=30):
        """SIGTERM. Gives the exit status."""
        self.popen.terminate()
        try:
            return self.popen.wait(seconds)
        finally:
            self.kill()


class Kirto(Process):
    """`kirto serve`. It keeps its port and data folder when it is started again."""

    def __init__(self, folder, *arguments, env=None):
        self.folder, self.port = Path(folder), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {**os.environ, "KIRTO_DATA_DIR": str(self.folder / "data"), **(env or {})}
        self.env.pop("DJANGO_SETTINGS_MODULE", None)
        self.workers, self._clients = [], {}
        command = [BIN / "kirto", "serve", "--port", self.port, *arguments]
        super().__init__(command, self.folder / "serve.log", env=self.env)

    def start(self):
        migrated.provide(self.env)
        super().start()
        self.wait_for(self._ready, "the server")
        return self

    def _ready(self):
        try:
            return httpx2.get(f"{self.url}/readyz", timeout=5, trust_env=False).status_code == 200
        except httpx2.TransportError:
            return False

    def run(self, *command, **options):
        """Run one of Kirto's commands on this server's data."""
        command = [BIN / command[0], *map(str, command[1:])]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, **options)

    def add_worker(self, *arguments):
        log = self.folder / f"worker-{len(self.workers)}.log"
        self.workers.append(Process([BIN / "kirto", "worker", *arguments], log, env=self.env).start())
        return self.workers[-1]

    def client(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        return httpx2.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=60, trust_env=False)

    def user(self, name, *roles, groups=()):
        """An API client for a user who is made on first use: by `root`, or else with `kirto users add`."""
        if name in self._clients:
            return self._clients[name]
        if "root" in self._clients and self.popen and self._ready():
            self._give(name, roles, groups)
            self.adopt(name, self.api.post("/tokens", json={"name": "test", "user": name}).json()["token"])
        else:
            flags = [f"--role={role}" for role in roles] + [f"--group={group}" for group in groups]
            added = self.run("kirto", "users", "add", name, *flags, "--token")
            assert added.returncode == 0, added.stderr
            self.adopt(name, added.stdout.splitlines()[-1])
        return self._clients[name]

    def _give(self, name, roles, groups):
        """Another test on this server may have used the name, with other roles."""
        held = {"roles": list(roles), "groups": list(groups)}
        reply = self.api.post("/users", json={"username": name, **held})
        if not reply.is_success:
            reply = self.api.patch(f"/users/{name}", json=held)
        assert reply.is_success, reply.text

    def adopt(self, name, token):
        self._clients[name] = self.client(token)

    @property
    def api(self):
        """An API client for the admin `root`, whose paths begin after /api/v1."""
        return self.user("root", "admin", groups=["finance", "supervisors", "claims"])

    @property
    def approver(self):
        """An API client for `avery`, who may approve what `root` has started."""
        return self.user("avery", "participant", groups=["finance", "supervisors", "claims"])

    def printed_link(self):
        return re.findall(r"http\S+/signin#\S+", self.output())[-1]

    def sign_in_url(self, username="root", roles=(), groups=()):
        """A one-time link. With `roles`, the user is made first."""
        if roles:
            self._give(username, roles, groups)
        reply = self.api.post(f"/users/{username}/sign-in-link")
        assert reply.is_success, reply.text
        return self.url + re.search(r"/signin#[\w-]+", reply.text)[0]

    def deploy(self, *files):
        """Publish paths, or (name, content) pairs."""
        pairs = [
            file if isinstance(file, tuple) else (Path(file).name, Path(file).read_bytes()) for file in files
        ]
        reply = self.api.post("/deployments", files=[("files", pair) for pair in pairs])
        assert reply.status_code == 201, reply.text
        return reply.json()

    def start_case(self, definition, variables=None, **more):
        reply = self.api.post("/cases", json={"definition": definition, "variables": variables or {}, **more})
        assert reply.status_code == 201, reply.text
        return reply.json()["id"]

    def case_when(self, id, condition):
        """The case, once `condition` holds for it."""
        seen = {}

        def reached():
            seen.update(self.api.get(f"/cases/{id}").json())
            return condition(seen)

        try:
            until(reached)
        except AssertionError:
            pytest.fail(f"the case stayed at {seen}\n{self.output()[-3000:]}")
        return seen

    def close(self):
        for process in [*self.workers, self]:
            if process.popen:
                process.kill()
        for client in self._clients.values():
            client.close()


class Postgres(Process):
    """A cluster of its own. PostgreSQL refuses to run as root, so root runs it as `postgres`."""

    def __init__(self, *settings):
        initdb = program(
            "initdb", "postgresql", *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)
        )
        self.bin = Path(initdb).resolve().parent
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="kirto-postgres-")), free_port()
        self._names = itertools.count(1)
        options = {"cwd": self.folder}
        if os.geteuid() == 0:
            shutil.chown(self.folder, "postgres")
            options["user"] = "postgres"
        data = self.folder / "data"
        create = [initdb, "-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "-N"]
        subprocess.run(create, check=True, capture_output=True, **options)
        command = [self.bin / "postgres", "-D", data, "-p", self.port, "-h", "127.0.0.1", "-k", self.folder]
        super().__init__([*command, *(f"--{each}" for each in settings)], self.folder / "log", **options)

    def url(self, database="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def start(self):
        super().start()
        ask = [self.bin / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        self.wait_for(lambda: subprocess.run(ask).returncode == 0, "PostgreSQL")
        return self

    def new_database(self):
        """The URL of an empty database."""
        name = f"kirto_{next(self._names)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def kill(self):
        """An immediate shutdown, after which PostgreSQL recovers as from a crash."""
        self.popen.send_signal(3)
        self.popen.wait()

    def close(self):
        self.kill()
        shutil.rmtree(self.folder)


class Redis(Process):
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        server = program("redis-server", "redis-server")
        command = [server, "--port", self.port, "--bind", "127.0.0.1", "--save", "", "--dir", folder]
        super().__init__(command, Path(folder) / "redis.log")

    def start(self):
        super().start()
        self.wait_for(lambda: listening(self.port), "Redis")
        return self


class S3(Process):
    """rclone's S3 server, with one bucket. `env` makes Kirto keep its files there."""

    def __init__(self, folder):
        self.port, self.bucket = free_port(), Path(folder) / "s3/kirto"
        self.bucket.mkdir(parents=True)
        rclone = program("rclone", "rclone (1.65 or later)", "/opt/rclone/bin")
        command = [rclone, "serve", "s3", self.bucket.parent, "--addr", f"127.0.0.1:{self.port}"]
        super().__init__(
            [*command, "--auth-key", "kirto-test,secret-of-a-test", "--config", ""], Path(folder) / "s3.log"
        )
        self.env = {
            "KIRTO_FILES_URL": "s3://kirto/files",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "kirto-test",
            "AWS_SECRET_ACCESS_KEY": "secret-of-a-test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_MAX_ATTEMPTS": "1",
            "NO_PROXY": "127.0.0.1",
        }

    def start(self):
        super().start()
        self.wait_for(lambda: listening(self.port), "the S3 server")
        return self
