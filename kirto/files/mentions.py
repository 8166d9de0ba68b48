"""The files that a value from outside could put into a case's variables.

A value that names a file of the case is as good as that file, to a form that shows it and to a call that
sends it. So it may enter only from someone who was given the file or has its bytes.
"""

import re
from collections.abc import Iterator, Mapping

from kirto.engine.values import Value
from kirto.engine.values.files import SHA256, File

# JSON can spell any letter so, and JSON inside JSON doubles the backslash.
_ESCAPE = re.compile(r"(?<!\\)\\++u00([0-7][0-9a-fA-F])")
_HASH = re.compile(rf"\b{SHA256.pattern}\b")


def hashes_in(value: Value) -> set[str]:
    """Also of the files in its texts, since an agent's answer and `from json` make values of text."""
    return set(_hashes(value))


def _hashes(value: Value) -> Iterator[str]:
    if isinstance(value, str):
        # Three rounds reach a file in a string in an answer in a provider's reply.
        for _ in range(3 if "\\u00" in value else 0):
            value = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), value)
        if "sha256" in value and "size" in value:
            yield from _HASH.findall(value)
    elif isinstance(value, Mapping | list):
        if file := File.of(value):
            yield file.sha256
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _hashes(part)
