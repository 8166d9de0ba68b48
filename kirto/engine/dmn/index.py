"""One column of a decision table, indexed so that a value finds its rules without trying each.

The constants in a column's entries cut its values into *segments*: segment 2i+1 is the i-th constant,
and the even ones are the stretches around them. A set of rules is an int with one bit a rule. Each
segment has the set of rules that it passes, so matching is a bisection a column and an `&`.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from decimal import Decimal
from itertools import accumulate
from operator import xor
from typing import Any

from kirto.engine.feel import tree
from kirto.engine.feel.comparison import rank
from kirto.engine.feel.functions.conversion import constant
from kirto.engine.values import Range, Value


def members(rules: int) -> Iterator[int]:
    """The indexes in a set of rules, rising."""
    while rules:
        lowest = rules & -rules
        yield lowest.bit_length() - 1
        rules ^= lowest


def _ranked(value: Value) -> tuple[Hashable, Any] | None:
    return (bool, value) if type(value) is bool else rank(value)


def _ends(ranges: list[Range]) -> list[Value]:
    return [end for each in ranges for end in (each.start, each.end) if end is not None]


def _ranges(tests: tree.Tests) -> list[Range] | None:
    """The entry's tests as ranges of one family of constants; None if it is more than that."""
    ranges = []
    try:
        for test in tests.tests:
            if isinstance(test, tree.Interval):
                found = Range(
                    constant(test.start), constant(test.end), test.start_included, test.end_included
                )
            elif isinstance(test, tree.Comparison):
                found = Range.comparison(test.operator, constant(test.endpoint))
            else:
                found = Range.comparison("=", constant(test))
            ends = [found.endpoint] if found.operator else [found.start, found.end]
            if not all(map(_ranked if found.operator in ("=", "!=") else rank, ends)):
                return None
            ranges.append(found)
    except ValueError:
        return None
    return ranges if len({_family(end) for end in _ends(ranges)}) <= 1 else None


def _family(value: Value) -> Hashable:
    return (_ranked(value) or (None,))[0]


class Column:
    """`unindexed` are the rules whose entry has to be evaluated; every segment lets them through."""

    def __init__(self, entries: Sequence[tree.Tests]) -> None:
        parsed = [_ranges(entry) for entry in entries]
        families = Counter(_family(_ends(ranges)[0]) for ranges in parsed if ranges)
        self._families, self._parsed = families.keys(), parsed
        self.family = families.most_common(1)[0][0] if families else None
        self._plain = self.family if self.family in (Decimal, str, bool) else None  # each is its own place
        indexed = {
            rule: ranges
            for rule, ranges in enumerate(parsed)
            if ranges and _family(_ends(ranges)[0]) == self.family
        }
        constants = {self._place(end): end for ranges in indexed.values() for end in _ends(ranges)}
        self.places = sorted(constants)
        self.constants = [constants[place] for place in self.places]
        self.everything = (1 << len(entries)) - 1
        self.tested = sum(1 << rule for rule, entry in enumerate(entries) if entry.tests)
        self.unindexed = self.tested - sum(1 << rule for rule in indexed)

        # A rule's bit flips where one of its stretches begins and again after it ends.
        flips = [0] * (2 * len(self.places) + 2)
        flips[0] = self.everything - self.tested + self.unindexed
        for rule, ranges in indexed.items():
            if entries[rule].negated:
                flips[0] ^= 1 << rule
            reached = 0
            for first, last in sorted(stretch for each in ranges for stretch in self._stretches(each)):
                if (first := max(first, reached)) <= last:
                    reached = last + 1
                    flips[first] ^= 1 << rule
                    flips[reached] ^= 1 << rule
        self.segments = list(accumulate(flips[:-1], xor))

    @staticmethod
    def _place(value: Value) -> Any:
        return (_ranked(value) or (None, None))[1]

    def _stretches(self, span: Range) -> list[tuple[int, int]]:
        first, last = 0, 2 * len(self.places)
        if span.operator == "!=":
            at = 2 * bisect_left(self.places, self._place(span.start)) + 1
            return [(first, at - 1), (at + 1, last)]
        if span.start is not None:
            first = 2 * bisect_left(self.places, self._place(span.start)) + 2 - span.start_included
        if span.end is not None:
            last = 2 * bisect_left(self.places, self._place(span.end)) + span.end_included
        return [(first, last)]

    def is_constant(self, rule: int) -> bool:
        return self._parsed[rule] is not None

    def has_constants_like(self, value: Value) -> bool:
        return _family(value) in self._families

    def look_up(self, value: Value) -> tuple[int, int]:
        """The rules that the value may pass, and those among them whose entry still has to be evaluated."""
        if type(value) is self._plain:
            place = value
        elif (ranked := _ranked(value)) and ranked[0] == self.family:
            place = ranked[1]
        else:
            return self.everything, self.tested
        places = self.places
        index = bisect_left(places, place)
        return self.segments[2 * index + (index < len(places) and places[index] == place)], self.unindexed
