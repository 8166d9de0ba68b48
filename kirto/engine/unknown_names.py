"""Names that nothing reads. A bound that is ignored protects nothing, so each is refused."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from functools import cache
from typing import Any, NamedTuple

from msgspec import inspect

Path = tuple[str | int, ...]


def nearest(name: str, known: Collection[str], likeness: float = 0.75) -> str | None:
    lowered = {each.lower(): each for each in known}
    return next((lowered[near] for near in get_close_matches(name.lower()[:100], lowered, 1, likeness)), None)


def advice(name: str, known: Collection[str]) -> str:
    """What to write in place of an unknown name."""
    if near := nearest(name, known):
        return f"did you mean '{near}'?"
    return f"expected one of {', '.join(known)}" if known else "remove it"


class UnknownField(NamedTuple):
    within: Path
    name: str
    known: list[str]

    @property
    def advice(self) -> str:
        return advice(self.name, self.known)

    def __str__(self) -> str:
        place = f" in {path_text(self.within)}" if self.within else ""
        return f"there is no field '{self.name}'{place}; {self.advice}"


def path_text(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


_type_info = cache(inspect.type_info)


def unknown_fields(data: object, shape: type) -> Iterator[UnknownField]:
    """Those in the data, at any depth, that a msgspec struct does not have."""
    return _unknown(data, _type_info(shape), ())


def _unknown(data: Any, shape: inspect.Type, path: Path) -> Iterator[UnknownField]:
    match shape, data:
        case inspect.Metadata(type=inner), _:
            yield from _unknown(data, inner, path)
        case inspect.UnionType(types=options), _:
            for option in options:
                yield from _unknown(data, option, path)
        case inspect.CollectionType(item_type=item), list():
            for index, each in enumerate(data):
                yield from _unknown(each, item, (*path, index))
        case inspect.DictType(value_type=item), dict():
            for name, each in data.items():
                yield from _unknown(each, item, (*path, name))
        case inspect.StructType(fields=fields), dict():
            known = {field.encode_name: field.type for field in fields}
            for name, each in data.items():
                if name in known:
                    yield from _unknown(each, known[name], (*path, name))
                else:
                    yield UnknownField(path, name, list(known))
