"""`wire.files`: the files of one attempt, the same in a case, a trial, a back-test and an offline plan.

    with await wire.files.open(value) as content: ...
    return {"letter": wire.files.add("letter.pdf", pdf)}

An attempt can open the files that are anywhere in its call's inputs, if the case has them. A file that it
adds is stored once the attempt has succeeded, if the result names it. The result may name no other file of
the case. The database is asked only before and after the attempt.
"""

import asyncio
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import IO

from msgspec.structs import replace

from kirto.connectors.calls import Call, CallError
from kirto.connectors.scrubbing import Scrubbers
from kirto.engine.values import Value, dumps
from kirto.engine.values.files import File, files_in
from kirto.files.errors import FileError, NotAvailable, NotGiven, StoreUnavailable
from kirto.files.incoming import MAX_NAME, Incoming
from kirto.files.media_types import UNKNOWN
from kirto.files.mentions import hashes_in

# For the files of one message that is built in memory: a mail, or JSON with base64 in it.
MAX_INLINE_BYTES = 20 * 2**20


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
            raise as_call_error(NotAvailable(file.name))
        try:
            return await asyncio.to_thread(self._call.files.open, file)
        except FileError as error:
            raise as_call_error(error) from error

    async def whole(self, values: Iterable[Value | File]) -> list[tuple[File, bytes]]:
        """For a message that cannot be streamed."""
        found, room = [], MAX_INLINE_BYTES
        for value in values:
            with await self.open(value) as source:
                content = source.read(room + 1)
            file = File.of(value)
            assert file is not None
            if (room := room - len(content)) < 0:
                limit = f"The files in one message may have up to {MAX_INLINE_BYTES >> 20} MB together"
                raise CallError("FILE_TOO_LARGE", f"{limit}, and '{file.name}' takes them past that.")
            found.append((file, content))
        return found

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

    def after(self, result: Value, scrubber: Scrubbers) -> None:
        """`result` is scrubbed, so its files' names are too."""
        brought = {incoming.file.sha256: incoming for incoming in self._added}
        if foreign := self._call.files.guarded(hashes_in(result) - self._readable - brought.keys()):
            advice = "If it may, give the file to the step as an input. An agent takes it in 'files'."
            raise NotGiven("The result", min(foreign), f"the step was not given. {advice}")
        kept = [file for file in files_in(result) if file.sha256 in brought] if brought else []
        for file in kept:
            if scrubber.is_in(brought[file.sha256].content()):
                message = f"The file '{file.name}' holds the connection's secret, so it was not kept."
                raise CallError("INVALID_REPLY", message)
        for file in kept:
            incoming = brought[file.sha256]
            self._call.files.keep(replace(incoming.file, name=file.name[-MAX_NAME:]), incoming.content())

    def close(self) -> None:
        for incoming in self._added:
            with suppress(OSError):
                incoming.close()


def as_file(value: Value) -> File | None:
    """The file, unless the value is a larger context that describes one. A peer's file may have `text`."""
    file = File.of(value)
    return file if file and value.keys() <= {*File.__struct_fields__, "text"} else None


def files_among(value: Value) -> list[File]:
    """The file that a value is, or those that are its items."""
    return [file for item in listed(value) if (file := as_file(item))]


def listed(value: Value) -> list[Value]:
    """One or several, as an input that takes files may be. A file that was left out is null."""
    return [item for item in (value if isinstance(value, list) else [value]) if item not in (None, "")]


def media_type_of(file: File) -> str:
    """Fit for a header, since anyone can write a value's `type`."""
    return file.type if re.fullmatch(r"[\w.+-]+/[\w.+-]+", file.type, re.ASCII) else UNKNOWN


def as_call_error(error: FileError) -> CallError:
    return CallError(error.code, str(error), retryable=isinstance(error, StoreUnavailable))
