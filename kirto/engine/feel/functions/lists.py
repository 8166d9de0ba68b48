"""List and boolean functions."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from decimal import Decimal
from functools import cmp_to_key
from typing import Any

from kirto.engine.feel.access import index_of, whole
from kirto.engine.feel.comparison import conjunction, disjunction, identity, rank
from kirto.engine.feel.functions.registry import aggregate, builtin
from kirto.engine.feel.run import spend
from kirto.engine.feel.types import Function, type_name
from kirto.engine.values import Value

builtin("not(negand: boolean)")(lambda negand: not negand)
aggregate("all")(conjunction)
aggregate("any")(disjunction)
builtin("count(list: list)")(lambda items: Decimal(len(items)))
builtin("reverse(list: list)")(lambda items: items[::-1])
builtin("append(list: list, item...: any)")(lambda items, *more: [*items, *more])
builtin("is empty(list: list)")(lambda items: not items)


def _index(position: Decimal, items: list[Value]) -> int:
    if (index := index_of(position, len(items))) is None:
        raise ValueError(f"a list of {len(items)} has no position {position}")
    return index


def _place(item: Value) -> Any:
    return (rank(item) or (None, None))[1]


def _comparable(items: list[Value]) -> list[Value]:
    families = {(rank(item) or (None,))[0] for item in items}
    if len(families) > 1 or None in families:
        raise ValueError("the items cannot be compared with one another")
    return items


aggregate("min")(lambda items: min(_comparable(items), key=_place, default=None))
aggregate("max")(lambda items: max(_comparable(items), key=_place, default=None))


def _verdict(function: Function, *arguments: Value) -> bool:
    if type(found := function.call(list(arguments))) is not bool:
        raise ValueError(f"expected the function to give a boolean, found {type_name(found)}")
    return found


@builtin("sort(list: list, precedes?: function)")
def _sort(items: list[Value], precedes: Function | None = None) -> list[Value]:
    if precedes is None:
        spend(4 * len(items))
        return sorted(_comparable(items), key=_place)
    return sorted(items, key=cmp_to_key(lambda a, b: -1 if _verdict(precedes, a, b) else 0))


@builtin("index of(list: list, match: any)")
def _positions(items: list[Value], match: Value) -> list[Decimal]:
    spend(len(items))
    wanted = identity(match)
    return [Decimal(position) for position, item in enumerate(items, 1) if identity(item) == wanted]


builtin("list contains(list: list, element: any)")(lambda items, element: bool(_positions(items, element)))


@builtin("sublist(list: list, start position: number, length?: number|null)")
def _sublist(items: list[Value], start: Decimal, length: Decimal | None = None) -> list[Value]:
    first = _index(start, items)
    if length is not None and length < 0:
        raise ValueError("the length is negative")
    return items[first : None if length is None else first + whole(length)]


@builtin("concatenate(list...: list)")
def _concatenate(*lists: list[Value]) -> list[Value]:
    spend(sum(map(len, lists)))
    return [item for items in lists for item in items]


@builtin("insert before(list: list, position: number, newItem: any)")
def _insert_before(items: list[Value], position: Decimal, new: Value) -> list[Value]:
    index = _index(position, items)
    return [*items[:index], new, *items[index:]]


@builtin("remove(list: list, position: number)")
def _remove(items: list[Value], position: Decimal) -> list[Value]:
    index = _index(position, items)
    return items[:index] + items[index + 1 :]


@builtin("list replace(list: list, position: number, newItem: any)")
def _replace_at(items: list[Value], position: Decimal, new: Value) -> list[Value]:
    index = _index(position, items)
    return [*items[:index], new, *items[index + 1 :]]


@builtin("list replace(list: list, match: function, newItem: any)")
def _replace_matching(items: list[Value], match: Function, new: Value) -> list[Value]:
    return [new if _verdict(match, item, new) else item for item in items]


@builtin("distinct values(list: list)")
def _distinct(items: list[Value]) -> list[Value]:
    spend(len(items))
    firsts: dict[Hashable, Value] = {}
    for item in items:
        firsts.setdefault(identity(item), item)
    return list(firsts.values())


builtin("union(list...: list)")(lambda *lists: _distinct(_concatenate(*lists)))


def _leaves(items: list[Value]) -> Iterator[Value]:
    spend(len(items))
    for item in items:
        if type(item) is list:
            yield from _leaves(item)
        else:
            yield item


builtin("flatten(list: list)")(lambda items: list(_leaves(items)))
