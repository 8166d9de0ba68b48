"""Parts of variables, such as `order.approved`: those that a model reads, and what stands at them."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile

from kirto.engine.expressions import Expression
from kirto.engine.feel import tree
from kirto.engine.forms import components_of
from kirto.engine.mappings import Assignment, Mappings
from kirto.engine.values import MAX_DEPTH, Value
from kirto.engine.work import Output

Path = tuple[str, ...]

_BY_SIZE = frozenset(("<", "<=", ">", ">=", "$<", "$<=", "$>", "$>="))


def overlaps(path: Path, others: Iterable[Path]) -> bool:
    return any(path[: len(other)] == other[: len(path)] for other in others)


def found_at(value: Value, path: Path) -> list[Value]:
    """Every value at the path, null included. A path through a list leads into each element."""
    if not path:
        return [value]
    if isinstance(value, list):
        return [each for element in value for each in found_at(element, path)]
    return found_at(value[path[0]], path[1:]) if isinstance(value, Mapping) and path[0] in value else []


def reads(source: Expression | Output) -> dict[Path, bool]:
    """The paths that are read, and of each whether it is only compared by size, as an amount is."""
    if isinstance(source, Output):
        return {_copied(source): False}
    found: dict[Path, bool] = {}
    for path, by_size in _mentions(source.tree, False):
        if path[0] in source.names:
            found[path] = by_size and found.get(path, True)
    return found


def _copied(source: Output) -> Path:
    return source.name, *map(str, takewhile(lambda part: isinstance(part, str), source.path))


def _mentions(node: tree.Node, by_size: bool) -> Iterator[tuple[Path, bool]]:
    if path := _plain(node):
        yield path, by_size
        return
    compares = isinstance(node, tree.Operation | tree.Comparison) and node.operator in _BY_SIZE
    by_size |= compares or isinstance(node, tree.Between)
    for child in node.children():
        yield from _mentions(child, by_size)


def _plain(node: tree.Node) -> Path:
    if isinstance(node, tree.Path) and (start := _plain(node.target)):
        return *start, node.name
    return (node.name,) if isinstance(node, tree.Name) else ()


def target_of(assignment: Assignment) -> Path:
    return tuple(assignment.target.split("."))


def sources_of(path: Path, mappings: Mappings) -> Iterator[Path]:
    """The caller's paths from which a call's inputs fill this path of what it calls."""
    if mappings.all_in:
        yield path
    read: dict[Path, None] = {}
    for assignment in reversed(mappings.inputs):
        target, source = target_of(assignment), assignment.source
        for wanted in (path, *(read if assignment.shadows else ())):
            if overlaps(wanted, [target]):
                read |= dict.fromkeys(each[:MAX_DEPTH] for each in _feeding(source, wanted[len(target) :]))
    yield from read


def _feeding(source: Expression | Output, rest: Path) -> Iterator[Path]:
    if isinstance(source, Output):
        yield *_copied(source), *rest
        return
    node = source.tree
    while rest and isinstance(node, tree.ContextOf):
        entries = dict(zip(node.keys, node.values, strict=True))
        node, rest = entries.get(rest[0], tree.Literal(None)), rest[1:]
    if copied := _plain(node):
        yield *copied, *rest
    else:
        yield from (path for path, _ in _mentions(node, False) if path[0] in source.names)


def form_paths(parent: Mapping[str, Value], prefix: Path = ()) -> Iterator[Path]:
    """The fields of a form that are not always locked."""
    for field in components_of(parent):
        if field.get("disabled") is True or field.get("readonly") is True:
            continue
        nests = field.get("type") in ("group", "dynamiclist")
        name = field.get("path" if nests else "key")
        path = prefix + (tuple(str(name).split(".")) if name else ())
        if nests:
            yield from form_paths(field, path)
        elif name and field.get("type") != "button":
            yield path
