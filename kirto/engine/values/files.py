"""A file as a value: a context with `name`, `type`, `size` and `sha256`.

The value only describes bytes that are kept elsewhere, and anyone can write one. Whether a case may read
those bytes is known outside the engine, to `kirto.files`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from decimal import Decimal
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

SHA256 = re.compile("[0-9a-f]{64}")
_LARGEST = 2**53


class File(Struct, frozen=True, order=True):
    name: str
    type: str
    size: int
    sha256: str

    @property
    def value(self) -> dict[str, Any]:
        return {"name": self.name, "type": self.type, "size": Decimal(self.size), "sha256": self.sha256}

    @staticmethod
    def of(value: object) -> File | None:
        """The file that a value describes, if it describes one. Further entries do no harm."""
        if isinstance(value, File):
            return value
        if not isinstance(value, Mapping) or "sha256" not in value:
            return None
        name, type, size, sha256 = map(value.get, File.__struct_fields__)
        if not (isinstance(name, str) and isinstance(type, str) and isinstance(sha256, str)):
            return None
        if not isinstance(size, Decimal | int) or isinstance(size, bool) or not 0 <= size < _LARGEST:
            return None
        return File(name, type, int(size), sha256) if size == int(size) and SHA256.fullmatch(sha256) else None


def files_in(value: object) -> list[File]:
    """Every file in a value, or in structs that hold values, once each and in their order."""
    return list(dict.fromkeys(_walk(value)))


def _walk(value: object) -> Iterator[File]:
    if value is None or isinstance(value, str | Decimal | int):
        return
    if file := File.of(value):
        yield file
    for part in _parts(value):
        yield from _walk(part)


def _parts(value: object) -> list[Any] | tuple[Any, ...]:
    if isinstance(value, Mapping):
        return list(value.values())
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, Struct):
        return astuple(value)
    return [getattr(value, each.name) for each in fields(value)] if is_dataclass(value) else ()
