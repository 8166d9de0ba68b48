"""A case's files in its evidence. Each is one or more lines of base64, so that none is ever held whole."""

from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from typing import IO, Any

import msgspec

from kirto.engine.task_actions import FileAttached
from kirto.engine.values.files import files_in
from kirto.ledger.links import Broken
from kirto.record import Record

PIECE_BYTES = 768 * 1024
_START = b'{"type":"file"'


class Piece(msgspec.Struct, tag="file", forbid_unknown_fields=True):
    sha256: str
    base64: bytes


_decode = msgspec.json.Decoder(Piece).decode


def lines_of(hash: str, content: IO[bytes]) -> Iterator[bytes]:
    """An empty file has one line too."""
    with content:
        yield msgspec.json.encode(Piece(hash, content.read(PIECE_BYTES))) + b"\n"
        while piece := content.read(PIECE_BYTES):
            yield msgspec.json.encode(Piece(hash, piece)) + b"\n"


def set_apart(
    lines: Iterable[bytes], take: Callable[[Piece], object] = lambda piece: None
) -> tuple[bytes, dict[str, bool]]:
    """All the other lines, at their places, and for each file whether it matches its hash. Raises Broken."""
    rest: list[bytes] = []
    hashes: dict[str, Any] = {}
    for number, line in enumerate(lines, 1):
        if not line.startswith(_START):
            rest.append(line)
            continue
        try:
            piece = _decode(line)
            if msgspec.json.encode(piece) != line.rstrip():
                raise ValueError("it is not as Kirto writes it")
        except ValueError as error:
            raise Broken(
                f"line {number}: a file in the evidence was altered or cut short: {error}"
            ) from error
        hashes.setdefault(piece.sha256, sha256()).update(piece.base64)
        take(piece)
        rest.append(b"\n")
    return b"".join(rest), {claimed: found.hexdigest() == claimed for claimed, found in hashes.items()}


def named_in(record: Record) -> dict[str, tuple[str, int]]:
    """The first name, and the size, of each file that the record names, by hash."""
    found: dict[str, tuple[str, int]] = {}
    for step in record.steps:
        attached = [entry for entry in step.entries if isinstance(entry, FileAttached)]
        for file in (*files_in((step.input, step.entries)), *attached):
            found.setdefault(file.sha256, (file.name, file.size))  # type: ignore[attr-defined]
    return found
