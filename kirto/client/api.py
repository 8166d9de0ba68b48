import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote
from uuid import uuid4

from msgspec import Struct

from kirto.client.shapes import Case, File, Job, Message, Task
from kirto.client.transport import Transport, read
from kirto.client.workers import Worker

Handler = TypeVar("Handler", bound=Callable[[Job], Any])
Given = Mapping[str, Any] | None


class _Tasks(Struct):
    results: list[Task]
    next: str | None


class Kirto:
    """By default, the server at KIRTO_URL, with the token in KIRTO_TOKEN. Threads may share one."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        if not (token := token or os.environ.get("KIRTO_TOKEN")):
            raise ValueError("Give an API token, or set KIRTO_TOKEN.")
        self._transport = Transport(url or os.environ.get("KIRTO_URL") or "http://127.0.0.1:8000", token)
        self._workers: list[Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transport.http.close()

    def start(
        self,
        definition: str,
        variables: Given = None,
        *,
        business_key: str | None = None,
        idempotency_key: str | None = None,
    ) -> Case:
        """One call starts one case, however often it has to ask. So do calls with one `idempotency_key`."""
        body = {"definition": definition, "variables": variables, "business_key": business_key}
        return read(self._transport.post("/cases", body, idempotency_key or uuid4().hex), Case)

    def case(self, id: str) -> Case:
        return read(self._transport.repeat("GET", f"/cases/{_part(id)}"), Case)

    def tasks(self, *, case: str | None = None) -> Iterator[Task]:
        """The open tasks that the token's user may see."""
        page = _Tasks([], f"/tasks?case={_part(case)}" if case else "/tasks")
        while page.next:
            # A proxy may have changed the address that the server gives itself.
            page = read(self._transport.repeat("GET", f"/tasks?{page.next.partition('?')[2]}"), _Tasks)
            yield from page.results

    def complete(self, task: str, variables: Given = None) -> Task:
        return read(self._transport.post(f"/tasks/{_part(task)}/complete", {"variables": variables}), Task)

    def send_message(
        self,
        name: str,
        key: str | None = None,
        variables: Given = None,
        *,
        ttl: int | str | None = None,
        id: str | None = None,
    ) -> Message:
        body = {"name": name, "key": key, "variables": variables, "ttl": ttl}
        return read(self._transport.post("/messages", body, id or uuid4().hex), Message)

    def send_signal(self, name: str, variables: Given = None, *, id: str | None = None) -> int:
        """Gives the number of cases that it reaches or starts."""
        reply = self._transport.post("/signals", {"name": name, "variables": variables}, id or uuid4().hex)
        return read(reply, dict[str, int])["cases"]

    def evaluate(self, decision: str, variables: Given = None) -> Any:
        reply = self._transport.post(f"/decisions/{_part(decision)}/evaluate", {"variables": variables})
        return read(reply, dict[str, Any])["output"]

    def upload(self, path: str | Path) -> File:
        with open(path, "rb") as content:
            reply = self._transport.send("POST", "/files", files={"file": (Path(path).name, content)})
        return read(reply, File)

    def download(self, case: str, file: File | Mapping[str, Any]) -> bytes:
        sha256 = file.sha256 if isinstance(file, File) else file["sha256"]
        return self._transport.repeat("GET", f"/cases/{_part(case)}/files/{_part(sha256)}").content

    def worker(
        self, topic: str, *, idempotent: bool = False, threads: int = 1, lease_seconds: int = 60
    ) -> Callable[[Handler], Handler]:
        """Have `work` call the function for each job of the type `worker:TOPIC`.

        `idempotent` promises that it acts once for each `job.idempotency_key`, so a job may be given again.
        """

        def register(handle: Handler) -> Handler:
            self._workers += [Worker(self._transport, topic, handle, idempotent, lease_seconds)] * threads
            return handle

        return register

    def work(self, stop: threading.Event | None = None) -> None:
        """Run the workers until `stop` is set or, with none, until Ctrl-C or SIGTERM.

        Jobs under way are finished first. Raises `KirtoError` if the server refuses the token or a topic.
        """
        if not self._workers:
            raise ValueError("There is no worker. Put @kirto.worker(TOPIC) on a function.")
        stopping = stop or threading.Event()
        if stop is None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        with ThreadPoolExecutor(len(self._workers), "kirto-worker") as pool:
            running = [pool.submit(worker.run, stopping) for worker in self._workers]
            try:
                wait(running, return_when=FIRST_EXCEPTION)
            except KeyboardInterrupt:
                pass
            finally:
                stopping.set()
        for each in running:
            each.result()


def _part(text: str) -> str:
    return quote(str(text), safe="")
