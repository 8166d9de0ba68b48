"""Renaming in a saved scenario, whose layout and comments stay as they are."""

import json
import re
from collections.abc import Iterator

from ruamel.yaml import MappingNode, Node, ScalarNode, SequenceNode

from kirto.engine import yaml

_NAMING_AN_ELEMENT = [
    "complete",
    "fail",
    "activate",
    "disable",
    "enable",
    "occur",
    "plan",
    "suspend",
    "resume",
    "terminate",
    "reactivate",
    "retry",
    "ask_again",
    "skip",
    "move",
    "to",
    "in",
]
_PLAIN = re.compile(r"(?!(?:true|false|null)$)[^\W\d][\w.-]*", re.IGNORECASE)


def _under(nodes: list[Node], *keys: str) -> list[Node]:
    mappings = (node for node in nodes if isinstance(node, MappingNode))
    return [value for node in mappings for key, value in node.value if key.value in keys]


def _items(nodes: list[Node]) -> list[Node]:
    return [item for node in nodes if isinstance(node, SequenceNode) for item in node.value]


def _keys(nodes: list[Node]) -> list[Node]:
    return [key for node in nodes if isinstance(node, MappingNode) for key, _ in node.value]


def _places(scenarios: list[Node], kind: str, parents: list[str]) -> Iterator[Node]:
    steps = _items(_under(scenarios, "steps"))
    expected = _under(steps, "expect")
    if kind == "element":
        yield from _under(scenarios, "start_event") + _under(steps, *_NAMING_AN_ELEMENT)
        yield from _items(_under(expected, "waiting", "enabled", "path", "ends"))
        yield from _keys(_under(expected, "states", "completed", "incidents"))
        yield from _under(_items(_under(expected, "sent")), "from")
        return
    holders = _under([*scenarios, *steps, *expected], "variables", "set")
    for parent in parents:
        holders = _under(holders, parent)
    yield from _keys(holders)


def renamed(text: str, kind: str, old: str, new: str) -> str:
    """`kind` is "element" or "variable"."""
    parents: list[str] = []
    if kind == "variable":
        (*parents, old), (*new_parents, new) = old.split("."), new.split(".")
        if parents != new_parents:
            return text
    scenarios = [document.root for document in yaml.read_all(text) if document.root]
    found = (each for each in _places(scenarios, kind, parents) if isinstance(each, ScalarNode))
    spans = {(each.start_mark.index, each.end_mark.index) for each in found if each.value == old}
    spelt = new if _PLAIN.fullmatch(new) else json.dumps(new, ensure_ascii=False)
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + spelt + text[end:]
    return text
