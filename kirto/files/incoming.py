"""A file that is arriving. It goes to a temporary file piece by piece, and is hashed on the way."""

from contextlib import closing
from hashlib import sha256
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO

from kirto.engine.values.files import File
from kirto.files.errors import TooLarge
from kirto.files.media_types import HEAD_BYTES, type_of

DEFAULT_LIMIT = 128 * 2**20
MAX_NAME = 255


class Incoming:
    def __init__(self, name: str, declared_type: str = "", limit: int = DEFAULT_LIMIT) -> None:
        self.name, self.size = name, 0
        self._declared_type, self._limit = declared_type, limit
        self._hash, self._head = sha256(), b""
        self._spool = TemporaryFile()  # noqa: SIM115 (see `close`)

    def expect(self, size: int) -> None:
        if size > self._limit:
            raise TooLarge(f"'{self.name}'", self._limit)

    def write(self, piece: bytes) -> int:
        self.size += len(piece)
        self.expect(self.size)
        self._head += piece[: HEAD_BYTES - len(self._head)]
        self._hash.update(piece)
        return self._spool.write(piece)

    @property
    def file(self) -> File:
        """Describes what has been written so far."""
        type = type_of(self.name, self._head, self._declared_type)
        return File(self.name, type, self.size, self._hash.hexdigest())

    def content(self) -> IO[bytes]:
        self._spool.seek(0)
        return self._spool

    def close(self) -> None:
        self._spool.close()


def describe(name: str, content: IO[bytes]) -> File:
    """What an upload of the content would be."""
    with closing(Incoming(name)) as incoming:
        copyfileobj(content, incoming)
        return incoming.file
