"""What a 100 MB file adds to the server's memory, from its upload to its evidence, in each store."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.harness import Figure

diagrams: Any = import_module("tests.support.diagrams")
servers: Any = import_module("tests.support.servers")

MB = 2**20


def _megabytes(pid: int, measure: str) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(measure)) / 1024


def _added(server: Any, path: Path, size: int) -> float:
    """The peak during one file's round trip, less what the server used before it."""
    with path.open("wb") as file:
        file.writelines(os.urandom(MB) for _ in range(size))
    pid = server.popen.pid
    Path(f"/proc/{pid}/clear_refs").write_text("5")  # Starts the peak afresh.
    before = _megabytes(pid, "VmRSS")
    with path.open("rb") as file:
        value = server.api.post("/files", files={"file": file}).raise_for_status().json()
    case, hash = server.start_case("keep", {"file": value}), sha256()
    with server.api.stream("GET", f"/cases/{case}/files/{value['sha256']}") as reply:
        for piece in reply.iter_bytes():
            hash.update(piece)
    with server.api.stream("GET", f"/cases/{case}/evidence") as reply:
        evidence = sum(map(len, reply.iter_bytes()))
    assert hash.hexdigest() == value["sha256"] and evidence > size * MB
    return _megabytes(pid, "VmHWM") - before


def figures() -> Iterator[Figure]:
    for store in ("the data folder", "S3"):
        with ExitStack() as stack:
            folder, env = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
            if store == "S3":
                s3 = servers.S3(folder).start()
                stack.callback(s3.kill)
                env = s3.env
            server = stack.enter_context(closing(servers.Kirto(folder, env=env)))
            server.start().deploy(diagrams.process("keep"))
            first, small, large = (_added(server, folder / "scan.bin", size) for size in (1, 1, 100))
            yield Figure(
                "files",
                f"In {store}, a file of 100 MB adds {large:.0f} MB and one of 1 MB adds {small:.0f} MB."
                f" The first file loads {first:.0f} MB of code.",
            )
