"""Reading and writing YAML 1.2, for every file that Kirto takes in it.

Only `true` and `false` are booleans, so `NO` and `on` are text. A key is always text. Numbers are decimal and
exact, so `007`, `0x1F` and `12:30` stay as they were written.
"""

import io
import re
from decimal import Decimal
from typing import Any, NamedTuple

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.representer import SafeRepresenter
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.tag import Tag

from kirto.engine.documents import Unreadable

MAX_VALUES = 500_000

_TAG = "tag:yaml.org,2002:"
_FORMS = {
    "bool": re.compile("(?i:true|false)"),
    "int": re.compile(r"[-+]?(?:0|[1-9][0-9]*)"),
    "float": re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"),
}


class _Resolver(VersionedResolver):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        if kind is not ScalarNode or not implicit[0] or str(tag).endswith((":null", ":merge", ":timestamp")):
            return tag
        return Tag(suffix=_TAG + _kind_of(value))


def _kind_of(text: str) -> str:
    return next((kind for kind, form in _FORMS.items() if form.fullmatch(text)), "str")


class _Constructor(SafeConstructor):
    pass


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True


_Constructor.add_constructor(f"{_TAG}float", lambda _, node: Decimal(node.value))
_Representer.add_representer(
    Decimal, lambda writer, number: writer.represent_scalar(_TAG + _kind_of(str(number)), str(number))
)


def _yaml() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.Resolver, yaml.Constructor, yaml.Representer = _Resolver, _Constructor, _Representer
    return yaml


class Document(NamedTuple):
    data: Any
    root: Node | None = None

    def line_of(self, path: tuple[str | int, ...]) -> int:
        """The line of the value at the path, or of the nearest one around it."""
        node, line = self.root, 0
        for step in path:
            if isinstance(node, SequenceNode) and isinstance(step, int):
                node = node.value[step]
                line = node.start_mark.line
            elif isinstance(node, MappingNode):
                for key, value in node.value:
                    if key.value == step:
                        node, line = value, key.start_mark.line
        return line + 1


def read_all(text: str | bytes, dates: bool = False) -> list[Document]:
    """The documents that are not empty. `2030-01-31` is text unless `dates`. Raises `Unreadable`."""
    yaml, documents = _yaml(), []
    try:
        for root in yaml.compose_all(text):
            _prepare(root, {}, dates)
            documents.append(Document(yaml.constructor.construct_document(root), root))
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise Unreadable(f"this is not valid YAML: {error.problem}", line) from None
    except (YAMLError, ValueError, ArithmeticError, LookupError, AssertionError, RecursionError) as error:
        raise Unreadable(f"this is not valid YAML: {' '.join(str(error).split())}") from None
    return [document for document in documents if document.data is not None]


def read(text: str | bytes, dates: bool = False) -> Document:
    first, *others = read_all(text, dates) or [Document(None)]
    if others and others[0].root:
        raise Unreadable("expected one YAML document, and another begins here", _line(others[0].root))
    return first


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _prepare(node: Node, sizes: dict[int, int], dates: bool) -> int:
    """Makes keys text, and gives the node's size with its aliases written out, which may be enormous."""
    if isinstance(node, ScalarNode):
        if not dates and node.tag == f"{_TAG}timestamp":
            node.tag = f"{_TAG}str"
        return 1 + len(node.value) // 100
    if id(node) not in sizes:
        sizes[id(node)] = 0
        children = node.value if isinstance(node, SequenceNode) else _values(node)
        sizes[id(node)] = 1 + sum(_prepare(child, sizes, dates) for child in children)
    if not sizes[id(node)]:
        raise Unreadable("this value contains itself", _line(node))
    if sizes[id(node)] > MAX_VALUES:
        raise Unreadable(f"it holds more than the limit of {MAX_VALUES:,} values", _line(node))
    return sizes[id(node)]


def _values(mapping: Node) -> list[Node]:
    values = {}
    for index, (key, value) in enumerate(mapping.value):
        if not isinstance(key, ScalarNode):
            raise Unreadable("expected a key that is text; put it in quotes", _line(key))
        if key.value in values:
            raise Unreadable(f"'{key.value}' is given twice", _line(key))
        if key.tag != f"{_TAG}merge":
            mapping.value[index] = ScalarNode(f"{_TAG}str", key.value, key.start_mark, key.end_mark), value
        values[key.value] = value
    return list(values.values())


def write(data: Any) -> str:
    """Text that `read` gives back as the same plain values."""
    yaml, text = _yaml(), io.StringIO()
    yaml.default_flow_style, yaml.width = False, 2**30
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(data, text)
    return text.getvalue()
