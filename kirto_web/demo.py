"""`kirto serve --demo`: publishes the examples, serves what they talk to, and runs a few cases."""

import json
import logging
import os
import select
import socket
import threading
import time
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

import httpx2
from django.conf import settings
from django.db import connection

import examples
from cases.clock import now
from cases.models import Case, Job, Task
from cases.stepping.new_case import start_case
from cases.stepping.transaction import submit
from kirto.accounts import secrets
from kirto.calls import environment
from kirto.engine import Refused, yaml
from kirto.engine.documents import suffix_of
from kirto.engine.inputs import CompleteTask
from kirto.engine.values import normalize
from kirto.gate.identity import keys
from kirto.workspaces import DEFAULT, within
from kirto_web import demo_people
from modeler.checking import FileProblem
from modeler.models import Version
from modeler.publishing import NotPublished, publish

logger = logging.getLogger(__name__)

EXAMPLES = Path(next(iter(examples.__path__)))
GATE_CONFIG = str(EXAMPLES / "refund" / "gate.yaml")
STAND_IN = "rule-based-stand-in"
# The addresses that the examples' files are written for.
WRITTEN_KIRTO, WRITTEN_SERVERS = "http://127.0.0.1:8000", "http://127.0.0.1:8701"
# What they are published with, so that running cases follow a restart on other ports.
KIRTO, SERVERS = "${env.DEMO_KIRTO}", "${env.DEMO_SERVERS}"
GATE_KEY, MODEL_KEY = "gate-key-refunds", "refund-model-key"
SEED_PATIENCE_SECONDS = 120
NOTE = "The examples"

_url = ""
# The folders of the examples that could not be published.
_left_out: set[Path] = set()


@within(DEFAULT)
def prepare(url: str) -> None:
    """Call before the server at `url` listens, since Gate reads its configuration as it starts."""
    global _url
    _url = url
    demo_people.enable()
    folder = Path(settings.KIRTO_DATA_DIR) / "demo"
    folder.mkdir(exist_ok=True)
    listener = _listener(folder / "port")
    servers = f"http://127.0.0.1:{listener.getsockname()[1]}"
    threading.Thread(target=_serve, args=(folder, listener), name="demo-servers", daemon=True).start()

    model_url, orders_url = _real_model_url() or f"{servers}/refund/v1", f"{servers}/refund/orders/mcp"
    _store(MODEL_KEY, os.environ.get("OPENAI_API_KEY") or "stand-in-needs-no-key")
    environment.store("DEMO_SERVERS", servers, None)
    addresses, payments_url = {WRITTEN_SERVERS: SERVERS}, f"{servers}/refund/payments"
    if os.environ.setdefault("KIRTO_GATE_CONFIG", GATE_CONFIG) == GATE_CONFIG:
        os.environ.update(
            REFUND_MODEL_URL=model_url, REFUND_ORDERS_URL=orders_url, REFUND_PAYMENTS_URL=payments_url
        )
        _store("orders-key", "example-orders-key")
        _store("payments-key", "example-payments-key")
        _store(GATE_KEY, keys.replace("refunds", profile="refunds", agent="refund-assessor", by="demo"))
        _move_gate(url)
        addresses[WRITTEN_KIRTO] = KIRTO
    else:
        logger.info("Gate has a configuration of your own, so the refund example does not go through it.")
        direct = {"v1": model_url, "mcp/orders": orders_url, "http/payments": payments_url}
        addresses |= {f"{WRITTEN_KIRTO}/{door}": to.replace(servers, SERVERS) for door, to in direct.items()}
    _publish_changes(folder / "published.json", addresses)


def _move_gate(url: str) -> None:
    """Its key goes with it, since another program may come to listen at the old address."""
    if (before := environment.values().get("DEMO_KIRTO")) and before != url:
        secrets.unpair(GATE_KEY, secrets.origin_of(before), None)
    environment.store("DEMO_KIRTO", url, None)
    secrets.pair(GATE_KEY, url, None)


def _real_model_url() -> str | None:
    default = "https://api.openai.com/v1" if os.environ.get("OPENAI_API_KEY") else None
    return os.environ.get("OPENAI_BASE_URL") or default


def _listener(remembered: Path) -> socket.socket:
    """The port of the last start if it is free, because a person's own models may name it; at first, 8701."""
    try:
        port = remembered.read_text() if remembered.exists() else WRITTEN_SERVERS.rpartition(":")[2]
        listener = socket.create_server(("127.0.0.1", int(port)))
    except (OSError, ValueError):
        listener = socket.create_server(("127.0.0.1", 0))
    remembered.write_text(str(listener.getsockname()[1]))
    return listener


def _serve(folder: Path, listener: socket.socket) -> None:
    """Loads on the first connection, which waits meanwhile, so that the server's own start is not slowed."""
    select.select([listener], [], [])
    import mcp  # noqa: F401 - from the top, as a worker enters it, or two threads deadlock in its import cycle

    from examples import hosting

    hosting.server(folder).run([listener])


def _store(name: str, value: str) -> None:
    try:
        if secrets.lookup(name) == value:
            return
    except secrets.SecretError:
        pass
    secrets.store(name, value)


def _adapted(path: Path, addresses: dict[str, str]) -> str:
    """An example's file with this server's addresses, and with the real model if there is one."""
    text = path.read_text(encoding="utf-8")
    if path.suffix != ".json":
        return text
    file: dict[str, Any] = json.loads(text)
    field = "baseURL" if "model" in file else "endpoint"
    written = next((one for one in addresses if file.get(field, "").startswith(one)), None)
    if written is None:
        return text
    through_gate = written == WRITTEN_KIRTO
    file[field] = addresses[written] + file[field].removeprefix(written)
    if not through_gate and file.get("secretRef") == GATE_KEY:
        del file["secretRef"]
        file.pop("permits", None)
    if file.get("model") == STAND_IN and (real := _real_model_url()):
        file["model"] = os.environ.get("OPENAI_MODEL", "gpt-4.1")
        if urlsplit(real).hostname == "api.openai.com":
            # OpenAI's newest reasoning models take tools only there.
            file["provider"] = "openai-responses"
        file |= {} if through_gate else {"baseURL": real, "secretRef": MODEL_KEY}
    return json.dumps(file, indent=2, ensure_ascii=False) + "\n"


def _publish_changes(remembered: Path, addresses: dict[str, str]) -> None:
    """Only files that differ from the last start's, so a restart does not undo what a person published."""
    before = json.loads(remembered.read_text()) if remembered.exists() else {}
    paths = [path for path in sorted(EXAMPLES.glob("*/*")) if suffix_of(path.name)]
    _left_out.clear()
    for example, own in groupby(paths, lambda path: path.parent):
        files = {path.name: _adapted(path, addresses) for path in own}
        changed = [(name, text.encode()) for name, text in files.items() if before.get(name) != text]
        try:
            if changed:
                _publish_example(changed)
                before |= files
                remembered.write_text(json.dumps(before))
        except NotPublished as refusal:
            logger.warning("The example %s is left out. %s", example.name, refusal)
            _left_out.add(example)


def _publish_example(files: list[tuple[str, bytes]]) -> None:
    """A person's own file is never replaced, even if it has the name of an example's."""
    for name, _ in files:
        named = Version.objects.filter(filename=name)
        if named.filter(latest=True).exists() and not named.filter(deployment__note=NOTE).exists():
            message = "a file of your own is published under this name"
            raise NotPublished([FileProblem(name, "error", None, None, message)])
    publish(files, by=None, note=NOTE)


@within(DEFAULT)
def seed() -> None:
    """Runs each example's seeds.yaml in the background. A real model is not spent on this unasked."""
    wanted = os.environ.get("KIRTO_DEMO_SEED", "0" if _real_model_url() else "1") != "0"
    if wanted and not Case.objects.exists():
        threading.Thread(target=_run_seeds, name="demo-seeds", daemon=True).start()


@within(DEFAULT)
def _run_seeds() -> None:
    try:
        # The server's port is open already, so this returns once it serves.
        httpx2.get(f"{_url}/readyz", timeout=SEED_PATIENCE_SECONDS, trust_env=False)
        files = [file for file in sorted(EXAMPLES.glob("*/seeds.yaml")) if file.parent not in _left_out]
        seeds = [one for file in files for one in yaml.read(file.read_bytes(), dates=True).data]
        for one in seeds:
            case = start_case(
                one["definition"], normalize(one["variables"]), demo_people.CLERK, one.get("business_key")
            )
            _come_to_rest(case)
            for step in one.get("then", ()):
                _complete(case, step["complete"], step.get("variables", {}))
                _come_to_rest(case)
    except Exception:
        logger.exception("The demo's cases could not all be run")
    finally:
        connection.close()


def _come_to_rest(case: UUID) -> None:
    deadline = time.monotonic() + SEED_PATIENCE_SECONDS
    calls = Job.objects.filter(case_id=case, state__in=("backlog", "ready", "leased"))
    while calls.exists() and time.monotonic() < deadline:
        time.sleep(0.2)


def _complete(case: UUID, element: str, variables: dict[str, Any]) -> None:
    task = Task.objects.filter(case_id=case, element=element, status="open").first()
    try:
        if task is not None:
            submit(case, CompleteTask(task.wait, normalize(variables), at=now(), by=demo_people.APPROVER))
    except Refused:
        logger.debug("Someone completed the demo's task %s first", element)
