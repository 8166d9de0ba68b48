"""Namespace entries, such as `mcp`, `mcp:orders` and `mcp:orders:getOrder`, and what they cover."""

from collections.abc import Iterable

# Case-mode items that these namespaces cover have no connection: the second part is a key or a topic.
UNCONNECTED = ("agent", "case", "decision", "human", "process", "worker")


def parts(entry: str) -> list[str]:
    return entry.strip().removesuffix(":*").removesuffix(":*").split(":", 2)


def covers(entries: Iterable[str], address: str) -> bool:
    """Whether any entry is `address`, or a whole number of its leading parts."""
    whole = address.split(":", 2)
    return any(whole[: len(leading := parts(entry))] == leading for entry in entries)
