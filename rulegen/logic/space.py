"""Exactly which rows a set of conditions admits, with no data.

The values that the conditions name cut each column into a few cells, inside which no condition can tell values
apart. A set of cells is a bit mask, whose lowest bit is the missing value. Text always has a cell for every other
value, numbers are continuous, and dates are whole days.
"""

import datetime
import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import count, pairwise
from operator import or_
from typing import Any, NamedTuple, assert_never

from rulegen.model import LIMITS, Condition, Input, Kind, Operator, Value

# The cells that each column may take. A column that is left out may take any.
Box = Mapping[str, int]

MISSING = 1


class Axis:
    """One column's cells. `samples` holds a value from each, and `full` is the mask of them all."""

    def __init__(self, samples: Sequence[Value | None]) -> None:
        self.samples = [None, *samples]
        self.full = MISSING | sum(2 << cell for cell, sample in enumerate(samples) if sample is not None)

    def cell(self, value: Any) -> int:
        raise NotImplementedError

    def admitted(self, condition: Condition) -> int:
        """Return the cells in which a condition holds."""
        condition = condition.plain
        named = reduce(or_, map(self.cell, condition.values), 0) & self.full
        present = self.full & ~MISSING
        match condition.operator:
            case Operator.MISSING:
                return MISSING
            case Operator.EQUAL | Operator.IN:
                return named
            case Operator.NOT_EQUAL | Operator.NOT_IN | Operator.NOT_MISSING:
                return present & ~named
            case Operator.LESS | Operator.AT_MOST:
                return present & self._below(condition)
            case Operator.GREATER | Operator.AT_LEAST:
                return present & ~self._below(condition)
            case _:
                assert_never(condition.operator)

    def _below(self, limit: Condition) -> int:
        raise NotImplementedError


class _Categories(Axis):
    def __init__(self, declared: Input, conditions: Sequence[Condition]) -> None:
        named: list[Value] = [False, True]
        if declared.kind is Kind.TEXT:
            named = [*dict.fromkeys([*declared.values, *(value for test in conditions for value in test.values)])]
            named.append(another_text([*named, *declared.cleaning.missing, *dict(declared.cleaning.aliases)]))
        meanings = {meaning for _, meaning in declared.cleaning.aliases}
        super().__init__(
            [value if declared.cleaning.read(value) == value or value in meanings else None for value in named]
        )
        self._positions = {value: position for position, value in enumerate(named)}

    def cell(self, value: Any) -> int:
        return MISSING if value is None else 2 << self._positions.get(value, len(self._positions) - 1)


class _Cut(NamedTuple):
    """A place on the number line, just below a number or just above it."""

    number: float
    above: bool


class _Numbers(Axis):
    def __init__(self, declared: Input, conditions: Sequence[Condition]) -> None:
        codes = [Condition(declared.name, Operator.EQUAL, code) for code in declared.cleaning.codes(declared.kind)]
        self._cuts = sorted({cut for condition in (*conditions, *codes) for cut in self._cuts_of(condition)})
        ends = [_Cut(-math.inf, True), *self._cuts, _Cut(math.inf, False)]
        super().__init__([declared.cleaning.read(self._sample(low, high)) for low, high in pairwise(ends)])

    def cell(self, value: Any) -> int:
        return MISSING if value is None else 2 << bisect_right(self._cuts, self._cut(value, above=False))

    def _below(self, limit: Condition) -> int:
        [cut] = self._cuts_of(limit)
        return (4 << bisect_left(self._cuts, cut)) - 1

    def _cuts_of(self, condition: Condition) -> list[_Cut]:
        is_above = condition.operator in (Operator.AT_MOST, Operator.GREATER)
        sides = [is_above] if condition.operator in LIMITS else [False, True]
        return [self._cut(value, above=above) for value in condition.values for above in sides]

    def _cut(self, value: Any, *, above: bool) -> _Cut:
        return _Cut(value, above)

    def _sample(self, low: _Cut, high: _Cut) -> Value | None:
        """Return a plain value between two cuts, if there is any."""
        if high.above or not low.above:
            return high.number if high.above else low.number
        if math.isinf(low.number):
            return 0 if high.number > 0 else math.ceil(high.number) - 1
        candidates = (math.floor(low.number) + 1, low.number / 2 + high.number / 2)
        return next((number for number in candidates if low.number < number < high.number), None)


class _Days(_Numbers):
    def _cut(self, value: Any, *, above: bool) -> _Cut:
        return _Cut(value.toordinal() + above, above=False)  # Nothing lies between one day and the next.

    def _sample(self, low: _Cut, high: _Cut) -> Value | None:
        if math.isinf(low.number) and math.isinf(high.number):
            return datetime.date(2000, 1, 1)
        day = int(high.number - 1 if math.isinf(low.number) else low.number)
        return datetime.date.fromordinal(day) if 1 <= day <= datetime.date.max.toordinal() else None


class Space:
    """Every possible row, as far as the given conditions can tell rows apart."""

    def __init__(self, inputs: Iterable[Input], conditions: Iterable[Condition]) -> None:
        by_column = defaultdict(list)
        for condition in dict.fromkeys(conditions):
            by_column[condition.column].append(condition)
        axis_types = {Kind.NUMBER: _Numbers, Kind.DATE: _Days}
        self.axes: dict[str, Axis] = {
            declared.name: axis_types.get(declared.kind, _Categories)(declared, by_column[declared.name])
            for declared in inputs
            if declared.name in by_column
        }
        self.admitted = cache(self._admitted)

    def _admitted(self, condition: Condition) -> int:
        return self.axes[condition.column].admitted(condition)

    def box(self, conditions: Iterable[Condition]) -> Box:
        """Return the rows that meet all the conditions."""
        box: dict[str, int] = {}
        for condition in conditions:
            box[condition.column] = box.get(condition.column, -1) & self.admitted(condition)
        return box

    def complete_rows(self) -> Box:
        return {column: axis.full & ~MISSING for column, axis in self.axes.items()}

    def sample(self, box: Box) -> dict[str, Value | None]:
        """Return a row of a box that is not empty, with values rather than gaps where it has the choice."""
        cells = {column: box.get(column, axis.full) for column, axis in self.axes.items()}
        return {column: self.axes[column].samples[next(members(mask & ~MISSING), 0)] for column, mask in cells.items()}


def another_text(known: Container[Value]) -> str:
    """Return a stand-in for every text that is not known."""
    return next(other for repeats in count(1) if (other := "(other)" * repeats) not in known)


def intersect(first: Box, second: Box) -> Box:
    return {**first, **{column: cells & first.get(column, cells) for column, cells in second.items()}}


def is_empty(box: Box) -> bool:
    return not all(box.values())


def members(bits: int) -> Iterator[int]:
    """Yield the positions of the set bits, from the lowest."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
