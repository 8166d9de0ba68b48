"""Overlapping rules and gaps in a single-hit table, found from the index of its columns.

Only what is certain is reported: a rule with an entry that is not constant overlaps nothing, and is
taken to cover whatever it might. Null inputs are left aside.
"""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from itertools import groupby, islice
from math import ceil, floor
from typing import Literal

from msgspec import Struct

from kirto.engine.dmn.index import Column, members
from kirto.engine.dmn.table import SINGLE_HIT, Input, Table
from kirto.engine.feel import tree
from kirto.engine.feel.run import Run
from kirto.engine.feel.text import as_literal
from kirto.engine.feel.types import Defined
from kirto.engine.values import Date

MAX_FINDINGS = 10  # of each kind
MAX_RULES = 2_000
_MAX_STEPS = 100_000

_Box = tuple[tuple[int, ...], ...]  # some segments of each column


class Finding(Struct, frozen=True):
    kind: Literal["unreadable", "overlap", "gap", "unchecked"]
    rules: tuple[int, ...]
    message: str


class _Axis:
    """A column's segments that can hold a value, with the rules that each passes."""

    def __init__(self, table: Table, index: int) -> None:
        self.input: Input = table.inputs[index]
        # The allowed values go in as one more rule, to cut the segments and say which are possible.
        self.column = column = Column([*(rule.tests[index] for rule in table.rules), self._allowed()])
        last = 1 << len(table.rules)
        self.unsure = column.unindexed & ~last
        self.segments = {
            segment: rules & ~last
            for segment, rules in enumerate(column.segments)
            if rules & last and self._inhabited(segment)
        }

    def _allowed(self) -> tree.Tests:
        kind = self.input.type
        while isinstance(kind, Defined) and not kind.choices:
            kind = kind.base
        if self.input.allowed.tests or not isinstance(kind, Defined):
            return self.input.allowed
        return tree.Tests(tuple(map(tree.Literal, kind.choices)))

    def _inhabited(self, segment: int) -> bool:
        places, family = self.column.places, self.column.family
        if segment % 2:
            return True
        if family is bool:
            return len(places) == 1 and (segment == 0) == places[0]
        if not 0 < segment < 2 * len(places) or not (
            family is Date or (family is Decimal and self.input.whole)
        ):
            return True
        return bool(ceil(places[segment // 2]) - floor(places[segment // 2 - 1]) > 1)

    def describe(self, segments: list[int]) -> str | None:
        """The segments in words; None when they are all there are."""
        if len(segments) == len(self.segments):
            return None
        constants, label = self.column.constants, self.input.label
        if self.column.family is bool:
            truth = constants[segments[0] // 2] if segments[0] % 2 else not constants[0]
            return f"{label} is {as_literal(truth)}"
        if self.column.family is str:
            named = [as_literal(constants[segment // 2]) for segment in segments if segment % 2]
            other = ["any other text"] if len(named) < len(segments) else []
            return f"{label} is {' or '.join(_some(named) + other)}"
        order = {segment: place for place, segment in enumerate(self.segments)}
        runs = [[s for _, s in run] for _, run in groupby(enumerate(segments), lambda e: order[e[1]] - e[0])]
        return f"{label} is {' or '.join(_some([self._span(run[0], run[-1]) for run in runs]))}"

    def _span(self, first: int, last: int) -> str:
        constants = self.column.constants
        start = as_literal(constants[(first - 1) // 2]) if first else ""
        end = as_literal(constants[last // 2]) if last < 2 * len(constants) else ""
        if first == last and first % 2:
            return start
        if not start or not end:
            return f"{'<=' if last % 2 else '<'} {end}" if end else f"{'>=' if first % 2 else '>'} {start}"
        return f"in {'[' if first % 2 else '('}{start}..{end}{']' if last % 2 else ')'}"


def _some(choices: list[str]) -> list[str]:
    return choices if len(choices) <= 4 else [*choices[:3], f"{len(choices) - 3} more"]


def _when(parts: list[str | None]) -> str:
    return f"when {' and '.join(filter(None, parts))}" if any(parts) else "for any input"


def _overlaps(table: Table, axes: list[_Axis]) -> Iterator[Finding]:
    certain = (1 << len(table.rules)) - 1
    for axis in axes:
        certain &= ~axis.unsure
    sets = [set(axis.segments.values()) for axis in axes]
    for rule in members(certain):
        others = certain >> rule + 1 << rule + 1
        for distinct in sets:
            sharing = 0
            for rules in distinct if others else ():
                if rules >> rule & 1:
                    sharing |= rules
            others &= sharing
        for other in members(others):
            if table.policy == "ANY" and table.rules[rule].results == table.rules[other].results:
                continue
            both = 1 << rule | 1 << other
            shared = [
                a.describe([s for s, rules in a.segments.items() if rules & both == both]) for a in axes
            ]
            message = f"Rules {rule + 1} and {other + 1} both match {_when(shared)}."
            yield Finding("overlap", (rule + 1, other + 1), message)


def _uncovered(table: Table, axes: list[_Axis]) -> tuple[list[_Box], bool]:
    """Combinations that no rule matches, and whether the search reached its end."""
    boxes: list[_Box] = []
    waiting: list[tuple[int, _Box]] = [((1 << len(table.rules)) - 1, ())]
    steps = 0
    while waiting and steps < _MAX_STEPS and len(boxes) < 20 * MAX_FINDINGS:
        rules, chosen = waiting.pop()
        if not rules:
            boxes.append(chosen + tuple(tuple(axis.segments) for axis in axes[len(chosen) :]))
        elif len(chosen) < len(axes):
            groups: dict[int, list[int]] = {}
            for segment, passing in axes[len(chosen)].segments.items():
                groups.setdefault(rules & passing, []).append(segment)
            waiting += [(left, (*chosen, tuple(segments))) for left, segments in reversed(groups.items())]
            steps += 1 + (len(axes[len(chosen)].segments) >> 4)
    return boxes, not waiting


def _gaps(table: Table, axes: list[_Axis]) -> Iterator[Finding]:
    boxes, complete = _uncovered(table, axes)
    for index in reversed(range(len(axes))):  # boxes that differ in one column only are one gap
        joined: dict[_Box, list[int]] = {}
        for box in boxes:
            joined.setdefault(box[:index] + box[index + 1 :], []).extend(box[index])
        boxes = [(*rest[:index], tuple(sorted(own)), *rest[index:]) for rest, own in joined.items()]
    for box in boxes:
        parts = [axis.describe(list(segments)) for axis, segments in zip(axes, box, strict=True)]
        yield Finding("gap", (), f"No rule matches {_when(parts)}.")
    if not complete:
        yield Finding("unchecked", (), "The table has too many combinations to find all its gaps.")


def _unreadable(table: Table) -> Iterator[Finding]:
    for number, rule in enumerate(table.rules, 1):
        for node, _ in tree.walk(rule):
            if isinstance(node, tree.Refused):
                yield Finding("unreadable", (number,), f"{node.reason[0].upper()}{node.reason[1:]}.")


def checks_of(table: Table) -> list[str]:
    """Rules may overlap unless the policy is Unique or Any. A default, or a list of hits, leaves no gap."""
    if table.policy not in SINGLE_HIT:
        return []
    overlaps = ["overlaps"] if table.policy in ("UNIQUE", "ANY") else []
    return overlaps if any(output.default for output in table.outputs) else [*overlaps, "gaps"]


def analyse(table: Table) -> list[Finding]:
    if unreadable := list(islice(_unreadable(table), MAX_FINDINGS)):
        return unreadable
    if not (checks := checks_of(table)):
        return []
    if not table.rules:
        return [Finding("unchecked", (), "The table has no rules yet.")]
    if len(table.rules) > MAX_RULES:
        return [
            Finding(
                "unchecked", (), f"A table of over {MAX_RULES:,} rules is not checked for overlaps or gaps."
            )
        ]
    findings: list[Finding] = []
    with Run():
        axes = [_Axis(table, index) for index in range(len(table.inputs))]
        if "overlaps" in checks:
            findings += islice(_overlaps(table, axes), MAX_FINDINGS)
        if "gaps" in checks:
            findings += islice(_gaps(table, axes), MAX_FINDINGS)
    return findings
