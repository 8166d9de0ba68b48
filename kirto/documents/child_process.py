"""Runs a function over a file in a process of its own, with limits and with none of the server's environment.

    pages = await in_child(texts.pages_of, content, file.type, name=file.name)

The function stands at the top of a module that is quick to import. It gets the file, open for reading, and
arguments that JSON can hold. It gives such a value or bytes, or raises an error of `kirto.files.errors`,
whose message follows the file's name. Any other exception says that the file is broken.
"""

import asyncio
import json
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar, cast

from kirto.files.errors import Unreadable

T = TypeVar("T")

SECONDS = 30
MEMORY_BYTES = 2**30
OUTPUT_BYTES = 64 * 2**20
CHILD = Path(__file__).with_name("child_main.py")
# openpyxl loads NumPy where it is installed, which would reserve memory for each core.
ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1"}

# Calls run on many threads, each with an event loop of its own.
_places = threading.BoundedSemaphore(max(os.cpu_count() or 1, 2))


async def in_child(
    function: Callable[..., T],
    content: IO[bytes] | bytes,
    *arguments: Any,
    name: str,
    seconds: int = SECONDS,
    memory: int = MEMORY_BYTES,
) -> T:
    """`content` is bytes or a real file, and `seconds` are the processor's. Raises `Unreadable`."""
    request = [function.__module__, function.__name__, arguments, seconds, memory, OUTPUT_BYTES]
    with ExitStack() as files:
        if isinstance(content, bytes):
            written = files.enter_context(TemporaryFile())
            written.write(content)
            written.flush()
            content = written
        # One argument of a command may have only 128 KB.
        asked = files.enter_context(TemporaryFile())
        asked.write(json.dumps(request).encode())
        asked.seek(0)
        async with _place():
            status, output = await _run(asked.fileno(), content)
    kind, body = output[:1], output[1:]
    if status == 0 and kind in (b"b", b"j"):
        return cast(T, body if kind == b"b" else json.loads(body))
    if status == 0 and kind == b"e":
        code, message = json.loads(body)
        raise Unreadable(f"'{name}' {message}", code)
    if status == -signal.SIGSEGV:
        raise Unreadable(f"'{name}' is broken, and cannot be read.")
    if status < 0 or kind == b"m":
        limits = f"{seconds} seconds and {memory >> 20:,} MB of memory, and give {OUTPUT_BYTES >> 20} MB"
        raise Unreadable(f"'{name}' is too large. Working on it may take {limits}.", "FILE_TOO_LARGE")
    raise RuntimeError(f"The process for '{name}' could not start: {body.decode(errors='replace')}")


@asynccontextmanager
async def _place() -> AsyncIterator[None]:
    while not _places.acquire(blocking=False):
        await asyncio.sleep(0.02)
    try:
        yield
    finally:
        _places.release()


async def _run(request: int, content: IO[bytes]) -> tuple[int, bytes]:
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-I", CHILD, str(request)),
        pass_fds=[request],
        env=ENVIRONMENT,
        stdin=content,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
    )
    try:
        output, _ = await child.communicate()
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        status = await child.wait()
    return status, output
