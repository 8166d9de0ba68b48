import re

_UNSAFE = re.compile(r"[^\w.,()+ -]")
MAX_BYTES = 200


def name_on_disk(name: str, sha256: str) -> str:
    """A file's name as one that every system takes, that names no folder, and that no other content has."""
    end = _UNSAFE.sub("_", name).encode()[-MAX_BYTES:].decode(errors="ignore")
    return f"{sha256[:12]}-{end}".rstrip(". ")
