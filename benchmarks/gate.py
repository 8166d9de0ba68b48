"""Gate beside LiteLLM and a bare ASGI pass-through: each is one process in front of the same provider.

Gate checks a key and ten rules (whose ruling for one caller and model it remembers), reserves and settles
a budget, and commits two signed records for each call, on SQLite with fsync. LiteLLM checks its master key
and keeps no record. Every reply is checked, and at the end so is Gate's count of records.
"""

import asyncio
import json
import os
import re
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import uvloop

from benchmarks.gate_ends.provider import ANSWER
from benchmarks.harness import PEER_ENVIRONMENT, ROOT, Figure, compare, interleave, peer_python, spread

CONNECTIONS, ROUNDS, SECONDS = 16, 21, 1
SAMPLES, STREAMS = 2000, 500
LITELLM_KEY = "sk-benchmark"
QUESTION = (
    "Order A-1001 arrived with a dented housing and leaks. Does it qualify for a refund? Answer briefly."
)
CONDITIONS = [
    'model.endsWith("-preview")',
    'model.startsWith("ft:") && key.profile != "tuning"',
    'provider == "abroad" && !("research" in user.groups)',
    'agent.name == "retired"',
    'key.name in ["leaked", "old"]',
    'user.email.endsWith("@contractor.example")',
    'model.matches("^o[0-9]-pro")',
    'key.name == "" && user.id == ""',
    'model.contains("audio") && agent.name != "voice"',
    'key.profile == "sandbox" && provider != "local"',
]
GATE = Path(sys.executable).with_name("kirto-gate")


@dataclass
class Side:
    process: subprocess.Popen[bytes]
    port: int
    key: str = ""
    calls: int = 0

    def request(self, stream: bool = False) -> bytes:
        asked = {"model": "gpt-bench", "messages": [{"role": "user", "content": QUESTION}], "stream": stream}
        body = json.dumps(asked)
        return (
            f"POST /v1/chat/completions HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {self.key}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
        ).encode()


def launch(stack: ExitStack, command: list[str | Path], environment: dict[str, str], key: str = "") -> Side:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = ["--host", "127.0.0.1", "--port", str(port)]
    process = subprocess.Popen(
        [*command, *address], env=environment, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    stack.callback(process.wait)
    stack.callback(process.terminate)
    deadline = time.monotonic() + 300
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return Side(process, port, key)
        time.sleep(0.1)
    raise SystemExit(f"{command[0]} did not start.")


def launch_app(stack: ExitStack, module: str, upstream: str = "") -> Side:
    options = ["--lifespan", "off", "--no-access-log", "--timeout-graceful-shutdown", "1"]
    command: list[str | Path] = [
        sys.executable,
        "-m",
        "uvicorn",
        f"benchmarks.gate_ends.{module}:app",
        *options,
    ]
    return launch(stack, command, {**os.environ, "UPSTREAM": upstream})


def launch_gate(stack: ExitStack, folder: Path, upstream: str) -> Side:
    rules = [
        {"name": f"rule-{n}", "at": ["model"], "condition": c, "action": "deny"}
        for n, c in enumerate(CONDITIONS)
    ]
    detect = ["email", "phone", "card", "iban", "credential"]
    budgets = [{"tokens": 10**12, "per": "month"}]
    configuration = {
        "credentials": [{"name": "provider", "type": "bearer", "secret_ref": "provider"}],
        "providers": [
            {
                "name": "local",
                "api": "openai",
                "base_url": f"{upstream}/v1",
                "credential": "provider",
                "models": ["gpt-*"],
            }
        ],
        "access_rules": rules,
        "profiles": [
            {"name": "plain", "budgets": budgets},
            {
                "name": "guarded",
                "budgets": budgets,
                "guardrails": [{"name": "all", "detect": detect, "action": "rewrite"}],
            },
        ],
    }
    (folder / "gate.yaml").write_text(json.dumps(configuration))
    command: list[str | Path] = [GATE, "serve", "--config", folder / "gate.yaml"]
    return launch(stack, command, gate_environment(folder), gate_key(folder, "plain"))


def gate_environment(folder: Path) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
    return kept | {"KIRTO_DATA_DIR": str(folder / "data"), "KIRTO_SECRET_PROVIDER": "provider-secret"}


def gate_key(folder: Path, profile: str) -> str:
    command: list[str | Path] = [GATE, "keys", "create", profile, "--profile", profile]
    return subprocess.check_output(command, env=gate_environment(folder), text=True).splitlines()[-1]


def launch_litellm(stack: ExitStack, folder: Path, upstream: str) -> Side:
    model = {"model": "openai/gpt-bench", "api_base": f"{upstream}/v1", "api_key": "provider-secret"}
    configuration = {
        "model_list": [{"model_name": "gpt-bench", "litellm_params": model}],
        "general_settings": {"master_key": LITELLM_KEY},
        "litellm_settings": {"telemetry": False},
    }
    (folder / "litellm.yaml").write_text(json.dumps(configuration))
    program = peer_python("litellm", "litellm[proxy]==1.108.*").with_name("litellm")
    environment = {
        name: value for name, value in PEER_ENVIRONMENT.items() if name not in ("DATABASE_URL", "REDIS_URL")
    }
    environment |= {
        "LITELLM_LOG": "ERROR",
        "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
        "LITELLM_LOCAL_BLOG_POSTS": "True",
    }
    return launch(stack, [program, "--config", folder / "litellm.yaml"], environment, LITELLM_KEY)


async def call(
    side: Side, request: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """A client of a few lines, so that the load takes little of the cores that it shares with the proxy."""
    writer.write(request)
    head = await reader.readuntil(b"\r\n\r\n")
    length = re.search(rb"content-length: (\d+)", head)
    body = await (reader.readexactly(int(length[1])) if length else reader.readuntil(b"\n\n"))
    if not head.startswith(b"HTTP/1.1 200") or ANSWER.encode() not in body:
        raise SystemExit(f"A wrong reply: {head + body!r}")
    side.calls += 1


def throughput(side: Side, seconds: float = SECONDS) -> float:
    async def connection(until: float) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", side.port)
        request = side.request()
        while time.perf_counter() < until:
            await call(side, request, reader, writer)
        writer.close()

    async def load() -> float:
        before, began = side.calls, time.perf_counter()
        await asyncio.gather(*[connection(began + seconds) for _ in range(CONNECTIONS)])
        return (side.calls - before) / (time.perf_counter() - began)

    return uvloop.run(load())


async def latencies(direct: Side, gate: Side, samples: int, stream: bool) -> list[list[float]]:
    """Milliseconds to the whole reply, or to a stream's first chunk: one call at a time, by turns."""
    times: list[list[float]] = [[], []]
    connections = [await asyncio.open_connection("127.0.0.1", side.port) for side in (direct, gate)]
    for _ in range(samples):
        for index, side in enumerate((direct, gate)):
            # A pause lets the last call's closing record be written, as it would be between real calls.
            await asyncio.sleep(0.003)
            request, began = side.request(stream), time.perf_counter()
            await call(side, request, *connections[index])
            times[index].append((time.perf_counter() - began) * 1000)
            if stream:
                connections[index][1].close()
                connections[index] = await asyncio.open_connection("127.0.0.1", side.port)
    for _, writer in connections:
        writer.close()
    return times


def added(name: str, direct: list[float], through: list[float]) -> Figure:
    p50, p99 = median(through) - median(direct), quantiles(through, n=100)[98] - quantiles(direct, n=100)[98]
    return Figure(
        name,
        f"Gate adds {p50:.1f} ms at p50 and {p99:.1f} ms at p99 to a direct call's {median(direct):.1f} ms",
    )


async def megabytes_with_streams_open(gate: Side) -> float:
    connections = [await asyncio.open_connection("127.0.0.1", gate.port) for _ in range(STREAMS)]
    await asyncio.gather(*[call(gate, gate.request(stream=True), *connection) for connection in connections])
    await asyncio.sleep(1)
    kilobytes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(gate.process.pid)])
    for _, writer in connections:
        writer.close()
    return int(kilobytes) / 1024


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        provider = launch_app(stack, "provider")
        upstream = f"http://127.0.0.1:{provider.port}"
        gate = launch_gate(stack, folder, upstream)
        guarded = Side(gate.process, gate.port, gate_key(folder, "guarded"))
        sides = {
            "gate": gate,
            "guarded": guarded,
            "bare": launch_app(stack, "passthrough", upstream),
            "litellm": launch_litellm(stack, folder, upstream),
        }
        for side in sides.values():
            throughput(side, 1)
        rates = interleave(ROUNDS, **{name: partial(throughput, side) for name, side in sides.items()})
        yield compare("gate", "requests/s", rates["gate"], "LiteLLM", rates["litellm"])
        yield compare("gate_floor", "requests/s", rates["gate"], "pass-through", rates["bare"])
        yield Figure(
            "gate_guardrails", f"{spread(rates['guarded'], 'requests/s')} with all five detectors on"
        )
        yield added("gate_latency", *uvloop.run(latencies(provider, gate, SAMPLES, stream=False)))
        yield added("gate_first_chunk", *uvloop.run(latencies(provider, gate, STREAMS, stream=True)))
        yield Figure(
            "gate_streams",
            f"{uvloop.run(megabytes_with_streams_open(guarded)):.0f} MB with {STREAMS} streams open",
        )

        gate.process.terminate()
        gate.process.wait()
        with closing(sqlite3.connect(folder / "data/kirto.sqlite3")) as database:
            (records,) = database.execute("SELECT count(*) FROM gate_trailentry").fetchone()
        if records != 2 * (gate.calls + guarded.calls):
            raise SystemExit(
                f"Gate answered {gate.calls + guarded.calls} calls, but its trail has {records} records."
            )
