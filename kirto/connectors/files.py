"""`wire.files`: the files of one attempt, the same in a case, a trial, a back-test and an offline plan.

    with await wire.files.open(value) as content: ...
    return {"letter": wire.files.add("letter.pdf", pdf)}

An attempt can open the files that are anywhere in its call's inputs, if the case holds them. A file that it
adds is stored once the attempt has succeeded, if the result names it. The database is asked only before and
after the attempt.
"""

import asyncio
from contextlib import suppress
from typing import IO

from kirto.connectors.calls import Call, CallError
from kirto.engine.values import Value, dumps
from kirto.engine.values.files import File, files_in
from kirto.files.errors import FileError, NotHeld, StoreUnavailable
from kirto.files.incoming import MAX_NAME, Incoming


class CallFiles:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._readable: set[str] = set()
        self._added: list[Incoming] = []

    async def open(self, value: Value | File) -> IO[bytes]:
        """The bytes, checked against the hash, as a real file that the caller closes."""
        file = File.of(value)
        if file is None:
            raise CallError("INVALID_INPUT", f"Expected a file, but found {dumps(value).decode()[:80]}.")
        if file.sha256 not in self._readable:
            raise as_call_error(NotHeld(file.name))
        try:
            return await asyncio.to_thread(self._call.files.open, file)
        except FileError as error:
            raise as_call_error(error) from error

    def begin(self, name: str, declared_type: str = "") -> Incoming:
        """For a file that comes in pieces: `write` each, and then put `.file.value` in the result."""
        self._added.append(Incoming(name[-MAX_NAME:] or "file", declared_type, self._call.files.limit))
        return self._added[-1]

    def add(self, name: str, content: bytes, declared_type: str = "") -> Value:
        incoming = self.begin(name, declared_type)
        incoming.write(content)
        return incoming.file.value

    def before(self) -> None:
        try:
            self._readable = self._call.files.readable(files_in(self._call.inputs))
        except FileError as error:
            raise as_call_error(error).but(refused=True) from error

    def after(self, result: Value) -> None:
        named = {file.sha256 for file in files_in(result)} if self._added else set()
        for incoming in self._added:
            if (file := incoming.file).sha256 in named:
                self._call.files.keep(file, incoming.content())

    def close(self) -> None:
        for incoming in self._added:
            with suppress(OSError):
                incoming.close()


def as_call_error(error: FileError) -> CallError:
    return CallError(error.code, str(error), retryable=isinstance(error, StoreUnavailable))
