"""A column as a few cells, inside which no condition can tell values apart.

A set of cells is a bit mask, whose lowest bit is the missing value. Text always has a cell for every other value,
numbers are continuous, and dates are whole days.
"""

import datetime
import math
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterator, Sequence
from functools import reduce
from itertools import count, pairwise
from operator import or_
from typing import Any, NamedTuple

from rulegen.model import LIMITS, Condition, Input, Kind, Operator, Value

MISSING = 1


class Axis:
    """One column's cells. `samples` holds a value from each, and `full` is the mask of them all."""

    def __init__(self, samples: Sequence[Value | None]) -> None:
        self.samples = [None, *samples]
        self.full = MISSING | sum(2 << cell for cell, sample in enumerate(samples) if sample is not None)

    def cell(self, value: Any) -> int:
        raise NotImplementedError

    def sample(self, cells: int) -> Value | None:
        """Return a value of the first cell, rather than a gap where there is the choice."""
        return self.samples[next(members(cells & self.full & ~MISSING), 0)]

    def admitted(self, condition: Condition) -> int:
        """Return the cells in which a condition holds."""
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
        raise NotImplementedError(condition.operator)

    def _below(self, limit: Condition) -> int:
        raise NotImplementedError


class Categories(Axis):
    def __init__(self, declared: Input, conditions: Sequence[Condition]) -> None:
        cleaning = declared.cleaning
        named: list[Value] = [False, True]
        if declared.kind is Kind.TEXT:
            named = [
                *map(cleaning.cased, declared.values),
                *(value for test in conditions for value in test.whole_values),
            ]
            named = [*dict.fromkeys(named), another_text([*named, *cleaning.meanings])]
        meanings = set(cleaning.meanings.values())
        super().__init__([value if cleaning.read(value) == value or value in meanings else None for value in named])
        self._positions = {value: position for position, value in enumerate(named)}

    def cell(self, value: Any) -> int:
        return MISSING if value is None else 2 << self._positions.get(value, len(self._positions) - 1)


class _Cut(NamedTuple):
    """A place on the number line, just below a number or just above it."""

    number: float
    above: bool


class Numbers(Axis):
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


class Days(Numbers):
    def _cut(self, value: Any, *, above: bool) -> _Cut:
        return _Cut(value.toordinal() + above, above=False)  # Nothing lies between one day and the next.

    def _sample(self, low: _Cut, high: _Cut) -> Value | None:
        if math.isinf(low.number) and math.isinf(high.number):
            return datetime.date(2000, 1, 1)
        day = int(high.number - 1 if math.isinf(low.number) else low.number)
        return datetime.date.fromordinal(day) if 1 <= day <= datetime.date.max.toordinal() else None


def axis_of(declared: Input, conditions: Sequence[Condition]) -> Axis:
    """The conditions must be plain."""
    return {Kind.NUMBER: Numbers, Kind.DATE: Days}.get(declared.kind, Categories)(declared, conditions)


def another_text(known: Container[Value]) -> str:
    """Return a stand-in for every text that is not known."""
    return next(other for repeats in count(1) if (other := "(other)" * repeats) not in known)


def members(bits: int) -> Iterator[int]:
    """Yield the positions of the set bits, from the lowest."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
